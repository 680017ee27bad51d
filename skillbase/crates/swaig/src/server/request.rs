//! The body of a request from SignalWire, read only as far as it is needed. Every field is optional.

use std::borrow::Cow;
use std::collections::HashMap;

use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use skillbase::hosting::NAMESPACE_PREFIX;
use skillbase::hosting::http::Refusal;

/// The key of `global_data` under which a changed access level travels.
pub(super) const ACCESS_KEY: &str = "skillbase:access";

/// The key under which a call that waits for an answer does.
pub(super) const QUESTION_KEY: &str = "skillbase:question";

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Body<'a> {
    pub(super) action: Value,
    pub(super) function: Value,
    call_id: Value,
    conversation_id: Value,
    #[serde(borrow)]
    argument: Option<&'a RawValue>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    #[serde(borrow)]
    global_data: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Argument<'a> {
    #[serde(borrow)]
    parsed: Option<&'a RawValue>,
    #[serde(borrow)]
    raw: Option<&'a RawValue>,
}

/// The form that SignalWire sends, which is read in one pass.
#[derive(Deserialize)]
struct UsualArgument<'a> {
    #[serde(borrow)]
    parsed: [&'a RawValue; 1],
    #[serde(borrow)]
    raw: Option<&'a RawValue>,
}

/// The model's own text, if `parsed` differs from it only where SignalWire has rounded a long number.
fn unrounded(parsed: &RawValue, raw: Option<&RawValue>) -> Option<String> {
    let text = parsed.get();
    let has_long_number = text.contains("e+")
        || text
            .split(|c: char| !c.is_ascii_digit())
            .any(|run| run.len() > 15);
    let raw: String = read(raw.filter(|_| has_long_number))?;
    is_alike(&read(Some(parsed))?, &serde_json::from_str(&raw).ok()?).then_some(raw)
}

fn is_alike(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_alike(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(key, a)| b.get(key).is_some_and(|b| is_alike(a, b)))
        }
        _ => a
            .as_f64()
            .zip(b.as_f64())
            .map_or(a == b, |(a, b)| (a - b).abs() <= a.abs() * 1e-14),
    }
}

fn read<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

impl<'a> Body<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self, Refusal> {
        // serde would also read a struct from an array.
        let parsed = bytes
            .trim_ascii_start()
            .starts_with(b"{")
            .then(|| serde_json::from_slice(bytes).ok())
            .flatten();
        parsed
            .ok_or_else(|| Refusal::new(StatusCode::BAD_REQUEST, "The body must be a JSON object"))
    }

    pub(super) fn call_ids(&self) -> impl Iterator<Item = &str> {
        [&self.call_id, &self.conversation_id]
            .into_iter()
            .filter_map(Value::as_str)
            .filter(|id| !id.is_empty())
    }

    /// The arguments' own text, so that the agent judges what the model wrote.
    pub(super) fn arguments(&self) -> Cow<'a, str> {
        if let Some(UsualArgument {
            parsed: [only],
            raw,
        }) = read(self.argument)
        {
            return unrounded(only, raw).map_or(only.get().into(), Cow::from);
        }
        let Argument { parsed, raw } = read(self.argument).unwrap_or_default();
        let first = read::<Vec<&RawValue>>(parsed).and_then(|all| all.first().copied());
        let object = first
            .or(parsed.filter(|parsed| parsed.get().starts_with('{')))
            .map(|object| object.get().into());
        let text = || {
            read::<String>(raw)
                .filter(|text| !text.trim().is_empty())
                .map(Cow::from)
        };
        object
            .or_else(text)
            .unwrap_or_else(|| self.arguments.map_or("{}", RawValue::get).into())
    }

    pub(super) fn question_state(&self) -> Option<String> {
        read(
            read::<HashMap<String, &RawValue>>(self.global_data)?
                .get(QUESTION_KEY)
                .copied(),
        )
    }

    /// The skills' namespaces of `global_data`, and the sealed access level.
    pub(super) fn state(&self) -> (Map<String, Value>, Option<String>) {
        let all: HashMap<String, &RawValue> = read(self.global_data).unwrap_or_default();
        let access = read(all.get(ACCESS_KEY).copied());
        let skills = all
            .into_iter()
            .filter(|(key, _)| key.starts_with(NAMESPACE_PREFIX));
        (
            skills
                .filter_map(|(key, data)| Some((key, read(Some(data))?)))
                .collect(),
            access,
        )
    }
}
