//! Joins the pieces of a call's arguments, however a server repeats them.

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Deserializer, Value};

use crate::providers::MAX_KEPT_ARGUMENT_BYTES;

#[derive(Default)]
pub(super) struct Arguments {
    joined: String,
    /// Where the last piece begins.
    last_start: usize,
    /// Whether any piece has failed to begin with the one before it.
    is_incremental: bool,
}

impl Arguments {
    pub(super) fn push(&mut self, piece: &str) {
        if !piece.is_empty() {
            self.is_incremental |= !piece.starts_with(&self.joined[self.last_start..]);
            self.last_start = self.joined.len();
            self.joined.push_str(piece);
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.joined.trim().is_empty()
    }

    /// Whether they say nothing yet. Some servers open a call with `{}`.
    pub(super) fn is_blank(&self) -> bool {
        matches!(self.joined.trim(), "" | "{}")
    }

    /// Whether `piece` is all that has come so far, and perhaps more.
    pub(super) fn is_restated_by(&self, piece: &str) -> bool {
        !self.is_empty() && piece.starts_with(self.last_if_cumulative().unwrap_or(&self.joined))
    }

    pub(super) fn is_complete(&self) -> bool {
        let is_object = |text: &str| text.trim_end().ends_with('}') && is_json(text);
        is_object(&self.joined) || self.last_if_cumulative().is_some_and(is_object)
    }

    /// The pieces in a row, unless that is not JSON and they have one other meaning.
    pub(super) fn finish(self) -> String {
        if is_json(&self.joined) {
            return self.joined;
        }
        let cumulative = self.last_if_cumulative().filter(|last| is_json(last));
        let meant = cumulative
            .or_else(|| repeated(&self.joined))
            .map(str::to_owned);
        meant.unwrap_or(self.joined)
    }

    /// Some servers send all the arguments so far in each piece.
    fn last_if_cumulative(&self) -> Option<&str> {
        (!self.is_incremental).then(|| &self.joined[self.last_start..])
    }
}

fn is_json(text: &str) -> bool {
    serde_json::from_str::<IgnoredAny>(text).is_ok()
}

/// The one object in a text that has it several times, or beside the `{}` that some servers open or close a call with.
fn repeated(text: &str) -> Option<&str> {
    if text.len() > 2 * MAX_KEPT_ARGUMENT_BYTES {
        return None;
    }
    let parse = |json: &str| {
        serde_json::from_str::<Value>(json)
            .ok()
            .filter(Value::is_object)
    };
    let mut only: Option<(&str, Value)> = None;
    for json in Deserializer::from_str(text).into_iter::<&RawValue>() {
        let json = json.ok()?.get();
        let object = parse(json)?;
        match &only {
            _ if json == "{}" => {}
            Some((_, first)) if *first != object => return None,
            Some(_) => {}
            None => only = Some((json, object)),
        }
    }
    Some(only.map_or("{}", |(json, _)| json))
}
