//! Tells from a provider's error what it would not take, so that a request can be sent again without that.

use serde_json::Value;

use crate::providers::error_words;

/// Few servers have a code for a full context, so these are the words that the known ones use.
const OF_LENGTH: &[&str] = &[
    "context length",
    "context limit",
    "context size",
    "context window",
    "exceeded model token limit",
    "input is too long",
    "input length",
    "input token count",
    "input tokens exceed",
    "max model len",
    "max new tokens",
    "maximum prompt length",
    "model length",
    "prompt exceeds max length",
    "prompt is too long",
    "prompt token count",
    "prompt too long",
    "reduce the length of the messages",
    "request too large",
    "too many tokens",
];
const OF_FORMAT: &[&str] = &[
    "compiled grammar",
    "json schema",
    "output config",
    "output format",
    "response format",
    "response mime type",
    "responsejsonschema",
    "schema is too complex",
    "structured output",
    "structured outputs",
    "text format",
];
const OF_IMAGES: &[&str] = &["image", "images", "multimodal", "vision"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refused {
    Length,
    Thinking,
    Cache,
    Format,
    Images,
    /// The request is at fault, and the error does not say where.
    Unknown,
}

impl Refused {
    /// What the body of an error is about. `text` is read where that is not JSON of a known form.
    pub(super) fn in_error(status: Option<u16>, body: &Value, text: &str) -> Option<Self> {
        match status {
            Some(413) => return Some(Self::Length),
            // A limit on the rate speaks of tokens too.
            Some(429) => return None,
            _ => {}
        }
        let error = body.get("error").unwrap_or(body);
        let details = [
            &error["code"],
            &error["type"],
            &error["param"],
            &error["metadata"]["raw"],
        ];
        let said = details
            .into_iter()
            .filter_map(Value::as_str)
            .chain([error_words(body).unwrap_or(text)]);
        let said = Vec::from_iter(said).join(" ");
        let is_of_request = matches!(status, Some(400 | 404 | 415 | 422));
        match Self::in_words(&said) {
            // A server's own trouble may name a vision model. llama.cpp says with status 500 that it supports no images.
            Some(Self::Images) if !is_of_request && !said.contains("support") => None,
            None if is_of_request => Some(Self::Unknown),
            refused => refused,
        }
    }

    pub(super) fn in_words(text: &str) -> Option<Self> {
        let text = text.to_lowercase();
        let words = text
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty());
        let words = format!(" {} ", Vec::from_iter(words).join(" "));
        let has = |phrases: &[&str]| {
            phrases
                .iter()
                .any(|phrase| words.contains(&format!(" {phrase} ")))
        };
        let kinds = [
            (
                Self::Length,
                has(OF_LENGTH) && !has(&["rate limit", "throttling", "throttlingexception"]),
            ),
            (
                Self::Thinking,
                has(&["thinking"]) && has(&["signature", "bound", "modified"]),
            ),
            (Self::Cache, has(&["cache control"])),
            (Self::Format, has(OF_FORMAT)),
            (Self::Images, has(OF_IMAGES)),
        ];
        kinds
            .into_iter()
            .find_map(|(kind, is_meant)| is_meant.then_some(kind))
    }
}
