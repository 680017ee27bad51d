//! A first look at each message, before rmcp parses it into values.
//!
//! A call's arguments are taken out and travel beside it as text. rmcp would refuse, drop or alter
//! some that the agent repairs or explains, and its values take a hundred times the text's memory.

use std::borrow::Cow;
use std::sync::Arc;

use rmcp::model::RequestId;
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use skillbase::hosting::Target;

/// The most values that rmcp is given to parse in one message.
const MAX_VALUES: usize = 50_000;

pub(super) struct Message<'a> {
    /// What rmcp is to parse.
    pub(super) json: Cow<'a, [u8]>,
    pub(super) id: Option<RequestId>,
    /// Whether it has an ID that is neither a string nor an integer.
    pub(super) has_bad_id: bool,
    /// The method is empty for a response, and for what is no message at all.
    pub(super) method: String,
    pub(super) arguments: Option<Arc<str>>,
    name: Option<&'a RawValue>,
    uri: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope<'a> {
    #[serde(borrow, deserialize_with = "even_if_null")]
    id: Option<&'a RawValue>,
    method: String,
    #[serde(borrow)]
    params: Option<Params<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    #[serde(borrow)]
    name: Option<&'a RawValue>,
    #[serde(borrow)]
    uri: Option<&'a RawValue>,
    #[serde(borrow, deserialize_with = "even_if_null")]
    arguments: Option<&'a RawValue>,
}

pub(super) fn even_if_null<'a, D: Deserializer<'a>>(
    from: D,
) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(from).map(Some)
}

impl<'a> Message<'a> {
    /// `rmcp_reads` tells whether rmcp must see the arguments of a tool too.
    pub(super) fn read(bytes: &'a [u8], rmcp_reads: impl FnOnce(&str) -> bool) -> Self {
        let Envelope { id, method, params } = serde_json::from_slice(bytes).unwrap_or_default();
        let Params {
            name,
            uri,
            arguments,
        } = params.unwrap_or_default();
        let arguments = arguments
            .map(RawValue::get)
            .filter(|_| method == "tools/call");
        let mut json = Cow::from(bytes);
        if let Some(text) = arguments {
            let is_left_in = name
                .and_then(parsed::<String>)
                .is_some_and(|name| rmcp_reads(&name))
                && has_few_values(bytes)
                && serde_json::from_str::<Map<String, Value>>(text).is_ok();
            if !is_left_in {
                let start = text.as_ptr().addr() - bytes.as_ptr().addr();
                json = [&bytes[..start], b"{}", &bytes[start + text.len()..]]
                    .concat()
                    .into();
            }
        }
        let has_id = id.is_some();
        let id = id.and_then(request_id);
        Self {
            json,
            has_bad_id: has_id && id.is_none(),
            id,
            method,
            arguments: arguments.map(Into::into),
            name,
            uri,
        }
    }

    /// The tool, prompt or resource that it is for.
    pub(super) fn target(&self) -> Option<Target<'static>> {
        match self.method.as_str() {
            "tools/call" => parsed(self.name?).map(Target::Tool),
            "prompts/get" => parsed(self.name?).map(Target::Prompt),
            "resources/read" | "resources/subscribe" => parsed(self.uri?).map(Target::Uri),
            _ => None,
        }
    }

    /// Refuses a message that would take too much memory to parse.
    pub(super) fn check_size(&self) -> Result<(), String> {
        if has_few_values(&self.json) {
            return Ok(());
        }
        Err(format!(
            "The message has over {MAX_VALUES} values besides a call's arguments"
        ))
    }
}

/// An array or an object is not parsed, since it could be of any size.
pub(super) fn request_id(id: &RawValue) -> Option<RequestId> {
    (!id.get().starts_with(['[', '{'])).then(|| parsed(id))?
}

fn parsed<T: serde::de::DeserializeOwned>(raw: &RawValue) -> Option<T> {
    serde_json::from_str(raw.get()).ok()
}

/// Each value but the first follows one of these bytes, so their number is an upper bound.
fn has_few_values(json: &[u8]) -> bool {
    json.len() <= MAX_VALUES
        || json.iter().filter(|byte| b",[{".contains(byte)).count() <= MAX_VALUES
}
