//! A `pattern` as its schema's author meant it, where regex-lite would read it otherwise.

use regex_lite::Regex;

/// What `\s` and `\S` are in ECMA-262, the dialect of JSON Schema, as the insides of a class.
const SPACE: &str = r"\t-\r \xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000\uFEFF";
const NOT_SPACE: &str = concat!(
    r"\x00-\x08\x0E-\x1F!-\x9F\xA1-\u167F\u1681-\u1FFF\u200B-\u2027\u202A-\u202E",
    r"\u2030-\u205E\u2060-\u2FFF\u3001-\uFEFE\uFF00-\x{10FFFF}"
);

#[derive(Debug)]
pub(super) struct Pattern {
    /// Each part, and whether it must match or must not.
    parts: Vec<(Regex, bool)>,
    /// Whether it has `\w`, `(?i)` or the like, which Python and Rust extend to every script.
    depends_on_script: bool,
}

impl Pattern {
    pub(super) fn new(written: &str) -> Option<Self> {
        let compile = |(part, must_match): (String, bool)| {
            let regex = Regex::new(&translated(&part)?).or_else(|_| Regex::new(&part));
            Some((regex.ok()?, must_match))
        };
        let marks = [r"\w", r"\d", r"\s", r"\b", "(?i"];
        Some(Self {
            parts: parts(written)?
                .into_iter()
                .map(compile)
                .collect::<Option<_>>()?,
            depends_on_script: marks
                .iter()
                .any(|mark| written.to_ascii_lowercase().contains(mark)),
        })
    }

    pub(super) fn is_match(&self, text: &str) -> bool {
        self.parts
            .iter()
            .all(|(regex, must_match)| regex.is_match(text) == *must_match)
    }

    /// Whether the validators of other languages may judge `text` otherwise.
    pub(super) fn is_disputed_for(&self, text: &str) -> bool {
        self.depends_on_script && !text.is_ascii()
            || text.contains(['\r', '\n', '\u{2028}', '\u{2029}'])
    }
}

/// Look-aheads straight after `^`, as zod writes for emails and host names, are patterns of their own.
fn parts(written: &str) -> Option<Vec<(String, bool)>> {
    let (mut parts, mut rest) = (Vec::new(), written.strip_prefix('^').unwrap_or_default());
    while let Some(inside) = rest.strip_prefix("(?=").or(rest.strip_prefix("(?!")) {
        let end = find_outside_groups(inside, ')')?;
        parts.push((format!("^(?:{})", &inside[..end]), rest.starts_with("(?=")));
        rest = &inside[end + 1..];
    }
    if parts.is_empty() {
        return Some(vec![(written.to_owned(), true)]);
    }
    // Lookaheads would hold only for the first of several alternatives, or not at all if they are optional.
    let is_conditional =
        find_outside_groups(rest, '|').is_some() || rest.starts_with(['?', '*', '{']);
    parts.push((format!("^{rest}"), true));
    (!is_conditional).then_some(parts)
}

fn find_outside_groups(pattern: &str, wanted: char) -> Option<usize> {
    let (mut depth, mut is_in_class) = (0, false);
    let mut characters = pattern.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => _ = characters.next(),
            '[' | ']' => is_in_class = character == '[',
            _ if is_in_class => {}
            _ if character == wanted && depth == 0 => return Some(at),
            '(' => depth += 1,
            ')' => depth -= 1,
            _ => {}
        }
    }
    None
}

fn translated(written: &str) -> Option<String> {
    let (mut pattern, mut is_in_class) = (String::new(), false);
    let mut characters = written.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                let escaped = characters.next()?;
                match (escaped, is_in_class) {
                    ('s', true) => pattern.push_str(SPACE),
                    ('S', true) => pattern.push_str(NOT_SPACE),
                    ('s', false) => pattern.extend(["[", SPACE, "]"]),
                    ('S', false) => pattern.extend(["[", NOT_SPACE, "]"]),
                    // To regex-lite these are the edges of a word.
                    ('<' | '>', _) => pattern.push(escaped),
                    _ => pattern.extend(['\\', escaped]),
                }
                // In `[\w-.]` the hyphen is itself, and no range.
                if is_in_class
                    && "wWdDsS".contains(escaped)
                    && characters.next_if_eq(&'-').is_some()
                {
                    pattern.push_str(r"\-");
                }
            }
            // An inline flag may say that the dot matches every character.
            '.' if !is_in_class && !written.contains("(?s") => {
                pattern.push_str(r"[^\n\r\u2028\u2029]")
            }
            _ => {
                is_in_class = character == '[' || is_in_class && character != ']';
                pattern.push(character);
            }
        }
    }
    Some(pattern)
}
