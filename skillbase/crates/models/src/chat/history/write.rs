//! Writes the messages that do not come from a reply, in each API's form.

use serde_json::{Value, json};
use skillbase::PromptMessage;
use skillbase::hosting::text::cut;

use super::{media, read};
use crate::chat::{ChatError, ChatErrorKind};
use crate::providers::Api;

/// What stands for the rest of a reply that never came. Many servers refuse two turns of the user in a row.
pub(in crate::chat) const UNFINISHED: &str = "[This reply was not finished.]";
/// What comes before a message of the model that follows none of the user. Many servers want them to take turns.
pub(in crate::chat) const SILENCE: &str = "[The user says nothing.]";
/// How the message begins that asks for a final answer again.
pub(in crate::chat) const ANSWER_REFUSED: &str = "[Your final answer was not taken.]";
/// No provider takes a request with more.
const MAX_MEDIA_BYTES: usize = 64 << 20;

pub(in crate::chat) fn user_text(api: Api, text: &str) -> Value {
    match api {
        Api::Gemini => json!({ "role": "user", "parts": [{ "text": text }] }),
        _ => json!({ "role": "user", "content": text }),
    }
}

pub(in crate::chat) fn model_text(api: Api, text: &str) -> Value {
    match api {
        Api::Gemini => json!({ "role": "model", "parts": [{ "text": text }] }),
        _ => json!({ "role": "assistant", "content": text }),
    }
}

pub(super) fn text_part(api: Api, text: &str) -> Value {
    match api {
        Api::Gemini => json!({ "text": text }),
        Api::OpenaiResponses => json!({ "type": "input_text", "text": text }),
        Api::OpenaiChat | Api::Anthropic => json!({ "type": "text", "text": text }),
    }
}

/// One message in the API's form for all of `said`, which have one author.
pub(in crate::chat) fn message(api: Api, said: &[PromptMessage]) -> Result<Value, ChatError> {
    let texts = said
        .iter()
        .map(PromptMessage::text)
        .filter(|text| !text.trim().is_empty());
    let text = Vec::from_iter(texts).join("\n\n");
    let files = Vec::from_iter(said.iter().flat_map(PromptMessage::media));
    let is_users = said.iter().all(|one| one.role() == "user");
    let bytes: usize = files.iter().map(|file| file.bytes().len()).sum();
    match files[..] {
        [] if text.is_empty() => Err(ChatError::setup(
            "a message is empty; give it text or a file",
        )),
        [] if is_users => Ok(user_text(api, &text)),
        [] => Ok(model_text(api, &text)),
        _ if !is_users => Err(ChatError::setup(
            "a message of the model cannot have files; put them in one of the user's",
        )),
        _ if bytes > MAX_MEDIA_BYTES => Err(ChatError::new(
            ChatErrorKind::TooLarge,
            format!("the message's files have {bytes} bytes, and the limit is {MAX_MEDIA_BYTES}"),
        )),
        _ => {
            let words = (!text.is_empty()).then(|| Ok(text_part(api, &text)));
            let parts = words
                .into_iter()
                .chain(files.iter().map(|file| media::to_part(api, file)));
            let key = if api == Api::Gemini {
                "parts"
            } else {
                "content"
            };
            Ok(json!({ "role": "user", key: parts.collect::<Result<Value, _>>()? }))
        }
    }
}

/// Puts a note before what a user's message says.
pub(super) fn prepend(api: Api, message: &mut Value, note: &str) {
    let key = read::content_key(message);
    match message.get_mut(key) {
        Some(Value::Array(parts)) => parts.insert(0, text_part(api, note)),
        Some(Value::String(text)) => *text = format!("{note}\n\n{text}"),
        _ => {}
    }
}

/// Cuts each long text in a user's message to about `bytes`.
pub(super) fn cut_texts(message: &mut Value, bytes: usize) {
    let texts = match message.get_mut(read::content_key(message)) {
        Some(Value::Array(parts)) => parts
            .iter_mut()
            .filter_map(|part| part.get_mut("text"))
            .collect(),
        content => Vec::from_iter(content),
    };
    for text in texts {
        if let Some(whole) = text.as_str().filter(|whole| whole.len() > bytes) {
            let chars = whole
                .char_indices()
                .take_while(|(at, _)| *at < bytes)
                .count();
            *text = format!(
                "{}\n[The rest of this message is left out, to fit your context.]",
                cut(whole, chars)
            )
            .into();
        }
    }
}
