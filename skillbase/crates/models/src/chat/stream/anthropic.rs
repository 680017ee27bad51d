//! Anthropic's Messages.

use std::collections::HashMap;

use serde_json::Value;

use super::arguments::Arguments;
use super::join::{Join, Object, append, extend, items, overwrite, shown};
use crate::chat::Event;

#[derive(Default)]
pub(super) struct Message {
    fields: Object,
    usage: Object,
    blocks: Vec<Block>,
    /// The place in `blocks` of the last one with each `index`. Some servers give every block the same.
    places: HashMap<u64, usize>,
    is_stopped: bool,
}

#[derive(Default)]
struct Block {
    fields: Object,
    /// The pieces of its `input`. With none, the input that it opened with stands.
    json: Arguments,
}

impl Block {
    fn new(opening: &Value) -> Self {
        Self {
            fields: opening.as_object().cloned().unwrap_or_default(),
            json: Arguments::default(),
        }
    }

    fn push(&mut self, delta: &Value) -> Option<Event> {
        match delta["type"].as_str()? {
            "text_delta" => {
                append(&mut self.fields, "text", &delta["text"]);
                return shown(Event::Text, &delta["text"]);
            }
            "thinking_delta" => {
                append(&mut self.fields, "thinking", &delta["thinking"]);
                return shown(Event::Reasoning, &delta["thinking"]);
            }
            "input_json_delta" => self.json.push(delta["partial_json"].as_str()?),
            "citations_delta" => {
                extend(&mut self.fields, "citations", &[delta["citation"].clone()])
            }
            "signature_delta" | "compaction_delta" => overwrite(&mut self.fields, delta, &["type"]),
            _ => {}
        }
        None
    }

    fn finish(mut self) -> Object {
        if !self.json.is_empty() {
            let json = self.json.finish();
            // A call of ours keeps its text, so that repair sees what the model wrote.
            let input = if self
                .fields
                .get("type")
                .is_some_and(|kind| kind == "tool_use")
            {
                json.into()
            } else {
                serde_json::from_str::<Object>(&json)
                    .unwrap_or_default()
                    .into()
            };
            self.fields.insert("input".into(), input);
        }
        self.fields
    }
}

impl Join for Message {
    fn push(&mut self, event: Value) -> Vec<Event> {
        let index = event["index"].as_u64().unwrap_or(0);
        match event["type"].as_str().unwrap_or_default() {
            // A proxy that starts the request again starts the message again.
            "message_start" => {
                let message = &event["message"];
                *self = Self::default();
                overwrite(&mut self.fields, message, &[]);
                overwrite(&mut self.usage, &message["usage"], &[]);
                self.blocks
                    .extend(items(&message["content"]).iter().map(Block::new));
                self.places.extend((0..).zip(0..self.blocks.len()));
            }
            "content_block_start" => {
                let opening = &event["content_block"];
                // A call may be announced, and then opened again with its input.
                let is_announcement = |block: &mut Block| {
                    let is_same = ["type", "id", "name"]
                        .iter()
                        .all(|key| block.fields.get(*key) == opening.get(key));
                    let has_no_input = block.json.is_blank()
                        && block
                            .fields
                            .get("input")
                            .and_then(Value::as_object)
                            .is_some_and(Object::is_empty);
                    is_same && opening["id"] != "" && has_no_input
                };
                self.blocks.pop_if(is_announcement);
                self.places.insert(index, self.blocks.len());
                self.blocks.push(Block::new(opening));
                return Vec::from_iter(shown(Event::Text, &opening["text"]));
            }
            "content_block_delta" => {
                let block = self
                    .places
                    .get(&index)
                    .map(|place| &mut self.blocks[*place]);
                return Vec::from_iter(block.and_then(|block| block.push(&event["delta"])));
            }
            "message_delta" => {
                overwrite(&mut self.fields, &event["delta"], &[]);
                overwrite(&mut self.usage, &event["usage"], &[]);
            }
            "message_stop" => self.is_stopped = true,
            _ => {}
        }
        Vec::new()
    }

    fn is_closed(&self) -> bool {
        self.is_stopped
    }

    fn finish(self: Box<Self>) -> Option<Value> {
        let Self {
            mut fields,
            usage,
            blocks,
            is_stopped,
            ..
        } = *self;
        fields.insert(
            "content".into(),
            blocks.into_iter().map(Block::finish).collect(),
        );
        fields.insert("usage".into(), usage.into());
        is_stopped.then(|| fields.into())
    }
}
