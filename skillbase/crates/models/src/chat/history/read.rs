//! Reads the messages of any API.

use std::borrow::Cow;

use serde_json::Value;
use skillbase::PromptMessage;

use super::media;
use super::write::{ANSWER_REFUSED, SILENCE, UNFINISHED};

/// What an image counts as, whatever its file's size, since providers scale it to about 1,500 tokens. A document or a
/// recording counts as the same, which is the least that it takes. Its size says little, so the provider is left to judge.
const FILE_BYTES: usize = 6000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Author {
    User,
    Model,
    /// The chat answers the model with the results of its calls, or with what is wrong with its final answer.
    Chat,
}

pub(super) fn author(messages: &[Value], index: usize) -> Author {
    let message = &messages[index];
    if !result_places(message).is_empty() {
        return Author::Chat;
    }
    if message["role"] != "user" {
        return Author::Model;
    }
    // Chat Completions has the images of results in a message that follows them.
    let follows_result = index > 0 && messages[index - 1]["role"] == "tool";
    if is_refusal(message) || (follows_result && message["content"].is_array()) {
        Author::Chat
    } else {
        Author::User
    }
}

/// Whether a message asks for a final answer again.
fn is_refusal(message: &Value) -> bool {
    texts(message).any(|text| text.starts_with(ANSWER_REFUSED))
}

/// The place of the user's message that began the exchange in which `index` lies.
pub(super) fn exchange_start(messages: &[Value], index: usize) -> usize {
    (0..messages.len().min(index.saturating_add(1)))
        .rfind(|index| author(messages, *index) == Author::User)
        .unwrap_or(0)
}

/// Whether a reply of the model begins here. Responses has several items for one reply.
pub(super) fn is_reply_start(messages: &[Value], index: usize) -> bool {
    author(messages, index) == Author::Model
        && (index == 0 || author(messages, index - 1) != Author::Model)
}

/// The key under which a message has its list of parts, or its text.
pub(super) fn content_key(message: &Value) -> &'static str {
    if message["parts"].is_array() {
        "parts"
    } else {
        "content"
    }
}

pub(super) fn parts(message: &Value) -> &[Value] {
    message[content_key(message)]
        .as_array()
        .map_or(&[], Vec::as_slice)
}

/// What a message says, without its reasoning.
fn texts(message: &Value) -> impl Iterator<Item = &str> {
    let said = parts(message).iter().filter(|part| part["thought"] != true);
    let all = [&message["content"]]
        .into_iter()
        .chain(said.map(|part| &part["text"]));
    all.filter_map(Value::as_str)
        .filter(|_| message["type"] != "reasoning")
}

/// The JSON pointer to the text of each result in a message.
pub(super) fn result_places(message: &Value) -> Vec<String> {
    // A result with images is a list that has its text first.
    let text_in = |place: String, content: &Value| {
        if content.is_array() {
            place + "/0/text"
        } else {
            place
        }
    };
    if message["role"] == "tool" {
        return vec![text_in("/content".into(), &message["content"])];
    }
    if message["type"] == "function_call_output" || message["type"] == "custom_tool_call_output" {
        return vec![text_in("/output".into(), &message["output"])];
    }
    let place = |(index, part): (usize, &Value)| {
        if part["type"] == "tool_result" {
            return Some(text_in(
                format!("/content/{index}/content"),
                &part["content"],
            ));
        }
        let response = part.get("functionResponse")?;
        let key = if response["response"]["error"].is_null() {
            "output"
        } else {
            "error"
        };
        Some(format!("/parts/{index}/functionResponse/response/{key}"))
    };
    parts(message)
        .iter()
        .enumerate()
        .filter_map(place)
        .collect()
}

/// The text at one of the [`result_places`]. Gemini has data there as JSON.
pub(super) fn result_text<'a>(message: &'a Value, place: &str) -> Cow<'a, str> {
    message.pointer(place).map(plain).unwrap_or_default()
}

fn plain(value: &Value) -> Cow<'_, str> {
    value
        .as_str()
        .map_or_else(|| value.to_string().into(), Cow::from)
}

/// About how many bytes of text would take as many tokens as `value` does.
pub(in crate::chat) fn size(value: &Value) -> usize {
    match (value, media::in_part(value)) {
        (_, Some(_)) => FILE_BYTES,
        (Value::String(text), _) => text.len() + 2,
        (Value::Array(items), _) => items.iter().map(size).sum(),
        (Value::Object(fields), _) => fields
            .iter()
            .map(|(key, value)| key.len() + 2 + size(value))
            .sum(),
        _ => 4,
    }
}

/// Whether a message has a file whose tokens [`size`] cannot tell.
pub(in crate::chat) fn has_document(message: &Value) -> bool {
    parts(message)
        .iter()
        .filter_map(media::in_part)
        .any(|file| !file.is_image())
}

/// What the user and the model said to each other, without calls, results and reasoning.
pub(in crate::chat) fn dialogue(messages: &[Value]) -> Vec<PromptMessage> {
    let said = |(index, message): (usize, &Value)| match author(messages, index) {
        Author::User => {
            let text = Vec::from_iter(texts(message)).join("\n\n");
            let files = parts(message).iter().filter_map(media::in_part);
            (text != SILENCE)
                .then(|| files.fold(PromptMessage::user(text), |to, file| file.add_to(to)))
        }
        Author::Model => {
            let text = String::from_iter(texts(message));
            let text = text
                .strip_suffix(UNFINISHED)
                .map_or(text.as_str(), str::trim_end);
            let is_refused = messages.get(index + 1).is_some_and(is_refusal);
            (!text.is_empty() && !is_refused).then(|| PromptMessage::assistant(text))
        }
        Author::Chat => None,
    };
    messages.iter().enumerate().filter_map(said).collect()
}

/// A message as lines of plain text, with its calls or its results.
pub(super) fn lines(message: &Value, author: Author) -> Vec<String> {
    let speaker = match author {
        Author::User => "user",
        Author::Model => "assistant",
        Author::Chat => {
            let line = |place: String| format!("result: {}", result_text(message, &place));
            return result_places(message).into_iter().map(line).collect();
        }
    };
    let words = texts(message)
        .filter(|text| !text.is_empty())
        .map(|text| format!("{speaker}: {text}"));
    let files = parts(message)
        .iter()
        .filter_map(media::in_part)
        .map(|file| format!("{speaker}: [{}]", file.mime));
    let listed = message["tool_calls"].as_array().into_iter().flatten();
    let calls = [message]
        .into_iter()
        .chain(parts(message))
        .chain(listed)
        .filter_map(|item| {
            let call = item
                .get("function")
                .or(item.get("functionCall"))
                .unwrap_or(item);
            let arguments = ["arguments", "input", "args"]
                .iter()
                .find_map(|key| call.get(key));
            Some(format!(
                "call: {} {}",
                call["name"].as_str()?,
                arguments.map(plain).unwrap_or_default()
            ))
        });
    words.chain(files).chain(calls).collect()
}
