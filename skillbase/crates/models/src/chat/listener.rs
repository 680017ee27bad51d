//! Passes a reply on as it comes, and counts its cost so far.

use serde_json::Value;
use tokio::sync::mpsc::Sender;

use super::budget::Meter;
use super::usage::estimate;
use super::{Event, Usage};
use crate::providers::Api;

/// The count is right after every event, so a reply that is cancelled or breaks off has been counted.
pub(super) struct Listener<'a> {
    pub(super) events: &'a Sender<Event>,
    meter: &'a Meter,
    request_bytes: usize,
    pub(super) has_heard: bool,
    pub(super) has_heard_text: bool,
    /// What the meter has for this try.
    counted: Usage,
    shown_bytes: usize,
}

impl<'a> Listener<'a> {
    pub(super) fn new(events: &'a Sender<Event>, meter: &'a Meter, request_bytes: usize) -> Self {
        Self {
            events,
            meter,
            request_bytes,
            has_heard: false,
            has_heard_text: false,
            counted: Usage::default(),
            shown_bytes: 0,
        }
    }

    /// Begins the count of another try. What the last one cost stays counted.
    pub(super) fn try_again(&mut self) {
        (self.counted, self.shown_bytes) = (Usage::default(), 0);
    }

    pub(super) async fn tell(&mut self, event: Event) {
        if let Event::Text(text) | Event::Reasoning(text) = &event {
            self.shown_bytes += text.len();
            self.count(self.counted, self.shown_bytes);
        }
        self.has_heard_text |= matches!(event, Event::Text(_));
        self.has_heard |= self.events.send(event).await.is_ok();
    }

    /// Takes the counts that an event of the stream has. Each is a total so far.
    pub(super) fn count_event(&mut self, api: Api, event: &Value) {
        let said = [event, &event["message"], &event["response"]]
            .into_iter()
            .find_map(|holder| Usage::of(api, holder));
        self.count(
            self.counted.combine(said.unwrap_or_default(), u64::max),
            self.shown_bytes,
        );
    }

    /// Takes the counts of the whole reply, or else estimates them from `bytes`.
    pub(super) fn count_reply(&mut self, usage: Option<Usage>, bytes: usize) {
        match usage {
            Some(usage) => self.count(usage, 0),
            None => self.count(self.counted, bytes),
        }
    }

    fn count(&mut self, known: Usage, output_bytes: usize) {
        let input = if known.input_tokens == 0 {
            estimate(self.request_bytes)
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
