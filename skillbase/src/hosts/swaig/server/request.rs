//! The body of a request from SignalWire, read only as far as it is needed. Every field is optional.

use std::borrow::Cow;
use std::collections::HashMap;

use http::StatusCode;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::hosts::http::Refusal;
use crate::session::NAMESPACE_PREFIX;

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
        if let Some(UsualArgument { parsed: [only] }) = read(self.argument) {
            return only.get().into();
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
