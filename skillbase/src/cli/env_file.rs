//! `--env-file`. A value is taken as it is written: `$` and, outside double quotes, `\` are ordinary characters,
//! since keys and Windows paths hold both. No error repeats a value.

use std::path::Path;

use super::config_variables::looks_substituted;
use super::output::warn;
use crate::{Environment, SkillSpec, file, registry};

const MAX_BYTES: usize = 1 << 20;

/// Adds the file's variables that `environment` does not have.
pub(super) fn apply(path: &Path, environment: Environment) -> Result<Environment, String> {
    let text = file::read_text(path, MAX_BYTES)?;
    let warn_at = |line, doubt| warn(format_args!("{}:{line}: warning: {doubt}", path.display()));
    let mut vars = parse(&text, warn_at)
        .map_err(|(line, problem)| format!("{}:{line}: {problem}", path.display()))?;
    vars.retain(|(name, _)| environment.var(name).is_none());
    Ok(vars
        .into_iter()
        .fold(environment, |environment, (name, value)| {
            environment.with(name, value)
        }))
}

/// Sets the variables that a skill requires with `env`, and that only a file has given, in the process's own environment.
///
/// The skill's code may read them with `std::env::var`. The others stay out, since child processes would inherit them.
pub(super) fn export_required(
    specs: &[SkillSpec],
    before: &Environment,
    after: &Environment,
) -> Result<(), String> {
    // A session may add any skill that is linked.
    let skills = specs
        .iter()
        .filter_map(|spec| spec.info().ok())
        .chain(registry::skills());
    let mut lines = String::new();
    for name in skills.flat_map(|skill| skill.env().to_vec()) {
        if let (None, Some(value)) = (before.var(&name), after.var(&name)) {
            let escaped = [('\\', r"\\"), ('"', r#"\""#), ('$', r"\$"), ('\n', r"\n")]
                .into_iter()
                .fold(value, |value, (special, escape)| {
                    value.replace(special, escape)
                });
            lines += &format!("{name}=\"{escaped}\"\n");
        }
    }
    // The error would quote a value.
    dotenvy::from_read_override(lines.as_bytes()).map_err(|_| {
        "a variable of `--env-file` cannot be set; check the names in `env`".to_owned()
    })
}

fn parse(
    text: &str,
    warn_at: impl Fn(usize, String),
) -> Result<Vec<(&str, String)>, (usize, &'static str)> {
    let mut vars = Vec::new();
    let mut rest = text.trim_start();
    let (mut number, mut counted) = (1, 0);
    while !rest.is_empty() {
        let start = text.len() - rest.len();
        number += text[counted..start].matches('\n').count();
        counted = start;
        let fail = |problem| (number, problem);
        let (line, after) = rest.split_at(rest.find('\n').unwrap_or(rest.len()));
        if line.starts_with('#') {
            rest = after.trim_start();
            continue;
        }
        let (name, written) = line
            .split_once('=')
            .ok_or_else(|| fail("expected NAME=value; start a comment with #"))?;
        let (value, after) = value(&rest[name.len() + 1..]).map_err(fail)?;
        let name = name.strip_prefix("export ").unwrap_or(name).trim();
        if !name.starts_with(|c: char| !c.is_ascii_digit())
            || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        {
            return Err(fail(
                "a variable's name is letters, digits and `_`, and starts with no digit",
            ));
        }
        if written.starts_with('#') {
            warn_at(
                number,
                format!(
                    "the `#` after `{name}=` starts its value and no comment; put a space before a comment, or quotes round the value"
                ),
            );
        } else if value.contains(['{', '/'])
            && looks_substituted(&value)
            && !written.trim_start().starts_with('\'')
        {
            warn_at(
                number,
                format!(
                    "nothing is substituted in the value of {name}; write it out, or put single quotes round it if it is meant so"
                ),
            );
        }
        vars.push((name, value));
        rest = after.trim_start();
    }
    Ok(vars)
}

/// The value that `text` starts with, and the lines after it.
fn value(text: &str) -> Result<(String, &str), &'static str> {
    let quoted = text.trim_start_matches([' ', '\t']);
    let Some(quote) = quoted
        .chars()
        .next()
        .filter(|first| ['"', '\''].contains(first))
    else {
        let (line, after) = text.split_once('\n').unwrap_or((text, ""));
        let end = [" #", "\t#"]
            .into_iter()
            .filter_map(|comment| line.find(comment))
            .min();
        return Ok((line[..end.unwrap_or(line.len())].trim().to_owned(), after));
    };
    // The backslashes of `"C:\new"` are not escapes.
    let is_windows_path = matches!(quoted.as_bytes(), [_, drive, b':', b'\\', next, ..] if drive.is_ascii_alphabetic() && *next != b'\\');
    let mut value = String::new();
    let mut characters = quoted[1..].chars();
    loop {
        match characters
            .next()
            .ok_or("the value's quote is never closed; close it")?
        {
            '\\' if quote == '"'
                && !is_windows_path
                && characters.as_str().starts_with(['"', '\\', 'n']) =>
            {
                value.extend(
                    characters
                        .next()
                        .map(|escaped| if escaped == 'n' { '\n' } else { escaped }),
                );
            }
            closing if closing == quote => break,
            other => value.push(other),
        }
    }
    let (trailing, after) = characters
        .as_str()
        .split_once('\n')
        .unwrap_or((characters.as_str(), ""));
    match trailing.trim_start().chars().next() {
        None | Some('#') => Ok((value, after)),
        Some(_) => {
            Err("there is more after the closing quote; put all of the value inside the quotes")
        }
    }
}
