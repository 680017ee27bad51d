//! Passes a reply on as it comes, and counts its cost so far.

use serde_json::Value;
use tokio::sync::mpsc::Sender;

use super::budget::Meter;
use super::history::read::size;
use super::usage::estimate;
use super::{ChatError, Event, Usage};
use crate::providers::Api;

/// The count is right after every event, so a reply that is cancelled or breaks off has been counted.
pub(super) struct Listener<'a> {
    pub(super) events: &'a Sender<Event>,
    meter: &'a Meter,
    request_tokens: u64,
    pub(super) has_heard: bool,
    pub(super) has_heard_text: bool,
    /// What the meter has for this try.
    counted: Usage,
    output_bytes: usize,
    has_begun: bool,
}

impl<'a> Listener<'a> {
    pub(super) fn new(events: &'a Sender<Event>, meter: &'a Meter, request_tokens: u64) -> Self {
        Self {
            events,
            meter,
            request_tokens,
            has_heard: false,
            has_heard_text: false,
            counted: Usage::default(),
            output_bytes: 0,
            has_begun: false,
        }
    }

    /// Counts a request that is about to be sent, unless it would pass a budget. Counting it now keeps the chats that run
    /// side by side from all spending the same tokens. What an earlier try cost stays counted.
    pub(super) fn begin_try(&mut self) -> Result<(), ChatError> {
        (self.counted, self.output_bytes, self.has_begun) = (Usage::default(), 0, false);
        self.meter.check(self.request_tokens, 0)?;
        self.count(Usage::default(), 0);
        Ok(())
    }

    /// A request that failed before any of its reply had come costs nothing.
    pub(super) fn fail_try(&mut self) {
        if !self.has_begun {
            self.count_refusal();
        }
    }

    /// Takes back what was estimated for the request, if nothing came of it.
    pub(super) fn count_refusal(&mut self) {
        if self.output_bytes == 0 {
            self.meter
                .correct(std::mem::take(&mut self.counted), Usage::default());
        }
    }

    pub(super) async fn tell(&mut self, event: Event) {
        if let Event::Text(text) | Event::Reasoning(text) = &event {
            self.output_bytes += text.len();
            self.count(self.counted, self.output_bytes);
        }
        self.has_heard_text |= matches!(event, Event::Text(_));
        self.has_heard |= self.events.send(event).await.is_ok();
    }

    /// Takes the counts that an event of the stream has. Each is a total so far.
    pub(super) fn count_event(&mut self, api: Api, event: &Value) {
        self.has_begun = true;
        self.output_bytes += argument_bytes(event);
        let said = [event, &event["message"], &event["response"]]
            .into_iter()
            .find_map(|holder| Usage::of(api, holder));
        self.count(
            self.counted.combine(said.unwrap_or_default(), u64::max),
            self.output_bytes,
        );
    }

    /// Takes the counts of the whole reply, or else estimates them from `bytes`.
    pub(super) fn count_reply(&mut self, usage: Option<Usage>, bytes: usize) {
        match usage {
            Some(usage) => self.count(usage, if usage.output_tokens == 0 { bytes } else { 0 }),
            None => self.count(self.counted, bytes),
        }
    }

    fn count(&mut self, known: Usage, output_bytes: usize) {
        let input = if known.input_tokens == 0 {
            self.request_tokens
        } else {
            0
        };
        let output = estimate(output_bytes).saturating_sub(known.output_tokens);
        let now = Usage {
            estimated_tokens: input + output,
            ..known
        };
        self.meter.correct(self.counted, now);
        self.counted = now;
    }
}

/// The size of the pieces of calls in an event of any API.
fn argument_bytes(event: &Value) -> usize {
    let list = |value: &'_ Value, place: &str| -> usize {
        value
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|item| item.pointer(place))
            .map(size)
            .sum()
    };
    let of_responses = event
        .get("delta")
        .filter(|_| event["type"] == "response.function_call_arguments.delta");
    let piece = of_responses
        .or(event["delta"].get("partial_json"))
        .map_or(0, size);
    piece
        + list(
            &event["choices"][0]["delta"]["tool_calls"],
            "/function/arguments",
        )
        + list(&event["candidates"][0]["content"]["parts"], "/functionCall")
}
