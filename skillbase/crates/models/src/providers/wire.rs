//! What each provider's module supplies, and what they share.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillbase::hosting::text::{DONE, excerpt};
use skillbase::schema::SchemaError;
use skillbase::{Abilities, CallError, Reply};

use super::Ending;

/// Longer arguments are neither parsed here nor sent back to the model, whose context could not hold them.
pub(crate) const MAX_KEPT_ARGUMENT_BYTES: usize = 4 << 20;

/// A tool call in a model's reply.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub(crate) id: Option<String>,
    pub(crate) name: String,
    pub(crate) arguments: String,
    /// Whether it is for one of OpenAI's custom tools, whose result has a form of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_custom: bool,
}

impl ToolCall {
    /// Arguments may come as JSON text, as an object, or not at all.
    pub(super) fn new(id: Option<String>, name: &Value, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::String(text) if !text.is_empty() => text.clone(),
            Value::String(_) | Value::Null => "{}".to_owned(),
            object => object.to_string(),
        };
        Self {
            id,
            name: name.as_str().unwrap_or_default().to_owned(),
            arguments,
            is_custom: false,
        }
    }

    pub(crate) fn is_too_large(&self) -> bool {
        self.arguments.len() > MAX_KEPT_ARGUMENT_BYTES
    }
}

#[cfg(feature = "chat")]
impl ToolCall {
    /// The arguments as the model sent them: text, if they were not JSON.
    pub(crate) fn arguments_as_json(&self) -> Value {
        if self.is_too_large() {
            return excerpt(&self.arguments).into();
        }
        skillbase::hosting::json::to_value(&self.arguments)
            .unwrap_or_else(|| self.arguments.as_str().into())
    }
}

/// A model's reply taken apart.
#[derive(Default)]
pub(crate) struct ModelTurn {
    /// The model's own messages, changed only where a server would refuse them: signatures and encrypted reasoning
    /// must go back untouched.
    pub(crate) messages: Vec<Value>,
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) text: String,
    pub(crate) ending: Ending,
    /// The provider's own explanation of why it ended.
    pub(crate) reason: String,
    /// Whether the reply was stopped in its last call, whose arguments may then be valid and still not all there.
    pub(crate) is_last_call_cut: bool,
    /// Whether the model cannot take images inside a result, although its API can.
    pub(super) images_follow: bool,
}

/// The first of `values` that is text and not empty.
pub(super) fn first_words<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    let mut texts = values.into_iter().filter_map(Value::as_str);
    texts
        .find(|text| !text.is_empty())
        .unwrap_or_default()
        .to_owned()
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
        let text = message.to_string();
        // Anthropic refuses an error with no words.
        Self {
            text: if text.trim().is_empty() {
                "The tool failed.".to_owned()
            } else {
                text
            },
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
            text: if text.trim().is_empty() {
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
