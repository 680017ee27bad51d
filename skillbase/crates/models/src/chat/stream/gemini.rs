//! Gemini's `streamGenerateContent`. Each event is a small whole response, and none closes the stream.

use serde_json::{Value, json};

use super::join::{Join, Object, append, items, overwrite, shown};
use crate::chat::Event;

#[derive(Default)]
pub(super) struct Candidate {
    response: Object,
    fields: Object,
    parts: Vec<Object>,
}

/// A part with anything more, such as a signature, must go back as it came.
fn is_plain_text(part: &Object) -> bool {
    part.contains_key("text") && part.keys().all(|key| key == "text" || key == "thought")
}

impl Candidate {
    fn push_part(&mut self, value: &Value) -> Option<Event> {
        let part = value.as_object()?;
        match self.parts.last_mut() {
            Some(last)
                if is_plain_text(last)
                    && is_plain_text(part)
                    && last.get("thought") == part.get("thought") =>
            {
                append(last, "text", &value["text"]);
            }
            _ => self.parts.push(part.clone()),
        }
        let kind = if value["thought"] == true {
            Event::Reasoning
        } else {
            Event::Text
        };
        shown(kind, &value["text"])
    }
}

impl Join for Candidate {
    fn push(&mut self, event: Value) -> Vec<Event> {
        let candidate = &event["candidates"][0];
        overwrite(&mut self.response, &event, &["candidates"]);
        overwrite(&mut self.fields, candidate, &["content"]);
        let parts = items(&candidate["content"]["parts"]).iter();
        parts.filter_map(|part| self.push_part(part)).collect()
    }

    fn is_closed(&self) -> bool {
        false
    }

    fn finish(mut self: Box<Self>) -> Option<Value> {
        let feedback = self.response.get("promptFeedback");
        let is_blocked = feedback.is_some_and(|feedback| feedback["blockReason"].is_string());
        let is_whole = is_blocked || self.fields.contains_key("finishReason");
        self.fields.insert(
            "content".into(),
            json!({ "role": "model", "parts": self.parts }),
        );
        self.response
            .insert("candidates".into(), json!([self.fields]));
        is_whole.then(|| self.response.into())
    }
}
