//! What each provider's module supplies, and what they share.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::schema::SchemaError;
use crate::text::{DONE, excerpt};
use crate::{Abilities, CallError, Reply};

/// A tool call in a model's reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ToolCall {
    pub(super) id: Option<String>,
    pub(super) name: String,
    pub(super) arguments: String,
}

impl ToolCall {
    /// Arguments may come as JSON text, as an object, or not at all.
    pub(super) fn new(id: &Value, name: &Value, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::String(text) if !text.is_empty() => text.clone(),
            Value::String(_) | Value::Null => "{}".to_owned(),
            object => object.to_string(),
        };
        Self {
            id: id.as_str().map(Into::into),
            name: name.as_str().unwrap_or_default().to_owned(),
            arguments,
        }
    }
}

/// A model's reply taken apart.
pub(super) struct ModelTurn {
    /// The model's own messages, exactly as they came: signatures and encrypted reasoning must go back untouched.
    pub(super) messages: Vec<Value>,
    pub(super) calls: Vec<ToolCall>,
    /// Whether the reply was stopped in its last call, whose arguments may then be valid and still not all there.
    pub(super) is_cut_off: bool,
    pub(super) text: String,
}

/// The result of one call, in terms that every provider has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Answer {
    pub(super) text: String,
    pub(super) is_error: bool,
    /// Whether the text is all JSON data.
    pub(super) is_data: bool,
    /// Each image's MIME type and Base64.
    pub(super) images: Vec<(String, String)>,
}

impl Answer {
    pub(super) fn failure(message: impl ToString) -> Self {
        Self {
            text: message.to_string(),
            is_error: true,
            is_data: false,
            images: Vec::new(),
        }
    }

    pub(super) fn of(outcome: &Result<Reply, CallError>, abilities: Abilities) -> Self {
        let reply = match outcome {
            Ok(reply) => reply,
            Err(error) => return Self::failure(error),
        };
        let text = reply.text_for(&abilities);
        let images = reply
            .media()
            .iter()
            .filter(|media| abilities.shows(media))
            .map(|media| (media.mime().to_owned(), media.base64()));
        let is_data = !text.is_empty() && reply.as_llm_output().is_none() && text == reply.text();
        // Some providers refuse an empty result.
        Self {
            text: if text.is_empty() {
                DONE.to_owned()
            } else {
                text.into_owned()
            },
            is_error: false,
            is_data,
            images: images.collect(),
        }
    }
}

/// The texts of the items whose `type` is `kind`.
pub(super) fn texts<'a>(items: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a str> {
    items
        .as_array()
        .into_iter()
        .flatten()
        .filter(move |item| item["type"] == kind)
        .filter_map(|item| item["text"].as_str())
}

/// Refuses a property of `node` whose name a provider does not allow. `form` says what it does allow.
pub(super) fn check_names(
    node: &Map<String, Value>,
    is_allowed: fn(&str) -> bool,
    form: &str,
) -> Result<(), SchemaError> {
    let mut names = node
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flat_map(Map::keys);
    match names.find(|name| name.is_empty() || name.len() > 64 || !is_allowed(name)) {
        Some(name) => Err(SchemaError::new(
            excerpt(name),
            format!("a parameter's name must be up to 64 {form}; rename it"),
        )),
        None => Ok(()),
    }
}
