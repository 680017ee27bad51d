//! The keywords that judge a value by itself, with no other schema.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::Value;

use crate::schema::keywords::{has_type, is_type};
use crate::schema::rules::is_multiple;

/// Whether `value` keeps to `keyword`. It is `None` if that is another keyword, or is malformed.
pub(super) fn holds(keyword: &str, limit: &Value, value: &Value) -> Option<bool> {
    let len = || match (&keyword[3..], value) {
        ("Length", Value::String(text)) => Some(text.chars().count() as f64),
        ("Items", Value::Array(items)) => Some(items.len() as f64),
        ("Properties", Value::Object(object)) => Some(object.len() as f64),
        _ => None,
    };
    let compares = |is_right: fn(Ordering) -> bool| {
        let is_kept = || compare(value, limit).is_none_or(is_right);
        limit.is_number().then(is_kept)
    };
    Some(match keyword {
        "type" => {
            let names = limit
                .as_array()
                .map_or(std::slice::from_ref(limit), Vec::as_slice);
            names.iter().all(is_type).then(|| has_type(value, limit))?
        }
        "const" => is_equal(limit, value),
        "enum" => limit
            .as_array()?
            .iter()
            .any(|choice| is_equal(choice, value)),
        "minimum" => compares(Ordering::is_ge)?,
        "maximum" => compares(Ordering::is_le)?,
        "exclusiveMinimum" => compares(Ordering::is_gt)?,
        "exclusiveMaximum" => compares(Ordering::is_lt)?,
        "multipleOf" => {
            let step = limit.as_f64().filter(|step| *step > 0.0)?;
            match (integer(value), integer(limit)) {
                (Some(value), Some(step)) => value % step == 0,
                _ => value.as_f64().is_none_or(|value| is_multiple(value, step)),
            }
        }
        "minLength" | "minItems" | "minProperties" => {
            let least = limit.as_f64()?;
            len().is_none_or(|len| len >= least)
        }
        "maxLength" | "maxItems" | "maxProperties" => {
            let most = limit.as_f64()?;
            len().is_none_or(|len| len <= most)
        }
        "uniqueItems" => {
            let mut seen = HashSet::new();
            let mut items = value.as_array().into_iter().flatten();
            !limit.as_bool()? || items.all(|item| seen.insert(canonical(item)))
        }
        _ => return None,
    })
}

/// The integer that a number is, however it is written.
fn integer(value: &Value) -> Option<i128> {
    let number = value.as_number()?;
    let is_whole = |float: &f64| float.fract() == 0.0 && float.abs() < 1e38;
    number
        .as_i128()
        .or_else(|| Some(number.as_f64().filter(is_whole)? as i128))
}

fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    match (integer(a), integer(b)) {
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ => a.as_f64()?.partial_cmp(&b.as_f64()?),
    }
}

/// JSON Schema counts `1` and `1.0` as one value, at any depth.
fn is_equal(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(_), Value::Number(_)) => compare(a, b) == Some(Ordering::Equal),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_equal(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            let is_shared = |(key, a)| b.get(key).is_some_and(|b| is_equal(a, b));
            a.len() == b.len() && a.iter().all(is_shared)
        }
        _ => a == b,
    }
}

/// A copy that hashes as every value that [`is_equal`] to it does.
fn canonical(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(canonical).collect(),
        Value::Object(object) => object
            .iter()
            .map(|(key, value)| (key, canonical(value)))
            .collect(),
        _ => integer(value)
            .and_then(serde_json::Number::from_i128)
            .map_or_else(|| value.clone(), Value::Number),
    }
}
