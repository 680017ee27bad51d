//! Environment variables in `--config`. `{ "$env" = "NAME" }` stands for one, and nothing in a string does.

use std::sync::LazyLock;

use regex_lite::Regex;
use serde_json::{Map, Value};

use super::output::warn;
use crate::arguments::read_variable;
use crate::schema::rules::{Rule, Rules};
use crate::text::excerpt;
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

/// Replaces each reference in the `config` of the entry at `origin`.
pub(super) fn fill_in(
    config: &mut Map<String, Value>,
    skill: Option<&SkillInfo>,
    environment: &Environment,
    origin: &str,
) -> Result<(), String> {
    let signature = skill.and_then(|skill| skill.config_signature().ok());
    config.iter_mut().try_for_each(|(key, value)| {
        let rule = signature
            .and_then(|signature| Some((signature.rule_of(key)?, &signature.schema.rules)));
        fill(
            value,
            rule,
            environment,
            &format!("{origin}.config.{}", excerpt(key)),
        )
    })
}

/// No message repeats a value, since any may be a key.
fn fill(
    value: &mut Value,
    rule: Option<(&Rule, &Rules)>,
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
            *value = match rule {
                Some((rule, rules)) => read_variable(&text, rule, rules),
                None => text.into(),
            };
        }
        Value::Object(object) => {
            for (key, inner) in object {
                let rule = rule.and_then(|(rule, rules)| {
                    Some((
                        &rules[rules.object_forms(rule).first()?.value_rule(key)?],
                        rules,
                    ))
                });
                fill(
                    inner,
                    rule,
                    environment,
                    &format!("{place}.{}", excerpt(key)),
                )?;
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let rule = rule.and_then(|(rule, rules)| match rules.without_null(rule) {
                    Rule::Array(array) => Some((&rules[array.item(index)], rules)),
                    _ => None,
                });
                fill(item, rule, environment, &format!("{place}[{index}]"))?;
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
