//! Reads text that is not JSON and can only stand for one JSON object or array.
//!
//! Lenient parsers such as JSON5's also drop a stray backslash or close what is cut short, so none is used.

use std::fmt::Write;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::arguments::tree;

/// What may stand before and after: code fences, and the tags and tokens of a chat template.
static WRAPPING: LazyLock<Option<(Regex, Regex)>> = LazyLock::new(|| {
    let before = Regex::new(r"^(?:\s|(?:```|~~~) *\w*|`|<[\w:.=-]+>|<[|｜][^<>]*>)*$");
    let after = Regex::new(r"^(?:\s|`|~~~|</[\w:.-]+>|<[^<>]*[|｜]>)*$");
    before.ok().zip(after.ok())
});

/// The JSON that `text` stands for. It is not known to be valid until it is parsed.
pub(super) fn as_json(text: &str, levels: usize) -> Option<String> {
    let mut values = rewrite(unwrapped(text)?)?;
    // A stream that was joined badly has an empty object first, or the same one again.
    let empty = values.iter().take_while(|value| *value == "{}").count();
    let last = values.pop()?;
    let mut others = values
        .iter()
        .skip(empty)
        .filter(|other| **other != last)
        .peekable();
    if others.peek().is_some() {
        let meant = tree::parse_strictly(&last, levels).ok()?;
        others
            .all(|other| tree::parse_strictly(other, levels).is_ok_and(|other| other == meant))
            .then_some(())?;
    }
    // Two lists could also be the halves of one.
    (values.is_empty() || last.starts_with('{')).then_some(last)
}

fn unwrapped(text: &str) -> Option<&str> {
    let (before, rest) = text.split_at(text.find(['{', '[', '('])?);
    let (inside, after) = rest.split_at(rest.rfind(['}', ']', ')'])? + 1);
    let (opening, closing) = WRAPPING.as_ref()?;
    let is_cut_short = !before.trim().is_empty() && after.trim().is_empty();
    (opening.is_match(before) && closing.is_match(after) && !is_cut_short).then_some(inside)
}

/// Each of the values in `text` as compact JSON, without trailing commas and with Python's spellings replaced.
fn rewrite(text: &str) -> Option<Vec<String>> {
    let (mut values, mut json) = (Vec::new(), String::with_capacity(text.len()));
    // What closes each open bracket, and whether a comma has come inside it.
    let mut open: Vec<(char, bool)> = Vec::new();
    let (mut rest, mut is_python) = (text, false);
    while let Some(first) = rest.chars().next() {
        let mut after = &rest[first.len_utf8()..];
        let expects_value = json.ends_with(['{', '[', ',', ':']);
        match first {
            '{' | '[' | '(' => {
                let (opener, closer) = match first {
                    '{' => ('{', '}'),
                    '[' => ('[', ']'),
                    _ => ('[', ')'),
                };
                open.push((closer, false));
                json.push(opener);
            }
            '}' | ']' | ')' => {
                let (_, has_comma) = open.pop().filter(|(closer, _)| *closer == first)?;
                // In Python, `(1)` is a number and no tuple.
                if first == ')' && !has_comma && !json.ends_with('[') {
                    return None;
                }
                json.truncate(json.trim_end_matches(',').len());
                json.push(if first == '}' { '}' } else { ']' });
                if open.is_empty() {
                    values.push(std::mem::take(&mut json));
                }
            }
            ',' | ':' if !expects_value => {
                open.last_mut()?.1 = true;
                json.push(first);
            }
            '"' | '\'' if expects_value => {
                is_python |= first == '\'';
                after = string(after, first, is_python, &mut json)?;
            }
            _ if expects_value && (first.is_ascii_alphanumeric() || first == '-') => {
                let end = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"+-.".contains(c))?;
                json.push_str(match &rest[..end] {
                    "True" => "true",
                    "False" => "false",
                    "None" => "null",
                    word => word,
                });
                after = &rest[end..];
            }
            _ => return None,
        }
        rest = after.trim_ascii_start();
    }
    open.is_empty().then_some(values)
}

/// Writes the string that `text` is the inside of, and gives what follows it.
fn string<'t>(text: &'t str, quote: char, is_python: bool, json: &mut String) -> Option<&'t str> {
    let mut characters = text.chars();
    json.push('"');
    loop {
        match characters.next()? {
            closing if closing == quote => break,
            '"' => json.push_str("\\\""),
            '\n' => json.push_str("\\n"),
            '\r' => json.push_str("\\r"),
            '\t' => json.push_str("\\t"),
            '\\' => match characters.next()? {
                '\'' if is_python => json.push('\''),
                letter @ ('x' | 'U') if is_python => {
                    let (digits, rest) = characters
                        .as_str()
                        .split_at_checked(if letter == 'x' { 2 } else { 8 })?;
                    let code = u32::from_str_radix(digits, 16)
                        .ok()
                        .filter(|_| !digits.starts_with('+'))?;
                    for unit in char::from_u32(code)?.encode_utf16(&mut [0; 2]) {
                        write!(json, "\\u{unit:04x}").ok()?;
                    }
                    characters = rest.chars();
                }
                // Python keeps this backslash and JSON drops it.
                '/' if is_python => return None,
                // An escape that JSON lacks is left for the parser to refuse. If one backslash is stray, the others may be
                // too.
                escaped => json.extend(['\\', escaped]),
            },
            other => json.push(other),
        }
    }
    json.push('"');
    Some(characters.as_str())
}
