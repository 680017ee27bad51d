//! Keeps patterns that JavaScript cannot compile out of a published schema.
//!
//! JSON Schema's patterns are those of ECMA-262, and validators such as Ajv compile them with the strict flag `u`. A client
//! that meets `(?i)` throws. Only what is known to be valid passes here, since a pattern that is left out is still checked.

use serde_json::Value;

use super::Object;
use super::node::{note, take};
use super::rewrite::{describe, loosen_one_of};

/// The general categories of Unicode. JavaScript spells scripts otherwise than other languages do.
const CATEGORIES: &str = "L Lu Ll Lt Lm Lo M Mn Mc Me N Nd Nl No P Pc Pd Ps Pe Pi Pf Po S Sm Sc Sk So Z Zs Zl Zp C Cc Cf";

/// Moves each pattern that JavaScript cannot compile into its description, and tells whether there was one.
pub fn describe_foreign_patterns(schema: &mut Value) -> bool {
    match schema {
        Value::Array(schemas) => in_all(schemas),
        Value::Object(node) => in_node(node),
        _ => false,
    }
}

fn in_all<'a>(schemas: impl IntoIterator<Item = &'a mut Value>) -> bool {
    schemas
        .into_iter()
        .map(describe_foreign_patterns)
        .filter(|was_found| *was_found)
        .count()
        > 0
}

fn in_node(node: &mut Object) -> bool {
    let mut changed = Vec::new();
    for (keyword, value) in node.iter_mut() {
        let is_changed = match (keyword.as_str(), value) {
            ("const" | "default" | "enum" | "examples", _) => false,
            ("pattern", Value::String(pattern)) => !is_valid(pattern),
            (
                "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions",
                Value::Object(named),
            ) => in_all(named.values_mut()),
            (_, value) => describe_foreign_patterns(value),
        };
        changed.extend(is_changed.then(|| keyword.clone()));
    }
    // What is left must allow all that the whole schema did.
    for keyword in &changed {
        match keyword.as_str() {
            "pattern" => describe(node, keyword),
            "oneOf" => loosen_one_of(node),
            "not" | "if" => _ = take(node, keyword),
            _ => {}
        }
    }
    let keys = node.get("patternProperties").and_then(Value::as_object);
    let Some(keys) = keys.filter(|keys| !keys.keys().all(|key| is_valid(key))) else {
        return !changed.is_empty();
    };
    let words = format!(
        "Keys match {}.",
        Vec::from_iter(keys.keys().map(String::as_str)).join(" or ")
    );
    note(node, &words);
    take(node, "patternProperties");
    take(node, "additionalProperties");
    true
}

fn is_valid(pattern: &str) -> bool {
    Reader(pattern).pattern().is_some()
}

/// The part of a pattern that is still to be read. A method gives `None` if what it reads is not valid.
struct Reader<'a>(&'a str);

impl<'a> Reader<'a> {
    fn pattern(mut self) -> Option<()> {
        // For each open group, whether it may be repeated.
        let mut groups = Vec::new();
        while let Some(character) = self.next() {
            let may_repeat = match character {
                '(' => {
                    let is_assertion = ["?=", "?!", "?<=", "?<!"]
                        .iter()
                        .any(|start| self.skip(start));
                    if !is_assertion {
                        self.skip("?:");
                    }
                    groups.push(!is_assertion);
                    false
                }
                ')' => groups.pop()?,
                '^' | '$' | '|' => false,
                '*' | '+' | '?' | '{' | '}' | ']' => return None,
                '[' => self.class().map(|()| true)?,
                '\\' if self.skip("b") || self.skip("B") => false,
                '\\' => self.escape().map(|_| true)?,
                _ => true,
            };
            if may_repeat {
                self.quantifier()?;
            }
        }
        groups.is_empty().then_some(())
    }

    fn quantifier(&mut self) -> Option<()> {
        if self.skip("{") {
            let counts = self.until('}')?;
            let (least, most) = counts
                .split_once(',')
                .filter(|(_, most)| !most.is_empty())
                .unwrap_or_else(|| {
                    let only = counts.strip_suffix(',').unwrap_or(counts);
                    (only, only)
                });
            if counts.contains('+') || least.parse::<u32>().ok()? > most.parse().ok()? {
                return None;
            }
        } else if !["*", "+", "?"].iter().any(|sign| self.skip(sign)) {
            return Some(());
        }
        self.skip("?");
        Some(())
    }

    fn class(&mut self) -> Option<()> {
        self.skip("^");
        while !self.skip("]") {
            let first = self.class_member()?;
            // Both ends of a range must be single characters.
            if !self.0.starts_with("-]") && self.skip("-") && first? > self.class_member()?? {
                return None;
            }
        }
        Some(())
    }

    fn class_member(&mut self) -> Option<Option<u32>> {
        match self.next()? {
            '\\' if self.skip("-") => Some(Some('-'.into())),
            '\\' => self.escape(),
            character => Some(Some(character.into())),
        }
    }

    /// What follows a backslash: one character, or else a set of them such as `\d`.
    fn escape(&mut self) -> Option<Option<u32>> {
        Some(Some(match self.next()? {
            'd' | 'D' | 's' | 'S' | 'w' | 'W' => return Some(None),
            'p' | 'P' if self.skip("{") => {
                let name = self.until('}')?;
                return CATEGORIES
                    .split(' ')
                    .any(|known| known == name)
                    .then_some(None);
            }
            'x' => self.hexadecimal(2)?,
            // Two surrogates would be one character.
            'u' => char::from_u32(self.hexadecimal(4)?)?.into(),
            sign if r"^$\.*+?()[]{}|/".contains(sign) => sign.into(),
            // These are the control characters from 9 to 13.
            letter => 9 + "tnvfr".find(letter)? as u32,
        }))
    }

    fn hexadecimal(&mut self, length: usize) -> Option<u32> {
        let (digits, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        u32::from_str_radix(digits, 16)
            .ok()
            .filter(|_| !digits.starts_with('+'))
    }

    fn next(&mut self) -> Option<char> {
        let character = self.0.chars().next()?;
        self.0 = &self.0[character.len_utf8()..];
        Some(character)
    }

    fn skip(&mut self, start: &str) -> bool {
        self.0
            .strip_prefix(start)
            .inspect(|rest| self.0 = rest)
            .is_some()
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let (inside, rest) = self.0.split_once(end)?;
        self.0 = rest;
        Some(inside)
    }
}
