//! Reads a SKILL.md. Scalars are kept as they were written, and a repair is tried only after a real parse has failed.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::{DefaultMessageFormatter, MessageFormatter};

use super::contained::contained;
use super::diagnostic::Notes;
use crate::catalog::portable;
use crate::text::{cut, excerpt, nearest};
use crate::{Definition, file};

const MAX_BYTES: usize = 1 << 20;
const MAX_FRONTMATTER_BYTES: usize = 64 << 10;
const KEYS: &[&str] = &[
    "name",
    "description",
    "license",
    "compatibility",
    "metadata",
    "allowed-tools",
];

/// The YAML between the fences, and the number of the line before it.
struct Frontmatter {
    yaml: String,
    offset: usize,
}

/// The value of one top-level key as a type, or an error if it has another form.
macro_rules! value {
    ($frontmatter:expr, $key:literal as $type:ty) => {{
        #[derive(Deserialize)]
        struct One {
            #[serde(rename = $key)]
            value: Option<$type>,
        }
        serde_saphyr::from_str::<One>(&$frontmatter.yaml)
            .map(|one| one.value)
            .map_err(drop)
    }};
}

/// The skill's name, and its definition without its files.
pub(super) fn read(
    path: &Path,
    folder: &Path,
    notes: &mut Notes<'_>,
) -> Option<(String, Definition)> {
    let text = text_of(path, folder, notes)?;
    let (mut frontmatter, body) = split(&text, notes)?;
    frontmatter.make_valid(notes)?;

    let line = frontmatter.line_of("description");
    let description = match value!(frontmatter, "description" as String) {
        Ok(Some(text)) if !text.trim().is_empty() => text.trim().to_owned(),
        Ok(_) => {
            return notes.skip(
                line,
                "there is no `description`; add one that says what the skill does and when to use it",
            );
        }
        Err(()) => {
            return notes.skip(
                line,
                "the `description` is not text; put it in double quotes",
            );
        }
    };
    if description.chars().count() > 1024 {
        notes.warn(
            line,
            "the `description` is over 1,024 characters, which other programs refuse; shorten it",
        );
    }
    if frontmatter.has_comment("description") {
        notes.warn(line, "YAML takes all after ` #` for a comment; if that is part of the `description`, put it in double quotes");
    }
    if frontmatter.has_mark("description") {
        notes.warn(line, "YAML drops a first word that starts with `!` or `&`; if that is part of the `description`, put it in double quotes");
    }
    let name = name(&frontmatter, path, notes)?;
    Some((
        name.clone(),
        with_options(
            Definition::new(name, description).instructions(body.trim()),
            &frontmatter,
            notes,
        ),
    ))
}

fn text_of(path: &Path, folder: &Path, notes: &mut Notes<'_>) -> Option<String> {
    let read = contained(folder, path).and_then(|real| file::read(&real, MAX_BYTES));
    let bytes = read.map_or_else(
        |error| notes.skip(1, format!("the file cannot be read: {error}")),
        Some,
    )?;
    if !path.ends_with("SKILL.md") {
        notes.warn(
            1,
            "other programs look only for `SKILL.md`, in those capitals; rename the file",
        );
    }
    let decoded = file::decode(&bytes).map_or_else(
        |line| notes.skip(line, "this is not UTF-8 text; save the file as UTF-8"),
        Some,
    )?;
    if decoded.was_utf16 {
        notes.warn(
            1,
            "the file is UTF-16, which other programs refuse; save it as UTF-8",
        );
    }
    Some(decoded.text)
}

/// A fence is a whole line of three hyphens.
fn split(text: &str, notes: &mut Notes<'_>) -> Option<(Frontmatter, String)> {
    let lines: Vec<&str> = text.lines().collect();
    let is_fence = |line: &&str| line.trim_end() == "---";
    let is_preamble = |above: &[&str]| {
        let above = above.join("\n");
        above.split("<!--").enumerate().all(|(index, part)| {
            let outside = if index == 0 {
                Some(part)
            } else {
                part.split_once("-->").map(|(_, rest)| rest)
            };
            outside.is_some_and(|outside| {
                outside
                    .lines()
                    .all(|line| line.trim().is_empty() || line.starts_with('#'))
            })
        })
    };
    let Some(start) = lines
        .iter()
        .position(is_fence)
        .filter(|start| is_preamble(&lines[..*start]))
    else {
        return notes.skip(
            1,
            "there is no frontmatter; start the file with `name:` and `description:` between two `---` lines",
        );
    };
    if start > 0 {
        notes.warn(
            1,
            "other programs need the frontmatter on the first line; move what is above it below",
        );
    }
    let Some(len) = lines[start + 1..].iter().position(is_fence) else {
        return notes.skip(
            start + 1,
            "the frontmatter is never closed; end it with a `---` line",
        );
    };
    let yaml = lines[start + 1..][..len].join("\n") + "\n";
    if yaml.len() > MAX_FRONTMATTER_BYTES {
        return notes.skip(
            start + 1,
            "the frontmatter is over 64 KiB; move the text below it",
        );
    }
    Some((
        Frontmatter {
            yaml,
            offset: start + 1,
        },
        lines[start + len + 2..].join("\n"),
    ))
}

/// The key that a line starts, if it starts a top-level entry.
fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line
        .split_once(':')
        .filter(|_| !line.starts_with([' ', '\t', '#', '-']))?;
    Some(key.trim_end().trim_matches(['"', '\'']))
}

fn keys(yaml: &str) -> Result<BTreeMap<String, IgnoredAny>, serde_saphyr::Error> {
    serde_saphyr::from_str::<Option<_>>(yaml).map(Option::unwrap_or_default)
}

fn read_as_text(key: &str) -> String {
    format!(
        "the value of `{}` is not valid YAML, and was read as plain text; put it in double quotes",
        excerpt(key)
    )
}

/// An indented `key: value` line, with the value quoted if it is not valid YAML.
fn quote_nested(line: &str, number: usize, notes: &mut Notes<'_>) -> String {
    match line.split_once(": ") {
        Some((key, value))
            if key_of(line.trim_start()).is_some() && keys(line.trim_start()).is_err() =>
        {
            notes.warn(number, read_as_text(key.trim()));
            format!("{key}: {}", Value::from(value.trim()))
        }
        _ => line.to_owned(),
    }
}

impl Frontmatter {
    fn line_of(&self, key: &str) -> usize {
        self.offset
            + self
                .yaml
                .lines()
                .position(|line| key_of(line) == Some(key))
                .map_or(0, |index| index + 1)
    }

    fn has_comment(&self, key: &str) -> bool {
        let mut lines = self
            .yaml
            .lines()
            .skip_while(|line| key_of(line) != Some(key));
        let first = lines
            .next()
            .and_then(|line| line.split_once(':'))
            .map_or("", |(_, value)| value);
        let more = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
        let value = more.fold(first.to_owned(), |value, line| value + line);
        !value.trim_start().starts_with(['"', '\'', '|', '>']) && value.contains(" #")
    }

    /// Whether the value starts with a word that YAML takes for a tag or an anchor.
    fn has_mark(&self, key: &str) -> bool {
        let line = self.yaml.lines().find(|line| key_of(line) == Some(key));
        line.and_then(|line| line.split_once(':'))
            .is_some_and(|(_, value)| value.trim_start().starts_with(['!', '&']))
    }

    /// Quotes each value that is not valid YAML by itself, keeping every line where it is.
    fn make_valid(&mut self, notes: &mut Notes<'_>) -> Option<()> {
        if keys(&self.yaml).is_err() {
            let lines: Vec<&str> = self.yaml.lines().collect();
            let (mut repaired, mut seen, mut number) = (String::new(), Vec::new(), self.offset + 1);
            for entry in lines.chunk_by(|_, next| key_of(next).is_none()) {
                let text = entry.join("\n") + "\n";
                match key_of(entry[0]).zip(text.split_once(':')) {
                    Some((key, _)) if seen.contains(&key) => {
                        return notes.skip(
                            number,
                            format!("`{}` is given twice; keep one", excerpt(key)),
                        );
                    }
                    Some((key, (_, value)))
                        if keys(&text).is_err()
                            && (key == "description" || !entry[0].trim_end().ends_with(':')) =>
                    {
                        notes.warn(number, read_as_text(key));
                        let words = value
                            .lines()
                            .filter(|line| !line.starts_with('#'))
                            .flat_map(str::split_whitespace);
                        let value = Value::from(words.collect::<Vec<_>>().join(" "));
                        repaired += &format!("{key}: {value}{}", "\n".repeat(entry.len()));
                    }
                    Some(_) if keys(&text).is_err() => {
                        repaired.extend(
                            (number..)
                                .zip(entry)
                                .map(|(number, line)| quote_nested(line, number, notes) + "\n"),
                        );
                    }
                    _ => repaired += &text,
                }
                seen.extend(key_of(entry[0]));
                number += entry.len();
            }
            self.yaml = repaired;
        }
        let found = keys(&self.yaml).map_or_else(
            |error| {
                let line = self.offset + error.location().map_or(1, |place| place.line() as usize);
                // The parser counts lines from the fence, so its own number would mislead.
                let cause = DefaultMessageFormatter.format_message(error.without_snippet());
                notes.skip(
                    line,
                    format!(
                        "the frontmatter is not valid YAML ({}); write `key: \"value\"` lines",
                        cut(&cause, 200)
                    ),
                )
            },
            Some,
        )?;
        for key in found.keys().filter(|key| !KEYS.contains(&key.as_str())) {
            let fix = nearest(key, KEYS.iter().copied())
                .map_or("move it under `metadata`".to_owned(), |near| {
                    format!("did you mean `{near}`?")
                });
            notes.warn(
                self.line_of(key),
                format!(
                    "`{}` is not a key of SKILL.md, and was ignored; {fix}",
                    excerpt(key)
                ),
            );
        }
        Some(())
    }
}

fn name(frontmatter: &Frontmatter, path: &Path, notes: &mut Notes<'_>) -> Option<String> {
    let line = frontmatter.line_of("name");
    let parent = std::path::absolute(path).ok()?;
    let folder = parent
        .parent()
        .and_then(Path::file_name)
        .unwrap_or_default()
        .to_string_lossy();
    let written = value!(frontmatter, "name" as String)
        .ok()
        .flatten()
        .filter(|name| !name.trim().is_empty());
    let words = |name: &str| portable(&name.to_lowercase());
    let portable = [written.as_deref().unwrap_or_default(), &folder]
        .map(words)
        .into_iter()
        .find(|name| !name.is_empty());
    let Some(portable) = portable else {
        return notes.skip(
            line,
            "it has no usable `name`; write one of lower-case letters, digits and hyphens",
        );
    };
    match written {
        None => notes.warn(
            line,
            format!("there is no `name`, so the folder's is used; add `name: {portable}`"),
        ),
        Some(written) if written != portable => {
            notes.warn(
                line,
                format!(
                    "other programs refuse the name `{}`; write `name: {portable}`",
                    excerpt(&written)
                ),
            );
            return Some(if written.replace('_', "-") == portable {
                written
            } else {
                portable
            });
        }
        Some(written) if written != folder => notes.warn(
            line,
            format!("the name `{written}` is not that of its folder, `{folder}`; rename one"),
        ),
        Some(_) => {}
    }
    Some(portable)
}

fn with_options(
    mut definition: Definition,
    frontmatter: &Frontmatter,
    notes: &mut Notes<'_>,
) -> Definition {
    let mut misshapen = |key: &str, fix: &str| {
        notes.warn(
            frontmatter.line_of(key),
            format!("`{key}` is not of the usual form; {fix}"),
        )
    };
    let mut text = |key: &str, value: Result<Option<String>, ()>| {
        value
            .inspect_err(|()| misshapen(key, "it was ignored, so write it as one string"))
            .ok()
            .flatten()
            .filter(|text| !text.trim().is_empty())
    };
    definition = text("license", value!(frontmatter, "license" as String))
        .into_iter()
        .fold(definition, Definition::license);
    definition = text(
        "compatibility",
        value!(frontmatter, "compatibility" as String),
    )
    .into_iter()
    .fold(definition, Definition::compatibility);

    let allowed = value!(frontmatter, "allowed-tools" as String).unwrap_or_else(|()| {
        misshapen(
            "allowed-tools",
            "write one string, with spaces between the tools",
        );
        value!(frontmatter, "allowed-tools" as Vec<String>)
            .ok()
            .flatten()
            .map(|tools| tools.join(" "))
    });
    let scalars =
        value!(frontmatter, "metadata" as BTreeMap<String, Option<String>>).map(|found| {
            found.map(|entries| {
                entries
                    .into_iter()
                    .map(|(key, value)| (key, value.unwrap_or_default()))
                    .collect::<BTreeMap<_, _>>()
            })
        });
    let mut metadata = scalars.unwrap_or_else(|()| {
        misshapen(
            "metadata",
            "write a string for each key, as lists and maps are kept only as JSON text",
        );
        let loose = value!(frontmatter, "metadata" as BTreeMap<String, Value>)
            .ok()
            .flatten()?;
        Some(
            loose
                .into_iter()
                .map(|(key, value)| {
                    (
                        key,
                        value.as_str().map_or_else(|| value.to_string(), Into::into),
                    )
                })
                .collect(),
        )
    });
    metadata
        .get_or_insert_default()
        .extend(allowed.map(|tools| ("allowed-tools".to_owned(), tools)));
    for (key, value) in metadata.into_iter().flatten() {
        definition = if key == "version" {
            definition.version(&value)
        } else {
            definition
        }
        .metadata(key, value);
    }
    definition
}
