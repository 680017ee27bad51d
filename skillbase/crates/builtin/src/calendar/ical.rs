//! iCalendar (RFC 5545) as a tree of lines. Values stay as they were written, so an edit changes nothing but what it means to.

use std::fmt::{self, Write};

const MAX_LINE_BYTES: usize = 75;
/// An alarm in an event in a calendar is 3 deep.
const MAX_DEPTH: usize = 10;

#[derive(Clone, Default)]
pub(super) struct Component {
    pub(super) name: String,
    pub(super) properties: Vec<Property>,
    pub(super) children: Vec<Component>,
}

#[derive(Clone)]
pub(super) struct Property {
    pub(super) name: String,
    /// Each with its `;` in front.
    pub(super) parameters: String,
    pub(super) value: String,
}

/// Splits a line at each `separator` that is not between quotes.
fn split_unquoted(text: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    text.split(move |c| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    })
}

impl Property {
    /// A property whose value is not free text.
    pub(super) fn new(name: &str, value: impl ToString) -> Self {
        Self {
            name: name.into(),
            parameters: String::new(),
            value: value.to_string(),
        }
    }

    /// A property of anyone's text, which cannot end its line or add a value.
    pub(super) fn of_text(name: &str, text: &str) -> Self {
        let mut value = String::new();
        for letter in text.replace("\r\n", "\n").chars() {
            match letter {
                '\\' | ';' | ',' => value.extend(['\\', letter]),
                '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}' => value.push_str("\\n"),
                // The server sends events back in XML, which can hold none of these.
                _ if letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}') => {
                    value.push(' ')
                }
                _ => value.push(letter),
            }
        }
        Self::new(name, value)
    }

    fn parse(line: &str) -> Option<Self> {
        let head = split_unquoted(line, ':').next()?;
        let (name, parameters) = head.split_at(head.find(';').unwrap_or(head.len()));
        Some(Self {
            name: name.to_ascii_uppercase(),
            parameters: parameters.into(),
            value: line.get(head.len() + 1..)?.into(),
        })
    }

    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        let mut pairs =
            split_unquoted(&self.parameters, ';').filter_map(|pair| pair.split_once('='));
        pairs
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.trim_matches('"'))
    }

    /// The property's value, with its escapes read.
    pub(super) fn text(&self) -> String {
        let mut letters = self.value.chars();
        let next = || match letters.next()? {
            '\\' => letters.next().map(|escaped| {
                if matches!(escaped, 'n' | 'N') {
                    '\n'
                } else {
                    escaped
                }
            }),
            letter => Some(letter),
        };
        std::iter::from_fn(next).collect()
    }
}

impl Component {
    pub(super) fn new(name: &str, properties: impl IntoIterator<Item = Property>) -> Self {
        Self {
            name: name.into(),
            properties: properties.into_iter().collect(),
            children: Vec::new(),
        }
    }

    /// The first component of `text`.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let unfolded = text
            .trim_start()
            .replace("\r\n", "\n")
            .replace("\n ", "")
            .replace("\n\t", "");
        let mut open: Vec<Self> = Vec::new();
        for line in unfolded.lines().filter(|line| !line.trim().is_empty()) {
            let property = Property::parse(line).ok_or("it has a line with no value")?;
            match property.name.as_str() {
                "BEGIN" if open.len() == MAX_DEPTH => return Err("it is nested too deeply".into()),
                "BEGIN" => open.push(Self::new(&property.value.trim().to_ascii_uppercase(), [])),
                "END" => match (open.pop(), open.last_mut()) {
                    (Some(ended), Some(parent)) => parent.children.push(ended),
                    (Some(whole), None) => return Ok(whole),
                    (None, _) => break,
                },
                _ => open
                    .last_mut()
                    .ok_or("it is not iCalendar")?
                    .properties
                    .push(property),
            }
        }
        Err("it is not whole".into())
    }

    pub(super) fn all(&self, name: &str) -> impl Iterator<Item = &Property> {
        self.properties
            .iter()
            .filter(move |property| property.name == name)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Property> {
        self.all(name).next()
    }

    /// The text of a property, which is empty if there is none.
    pub(super) fn text(&self, name: &str) -> String {
        self.get(name).map(Property::text).unwrap_or_default()
    }

    /// Puts a property in the place of any of its name.
    pub(super) fn set(&mut self, property: Property) {
        self.remove(&[&property.name]);
        self.properties.push(property);
    }

    pub(super) fn remove(&mut self, names: &[&str]) {
        self.properties
            .retain(|property| !names.contains(&property.name.as_str()));
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BEGIN:{}\r\n", self.name)?;
        for Property {
            name,
            parameters,
            value,
        } in &self.properties
        {
            let mut length = 0;
            for letter in format!("{name}{parameters}:{value}").chars() {
                if length + letter.len_utf8() > MAX_LINE_BYTES {
                    f.write_str("\r\n ")?;
                    length = 1;
                }
                length += letter.len_utf8();
                f.write_char(letter)?;
            }
            f.write_str("\r\n")?;
        }
        self.children.iter().try_for_each(|child| child.fmt(f))?;
        write!(f, "END:{}\r\n", self.name)
    }
}
