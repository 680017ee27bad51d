//! A result's data as JSON text, and as a [`Value`], with no number changed on the way.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::Value;

use super::ToolError;
use crate::finite::check_finite;

pub(super) fn to_text<T: Serialize + ?Sized>(value: &T) -> Result<String, ToolError> {
    let text = serde_json::to_string(value)?;
    // serde_json writes NaN and the infinities as null.
    if text.contains("null") {
        check_finite(value).map_err(|found| {
            ToolError::new(format!(
                "The tool ran, but its result cannot be sent: {found}."
            ))
        })?;
    }
    Ok(text)
}

/// A `Value` would round an integer beyond 64 bits, so each becomes a string of its digits.
pub(crate) fn to_value(text: &str) -> Option<Value> {
    serde_json::from_str(&with_wide_integers_quoted(text)).ok()
}

fn with_wide_integers_quoted(text: &str) -> Cow<'_, str> {
    let (mut quoted, mut copied, mut at) = (String::new(), 0, 0);
    let (bytes, mut is_in_string) = (text.as_bytes(), false);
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
        let number = &text[start..at];
        if !number.contains(['.', 'e', 'E'])
            && number.parse::<i64>().is_err()
            && number.parse::<u64>().is_err()
        {
            quoted.extend([&text[copied..start], "\"", number, "\""]);
            copied = at;
        }
    }
    if quoted.is_empty() {
        text.into()
    } else {
        (quoted + &text[copied..]).into()
    }
}
