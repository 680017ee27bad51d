//! A result's data as JSON text, and as a [`Value`], with no number changed on the way.

use std::fmt;

use serde::Serialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::ToolError;
use crate::util::finite::check_finite;
use crate::util::wide_integers;

pub(crate) fn to_text<T: Serialize + ?Sized>(value: &T) -> Result<String, ToolError> {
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

/// Parses JSON. A `Value` would round an integer beyond 64 bits, so each becomes a string of its digits.
pub fn to_value(text: &str) -> Option<Value> {
    serde_json::from_str(&wide_integers::quoted(text)).ok()
}

/// The entries of a JSON object as they were written: in their order, and with any repeated keys.
pub fn entries(json: &str) -> Option<Vec<(String, &RawValue)>> {
    let mut reader = serde_json::Deserializer::from_str(json);
    let entries = reader.deserialize_map(Entries).ok()?;
    reader.end().is_ok().then_some(entries)
}

struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Vec<(String, &'de RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
