//! The YAML of a SKILL.md. Scalars are kept as they were written, and a repair is tried only after a real parse has failed.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde_json::{Map, Value};
use serde_saphyr::{DefaultMessageFormatter, MessageFormatter};

use super::diagnostic::Notes;
use crate::Manifest;
use crate::hosting::text::{cut, excerpt};

const MAX_FRONTMATTER_BYTES: usize = 64 << 10;

/// The YAML between the fences, and the number of the line before it.
pub(super) struct Frontmatter {
    /// The comments that stood above it.
    pub(super) preamble: String,
    pub(super) yaml: String,
    offset: usize,
}

/// A fence is a whole line of three hyphens.
pub(super) fn split(text: &str, notes: &mut Notes<'_>) -> Option<(Frontmatter, String)> {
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
            preamble: lines[..start]
                .iter()
                .filter(|line| !line.trim().is_empty())
                .map(|line| format!("{line}\n"))
                .collect(),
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
    pub(super) fn line_of(&self, key: &str) -> usize {
        self.offset
            + self
                .yaml
                .lines()
                .position(|line| key_of(line) == Some(key))
                .map_or(0, |index| index + 1)
    }

    pub(super) fn has_comment(&self, key: &str) -> bool {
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
    pub(super) fn has_mark(&self, key: &str) -> bool {
        let line = self.yaml.lines().find(|line| key_of(line) == Some(key));
        line.and_then(|line| line.split_once(':'))
            .is_some_and(|(_, value)| value.trim_start().starts_with(['!', '&']))
    }

    /// Quotes each value that is not valid YAML by itself, keeping every line where it is. Gives the keys.
    pub(super) fn make_valid(&mut self, notes: &mut Notes<'_>) -> Option<Vec<String>> {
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
        Some(found.into_keys().collect())
    }

    /// Each top-level key with the lines that belong to it.
    fn entries(&self) -> Vec<String> {
        let lines: Vec<&str> = self.yaml.lines().collect();
        let entries = lines.chunk_by(|_, next| key_of(next).is_none());
        entries.map(|entry| entry.join("\n") + "\n").collect()
    }

    /// The entries that can be read by themselves.
    pub(super) fn readable_entries(&self) -> Map<String, Value> {
        let read = |entry: String| serde_saphyr::from_str::<Map<String, Value>>(&entry).ok();
        self.entries()
            .into_iter()
            .filter_map(read)
            .flatten()
            .collect()
    }

    /// Sets a top-level key to some text, and leaves every other line as it was written.
    pub(super) fn set(&mut self, key: &str, text: &str) {
        let new = Manifest::yaml_entry(key, &text.into());
        let mut entries = self.entries();
        match entries.iter().position(|entry| key_of(entry) == Some(key)) {
            Some(at) => {
                let comments = entries[at].lines().filter(|line| line.starts_with('#'));
                entries[at] = comments.fold(new, |entry, comment| entry + comment + "\n");
            }
            None => entries.insert(0, new),
        }
        // An anchor or a flow mapping can make a line more than its own entry.
        let yaml = entries.concat();
        if keys(&yaml).is_ok() {
            self.yaml = yaml;
        }
    }
}
