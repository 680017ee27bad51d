//! `--config`: skills to add or configure, in TOML or JSON. It is checked like a call's arguments.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::output::warn;
use super::{client_file, config_variables};
use crate::hosting::Setting;
use crate::hosting::json::read_document;
use crate::hosting::text::same_name;
use crate::{Access, Environment, Secret, SkillSpec, file};

const MAX_BYTES: usize = 4 << 20;

#[derive(Deserialize, JsonSchema)]
struct ConfigFile {
    #[schemars(range(min = 1, max = 1))]
    #[serde(rename = "version")]
    _version: Option<u32>,
    #[serde(default)]
    skills: Vec<Entry>,
}

#[derive(Deserialize, JsonSchema)]
struct Entry {
    name: String,
    #[serde(default)]
    config: Map<String, Value>,
    prefix: Option<String>,
    #[serde(default)]
    rename: BTreeMap<String, String>,
    only: Option<Vec<String>>,
    access: Option<Access>,
}

/// Adds the file's skills to `specs`. An entry for a skill that can be there only once, and is, configures that one.
///
/// It gives the names of the environment variables that the file reads.
pub(super) fn apply(
    path: &Path,
    specs: &mut Vec<SkillSpec>,
    environment: &Environment,
) -> Result<Vec<String>, String> {
    let mut variables = Vec::new();
    let text = file::read_text(path, MAX_BYTES)?;
    let lines = lines_of_entries(&text);
    let mut unclaimed: Vec<usize> = (0..specs.len()).collect();
    let (
        ConfigFile {
            skills: entries, ..
        },
        gateways,
    ) = parse(path, &text, environment)?;
    if entries.is_empty() && gateways.is_empty() {
        warn(format_args!(
            "{}: warning: this file names no skill, so it changes nothing; add one under `skills`",
            path.display()
        ));
    }
    for (index, mut entry) in entries.into_iter().enumerate() {
        let is_same = |at: &usize| {
            specs[*at]
                .info()
                .is_ok_and(|skill| !skill.is_multiple() && same_name(skill.name(), &entry.name))
        };
        let at = unclaimed
            .iter()
            .position(is_same)
            .map(|found| unclaimed.remove(found))
            .unwrap_or_else(|| {
                specs.push(SkillSpec::new(&entry.name));
                specs.len() - 1
            });
        let spec = &mut specs[at];
        let line = lines
            .get(index)
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let origin = format!("{}{line}: skills[{index}]", path.display());
        for setting in spec
            .settings()
            .unwrap_or_default()
            .iter()
            .filter(|setting| setting.is_path)
        {
            if let Some(paths) = entry.config.get_mut(&setting.name) {
                Setting::change_paths(paths, |written| {
                    beside(path, &environment.expand_home(written), &origin)
                });
            }
        }
        variables.extend(entry.config.values().flat_map(config_variables::names_in));
        config_variables::fill_in(
            &mut entry.config,
            spec.info().ok().as_ref(),
            environment,
            &origin,
        )?;
        let mut changes = SkillSpec::new(entry.name)
            .config(entry.config.into())
            .origin(origin);
        for (tool, name) in entry.rename {
            changes = changes.rename(tool, name);
        }
        changes = entry.prefix.into_iter().fold(changes, SkillSpec::prefix);
        changes = entry.only.into_iter().fold(changes, SkillSpec::only);
        spec.merge(entry.access.into_iter().fold(changes, SkillSpec::access));
    }
    specs.extend(gateways);
    Ok(variables)
}

/// A path that is written in `file` starts at that file's folder, since a client starts a program in any folder.
fn beside(file: &Path, written: &Path, origin: &str) -> PathBuf {
    let path = file.parent().unwrap_or(Path::new("")).join(written);
    // Release 0.1 started such a path at the working folder, and its files must go on finding their data.
    if !path.exists() && written.exists() {
        warn(format_args!(
            "{origin}: warning: `{}` is not beside this file, so the one in the working folder is used; write its full path",
            written.display()
        ));
        return written.to_owned();
    }
    path
}

/// The file, and a gateway for each MCP server that it lists as a client would.
fn parse(
    path: &Path,
    text: &str,
    environment: &Environment,
) -> Result<(ConfigFile, Vec<SkillSpec>), String> {
    let name = path.display();
    let is_json = path
        .extension()
        .is_some_and(|ending| ending.eq_ignore_ascii_case("json"))
        || ["{", "//", "/*"]
            .iter()
            .any(|start| text.trim_start().starts_with(start));
    let mut json = if is_json {
        check_json(text)
            .map_err(|problem| format!("{name} is not a valid configuration:\n- {problem}"))?;
        text.to_owned()
    } else {
        // The error's own display quotes the line, which may hold a key.
        let table = text.parse::<toml::Table>().map_err(|error| {
            let line = line_at(text, error.span().map_or(0, |span| span.start));
            format!("{name}:{line}: not valid TOML: {}", error.message())
        })?;
        toml_as_json(table.into()).to_string()
    };
    let mut gateways = Vec::new();
    if let Ok(mut file) = serde_json::from_str::<Value>(&json)
        && client_file::has_servers(&file)
    {
        gateways = client_file::take_servers(&mut file, path, environment)?;
        json = file.to_string();
    }
    let file =
        read_document(&json, &format!("{name} is not a valid configuration")).map_err(|error| {
            let wants_list =
                !is_json && error.faults().iter().any(|fault| fault.path() == "skills");
            let fix = if wants_list {
                "\nStart each skill with `[[skills]]`."
            } else {
                ""
            };
            Secret::redact(&format!("{error}{fix}")).into_owned()
        })?;
    Ok((file, gateways))
}

/// The error says what a person should do.
fn check_json(text: &str) -> Result<(), String> {
    let error = match serde_json::from_str::<serde::de::IgnoredAny>(text) {
        Err(error) if !text.trim().is_empty() => error,
        _ => return Ok(()),
    };
    let line = text
        .lines()
        .nth(error.line().saturating_sub(1))
        .unwrap_or_default();
    let fix = match line.as_bytes().get(error.column().saturating_sub(1)) {
        _ if error.is_eof() => "the file is cut short, so close each string and bracket",
        Some(b'/' | b'#') => "JSON has no comments, so remove this one or write the file in TOML",
        Some(b'\'') => "JSON has no single quotes, so use double ones",
        Some(b'}' | b']') => "remove any comma before this bracket",
        _ => "correct it there",
    };
    Err(format!("not valid JSON ({error}); {fix}"))
}

/// The line of each skill's entry, if `text` is TOML.
fn lines_of_entries(text: &str) -> Vec<usize> {
    #[derive(Deserialize)]
    struct Places {
        skills: Vec<toml::Spanned<serde::de::IgnoredAny>>,
    }

    let entries = toml::from_str::<Places>(text)
        .map(|places| places.skills)
        .unwrap_or_default();
    entries
        .iter()
        .map(|entry| line_at(text, entry.span().start))
        .collect()
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|byte| *byte == b'\n')
        .count()
}

/// serde would make a private map of a date, and null of `inf`.
fn toml_as_json(value: toml::Value) -> Value {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => number.into(),
        toml::Value::Float(number) if number.is_finite() => number.into(),
        toml::Value::Float(number) => number.to_string().into(),
        toml::Value::Boolean(truth) => truth.into(),
        toml::Value::Datetime(moment) => moment.to_string().into(),
        toml::Value::Array(items) => items.into_iter().map(toml_as_json).collect(),
        toml::Value::Table(table) => table
            .into_iter()
            .map(|(key, value)| (key, toml_as_json(value)))
            .collect(),
    }
}
