//! OpenAI's Chat Completions, and the many servers that imitate it loosely.

use serde_json::Value;

use super::calls::Calls;
use super::join::{Join, Object, append, extend, fields, items, shown};
use crate::chat::Event;

#[derive(Default)]
pub(super) struct Completion {
    message: Object,
    details: Vec<Object>,
    calls: Calls,
    /// How the choice ended: its `finish_reason`, and any `error`.
    choice: Object,
    /// The whole completion's `id`, `model` and `usage`.
    fields: Object,
    has_begun: bool,
    is_done: bool,
}

impl Completion {
    fn push_delta(&mut self, delta: &Value) -> Vec<Event> {
        let reasoning = [&delta["reasoning_content"], &delta["reasoning"]];
        let mut pieces = Vec::from_iter(
            reasoning
                .into_iter()
                .find_map(|piece| shown(Event::Reasoning, piece)),
        );
        for (key, value) in fields(delta) {
            match (key, value) {
                // These fields describe the chunk, and are refused in a message.
                ("role" | "index" | "channel", _) => {}
                ("tool_calls", _) => items(value).iter().for_each(|piece| self.calls.push(piece)),
                ("reasoning_details", _) => items(value)
                    .iter()
                    .for_each(|piece| self.push_detail(piece)),
                ("content", _) => {
                    // Mistral's reasoning models send a list of parts.
                    for text in items(value).iter().map(|part| &part["text"]).chain([value]) {
                        append(&mut self.message, key, text);
                        pieces.extend(shown(Event::Text, text));
                    }
                }
                (_, Value::String(_)) if key == "refusal" || key.starts_with("reasoning") => {
                    append(&mut self.message, key, value);
                }
                (_, Value::Array(more)) => extend(&mut self.message, key, more),
                _ => _ = self.message.insert(key.into(), value.clone()),
            }
        }
        pieces
    }

    /// OpenRouter sends a block of reasoning in pieces, and its signature holds only for the whole.
    fn push_detail(&mut self, piece: &Value) {
        let is_continued = |last: &&mut Object| {
            piece["type"] == "reasoning.text"
                && ["type", "index"]
                    .iter()
                    .all(|key| last.get(*key) == piece.get(key))
        };
        match self.details.last_mut().filter(is_continued) {
            Some(last) => {
                append(last, "text", &piece["text"]);
                append(last, "signature", &piece["signature"]);
            }
            None => self.details.extend(piece.as_object().cloned()),
        }
    }
}

impl Join for Completion {
    fn push(&mut self, event: Value) -> Vec<Event> {
        let known = fields(&event)
            .filter(|(key, value)| ["id", "model", "usage"].contains(key) && *value != "");
        self.fields
            .extend(known.map(|(key, value)| (key.to_owned(), value.clone())));
        // A choice's `index` is not read, since one server counts its chunks there.
        let Some(choice) = items(&event["choices"]).first() else {
            return Vec::new();
        };
        self.has_begun = true;
        let ending = fields(choice)
            .filter(|(key, value)| ["finish_reason", "error"].contains(key) && *value != "");
        self.choice
            .extend(ending.map(|(key, value)| (key.to_owned(), value.clone())));
        self.push_delta(&choice["delta"])
    }

    fn hear_done(&mut self) {
        self.is_done = true;
    }

    fn is_closed(&self) -> bool {
        self.is_done
    }

    /// Some servers send no `[DONE]`, and some no reason. Either one shows that the reply is whole.
    fn finish(mut self: Box<Self>) -> Option<Value> {
        if !self.has_begun || (!self.is_done && self.choice.is_empty()) {
            return None;
        }
        self.message.insert("role".into(), "assistant".into());
        self.message.entry("content").or_insert(Value::Null);
        self.message
            .insert("tool_calls".into(), self.calls.finish());
        if !self.details.is_empty() {
            self.message
                .insert("reasoning_details".into(), self.details.into());
        }
        self.choice.insert("message".into(), self.message.into());
        self.fields
            .insert("choices".into(), vec![self.choice].into());
        Some(self.fields.into())
    }
}
