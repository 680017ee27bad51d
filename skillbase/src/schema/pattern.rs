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
    regex: Regex,
    /// Whether it has `\w`, `\d` or the like, which Python and Rust extend to every script.
    has_shorthand: bool,
}

impl Pattern {
    pub(super) fn new(written: &str) -> Option<Self> {
        let (mut pattern, mut has_shorthand, mut is_in_class) = (String::new(), false, false);
        let mut characters = written.chars();
        while let Some(character) = characters.next() {
            match character {
                '\\' => {
                    let escaped = characters.next()?;
                    has_shorthand |= "wWdDsSbB".contains(escaped);
                    match (escaped, is_in_class) {
                        ('s', true) => pattern.push_str(SPACE),
                        ('S', true) => pattern.push_str(NOT_SPACE),
                        ('s', false) => pattern.extend(["[", SPACE, "]"]),
                        ('S', false) => pattern.extend(["[", NOT_SPACE, "]"]),
                        _ => pattern.extend(['\\', escaped]),
                    }
                }
                // An inline flag may say that the dot matches every character.
                '.' if !is_in_class && !written.contains("(?s") => {
                    pattern.push_str(r"[^\n\r\u2028\u2029]");
                }
                _ => {
                    is_in_class = character == '[' || is_in_class && character != ']';
                    pattern.push(character);
                }
            }
        }
        let regex = Regex::new(&pattern).or_else(|_| Regex::new(written)).ok()?;
        Some(Self {
            regex,
            has_shorthand,
        })
    }

    pub(super) fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// Whether the validators of other languages may judge `text` otherwise.
    pub(super) fn is_disputed_for(&self, text: &str) -> bool {
        self.has_shorthand && !text.is_ascii()
            || text.contains(['\r', '\n', '\u{2028}', '\u{2029}'])
    }
}
