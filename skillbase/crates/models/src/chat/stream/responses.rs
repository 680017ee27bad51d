//! OpenAI's Responses. Its closing event holds the whole reply.

use std::collections::BTreeMap;

use serde_json::Value;

use super::join::{Join, Object, items, shown};
use crate::chat::Event;

#[derive(Default)]
pub(super) struct Response {
    /// The finished items are kept by `output_index`, since an item's ID may change from event to event.
    /// Some servers give every item the same one, so an item replaces only one that says the same.
    done: BTreeMap<u64, Vec<Value>>,
    whole: Option<Object>,
}

impl Join for Response {
    fn push(&mut self, event: Value) -> Vec<Event> {
        let kind = event["type"].as_str().unwrap_or_default();
        match kind.strip_prefix("response.").unwrap_or_default() {
            "output_text.delta" => return Vec::from_iter(shown(Event::Text, &event["delta"])),
            "reasoning_text.delta" | "reasoning_summary_text.delta" => {
                return Vec::from_iter(shown(Event::Reasoning, &event["delta"]));
            }
            "output_item.done" => {
                let index = event["output_index"]
                    .as_u64()
                    .unwrap_or(self.done.len() as u64);
                let (item, same_index) = (&event["item"], self.done.entry(index).or_default());
                let keys = ["type", "call_id", "name", "arguments", "content"];
                same_index.pop_if(|last| keys.iter().all(|key| last[key] == item[key]));
                same_index.push(item.clone());
            }
            status @ ("completed" | "incomplete" | "failed") => {
                let mut whole = event["response"].as_object().cloned().unwrap_or_default();
                whole.entry("status").or_insert(status.into());
                // Some servers do not repeat the items.
                if items(&event["response"]["output"]).is_empty() {
                    whole.insert(
                        "output".into(),
                        std::mem::take(&mut self.done)
                            .into_values()
                            .flatten()
                            .collect(),
                    );
                }
                self.whole = Some(whole);
            }
            _ => {}
        }
        Vec::new()
    }

    fn is_closed(&self) -> bool {
        self.whole.is_some()
    }

    fn finish(self: Box<Self>) -> Option<Value> {
        self.whole.map(Value::Object)
    }
}
