//! Finds the integers beyond 64 bits in JSON text, which a `Value` holds only as floats.

use std::borrow::Cow;
use std::ops::Range;

/// Whether parsing `json` into a `Value` would change one of its integers.
pub(crate) fn would_be_rounded(json: &str) -> bool {
    let is_exact = |digits: &str| {
        // The float must be that integer, and must be written as it too.
        let is_same = |float: f64| format!("{float:.0}") == digits && float.to_string() == digits;
        digits.parse().is_ok_and(is_same)
    };
    find(json).into_iter().any(|place| !is_exact(&json[place]))
}

/// `json` with each as a string of its digits.
pub(crate) fn quoted(json: &str) -> Cow<'_, str> {
    let (mut quoted, mut copied) = (String::new(), 0);
    for place in find(json) {
        quoted.extend([&json[copied..place.start], "\"", &json[place.clone()], "\""]);
        copied = place.end;
    }
    if quoted.is_empty() {
        json.into()
    } else {
        (quoted + &json[copied..]).into()
    }
}

fn find(json: &str) -> Vec<Range<usize>> {
    let (bytes, mut found) = (json.as_bytes(), Vec::new());
    let (mut at, mut is_in_string) = (0, false);
    while let Some(&byte) = bytes.get(at) {
        let start = at;
        at += if byte == b'\\' { 2 } else { 1 };
        is_in_string ^= byte == b'"';
        if is_in_string || byte != b'-' && !byte.is_ascii_digit() {
            continue;
        }
        at += bytes[at..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit() || b".eE+-".contains(byte))
            .count();
        let number = &json[start..at];
        let is_integer = number.len() > 1 && number[1..].bytes().all(|byte| byte.is_ascii_digit());
        if is_integer && number.parse::<i64>().is_err() && number.parse::<u64>().is_err() {
            found.push(start..at);
        }
    }
    found
}
