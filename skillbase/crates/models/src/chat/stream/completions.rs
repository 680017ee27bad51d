//! OpenAI's Chat Completions, and the many servers that imitate it loosely.

use std::collections::HashMap;

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::join::{Join, Object, append, extend, fields, items, overwrite, shown};
use crate::chat::Event;

#[derive(Default)]
pub(super) struct Completion {
    message: Object,
    details: Vec<Object>,
    calls: Vec<Call>,
    /// The place in `calls` of the last call with each `index`.
    places: HashMap<u64, usize>,
    /// How the choice ended: its `finish_reason`, and any `error`.
    choice: Object,
    usage: Value,
    has_begun: bool,
    is_done: bool,
}

#[derive(Default)]
struct Call {
    id: String,
    name: String,
    arguments: String,
    /// The call's other fields, such as `extra_content`, which has Gemini's signature.
    others: Object,
}

impl Call {
    /// Whether a piece with this call's `index` begins another: some servers give every call the same one, or none.
    fn is_ended_by(&self, id: &str, name: &str, arguments: &str) -> bool {
        if !id.is_empty() && !self.id.is_empty() {
            // One server makes up a new id for each piece.
            return id != self.id && !name.is_empty();
        }
        !name.is_empty()
            && arguments.starts_with('{')
            && serde_json::from_str::<IgnoredAny>(&self.arguments).is_ok()
    }

    /// Whether a piece that has no id of its own only says the whole call again.
    fn is_repeated_by(&self, id: &str, name: &str, arguments: &str) -> bool {
        id.is_empty() && !self.id.is_empty() && name == self.name && arguments == self.arguments
    }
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
                ("tool_calls", _) => items(value).iter().for_each(|piece| self.push_call(piece)),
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

    fn push_call(&mut self, piece: &Value) {
        let id = piece["id"].as_str().unwrap_or_default();
        let name = piece["function"]["name"].as_str().unwrap_or_default();
        let arguments = match &piece["function"]["arguments"] {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            object => object.to_string(),
        };
        let index = piece["index"].as_u64();
        let last = match index {
            Some(index) => self.places.get(&index).copied(),
            None => self.calls.len().checked_sub(1),
        };
        let place = match last {
            Some(place) if self.calls[place].is_repeated_by(id, name, &arguments) => return,
            Some(place) if !self.calls[place].is_ended_by(id, name, &arguments) => place,
            _ => {
                self.calls.push(Call::default());
                self.calls.len() - 1
            }
        };
        self.places.extend(index.map(|index| (index, place)));

        // A later piece may repeat the id and the name, or have them empty.
        let call = &mut self.calls[place];
        if call.id.is_empty() {
            call.id = id.to_owned();
        }
        if call.name.is_empty() {
            call.name = name.to_owned();
        }
        call.arguments.push_str(&arguments);
        overwrite(
            &mut call.others,
            piece,
            &["index", "id", "type", "function"],
        );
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
        if event["usage"].is_object() {
            self.usage = event["usage"].clone();
        }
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
        let whole = |Call {
                         id,
                         name,
                         arguments,
                         mut others,
                     }: Call| {
            others.insert("id".into(), id.into());
            others.insert(
                "function".into(),
                json!({ "name": name, "arguments": arguments }),
            );
            others
        };
        self.message.insert("role".into(), "assistant".into());
        self.message.entry("content").or_insert(Value::Null);
        self.message.insert(
            "tool_calls".into(),
            self.calls.into_iter().map(whole).collect(),
        );
        if !self.details.is_empty() {
            self.message
                .insert("reasoning_details".into(), self.details.into());
        }
        self.choice.insert("message".into(), self.message.into());
        Some(json!({ "choices": [self.choice], "usage": self.usage }))
    }
}
