//! Writes frontmatter in the small part of YAML that every reader of SKILL.md takes.

use std::fmt::{self, Write};

use serde_json::Value;

/// A top-level key and its value, with the line's end.
pub(crate) struct Entry<'a>(pub(crate) &'a str, pub(crate) &'a Value);

impl fmt::Display for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(key, value) = self;
        let is_plain = key.starts_with(|first: char| first.is_ascii_alphabetic())
            && key
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_')
            && !key.contains("---");
        if is_plain {
            write!(f, "{key}:")?;
        } else {
            write!(f, "{}:", Quoted(key))?;
        }
        write_block(f, value, 2)
    }
}

/// Writes what follows a key's colon or an item's hyphen.
fn write_block(f: &mut fmt::Formatter<'_>, value: &Value, indent: usize) -> fmt::Result {
    let parts: Vec<(String, &Value)> = match value {
        Value::String(text) => return writeln!(f, " {}", Quoted(text)),
        Value::Object(entries) => entries
            .iter()
            .map(|(key, value)| (format!("{}:", Quoted(key)), value))
            .collect(),
        Value::Array(items) => items.iter().map(|item| ("-".to_owned(), item)).collect(),
        _ => Vec::new(),
    };
    if parts.is_empty() {
        return writeln!(f, " {value}");
    }
    writeln!(f)?;
    parts.into_iter().try_for_each(|(lead, part)| {
        write!(f, "{:indent$}{lead}", "")?;
        write_block(f, part, indent + 2)
    })
}

/// Text as a YAML double-quoted scalar on one line.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for (at, character) in self.0.char_indices() {
            // Some readers end the frontmatter at any three hyphens, even inside a value.
            let would_fence = self.0[at..].starts_with("---");
            let is_unprintable = character.is_control()
                || ['\u{2028}', '\u{2029}', '\u{feff}', '\u{fffe}', '\u{ffff}']
                    .contains(&character);
            match character {
                '"' | '\\' => write!(f, "\\{character}")?,
                '\n' => f.write_str("\\n")?,
                _ if would_fence || is_unprintable => write!(f, "\\u{:04x}", u32::from(character))?,
                _ => f.write_char(character)?,
            }
        }
        f.write_char('"')
    }
}
