//! Takes the images out of a history, for a model that refuses them. Every later request would fail over them too.

use serde_json::{Value, json};

use super::{ChatError, ChatErrorKind};

const LEFT_OUT: &str = "[An image is left out: this model takes no images, or not this one.]";

pub(super) fn is_about_images(error: &ChatError) -> bool {
    let words = error.to_string().to_lowercase();
    error.kind() == ChatErrorKind::Provider
        && ["image", "multimodal", "vision"]
            .iter()
            .any(|word| words.contains(word))
}

/// Puts a note in the place of each image that a tool gave, and tells whether there was any.
pub(super) fn remove(messages: &mut [Value]) -> bool {
    let is_ours =
        |message: &&mut Value| message["role"] != "assistant" && message["role"] != "model";
    messages
        .iter_mut()
        .filter(is_ours)
        .map(remove_from)
        .fold(false, |any, found| any | found)
}

fn remove_from(part: &mut Value) -> bool {
    *part = match part["type"].as_str() {
        Some("image" | "image_url") => json!({ "type": "text", "text": LEFT_OUT }),
        Some("input_image") => json!({ "type": "input_text", "text": LEFT_OUT }),
        _ if part["inlineData"].is_object() => json!({ "text": LEFT_OUT }),
        // Gemini takes no text among the parts of a response.
        _ if part["functionResponse"]["parts"].is_array() => {
            let mut response = part["functionResponse"].take();
            response
                .as_object_mut()
                .map(|fields| fields.remove("parts"));
            response["response"]["note"] = LEFT_OUT.into();
            json!({ "functionResponse": response })
        }
        _ => {
            let lists = part
                .as_object_mut()
                .into_iter()
                .flatten()
                .filter_map(|(_, value)| value.as_array_mut());
            return lists
                .flatten()
                .map(remove_from)
                .fold(false, |any, found| any | found);
        }
    };
    true
}
