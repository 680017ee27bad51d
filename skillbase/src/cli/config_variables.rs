//! Environment variables in `--config`. `{ "$env" = "NAME" }` stands for one, and nothing in a string does.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Map, Value};

use super::output::warn;
use crate::hosting::ValueType;
use crate::hosting::text::excerpt;
use crate::{Environment, SkillInfo};

const KEY: &str = "$env";

/// Whether `text` reads as if a shell were to substitute a variable in it.
pub(super) fn looks_substituted(text: &str) -> bool {
    // Lower-case names within other text are SignalWire's own variables.
    static SHELL: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(
            r"\$\{(?:env:)?[A-Z_][A-Z0-9_]*(?::?[-?][^}]*)?\}|^\$\{\w+\}$|^\$[A-Z_][A-Z0-9_]*(?:/|$)",
        )
        .ok()
    });
    SHELL.as_ref().is_some_and(|shell| shell.is_match(text))
}

/// The variables that `value` refers to.
pub(super) fn names_in(value: &Value) -> Vec<String> {
    match value {
        Value::Object(object) => match object.get(KEY) {
            Some(name) => Vec::from_iter(name.as_str().map(String::from)),
            None => object.values().flat_map(names_in).collect(),
        },
        Value::Array(items) => items.iter().flat_map(names_in).collect(),
        _ => Vec::new(),
    }
}

/// Replaces each reference in the `config` of the entry at `origin`.
pub(super) fn fill_in(
    config: &mut Map<String, Value>,
    skill: Option<&SkillInfo>,
    environment: &Environment,
    origin: &str,
) -> Result<(), String> {
    config.iter_mut().try_for_each(|(key, value)| {
        let kind = skill.and_then(|skill| skill.setting(key));
        fill(
            value,
            kind,
            environment,
            &format!("{origin}.config.{}", excerpt(key)),
        )
    })
}

/// No message repeats a value, since any may be a key.
fn fill(
    value: &mut Value,
    kind: Option<ValueType<'_>>,
    environment: &Environment,
    place: &str,
) -> Result<(), String> {
    match value {
        Value::Object(object) if object.contains_key(KEY) => {
            let name = object[KEY].as_str().filter(|_| object.len() == 1);
            let name = name.ok_or_else(|| {
                format!("{place}: write `{{ \"{KEY}\" = \"NAME\" }}`, with no other key")
            })?;
            let text = environment.var(name).ok_or_else(|| {
                format!(
                    "{place}: the variable {} is unset or empty; set it",
                    excerpt(name)
                )
            })?;
            *value = match kind {
                Some(kind) => kind.read_variable(&text),
                None => text.into(),
            };
        }
        Value::Object(object) => {
            for (key, inner) in object {
                let kind = kind.as_ref().and_then(|kind| kind.field(key));
                fill(
                    inner,
                    kind,
                    environment,
                    &format!("{place}.{}", excerpt(key)),
                )?;
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let kind = kind.as_ref().and_then(|kind| kind.item(index));
                fill(item, kind, environment, &format!("{place}[{index}]"))?;
            }
        }
        Value::String(text) if looks_substituted(text) => warn(format_args!(
            "{place}: warning: this is taken as it is written, `$` and all; to read a variable, write \
             `{{ \"{KEY}\" = \"NAME\" }}` in TOML or `{{\"{KEY}\": \"NAME\"}}` in JSON"
        )),
        _ => {}
    }
    Ok(())
}
