//! What each API's joiner does, and what they share.

use serde_json::{Map, Value};

use crate::chat::Event;

pub(super) type Object = Map<String, Value>;

/// A reply that is being put together. An event that it does not know is skipped.
pub(in crate::chat) trait Join: Send {
    /// Takes the next event, and gives the text and reasoning that it adds.
    fn push(&mut self, event: Value) -> Vec<Event>;

    /// Takes `data: [DONE]`.
    fn hear_done(&mut self) {}

    /// Whether the event has come after which no other does.
    fn is_closed(&self) -> bool;

    /// The whole reply, unless the stream stopped short of it.
    fn finish(self: Box<Self>) -> Option<Value>;
}

/// The event for a piece of text, if there is any.
pub(super) fn shown(kind: fn(String) -> Event, piece: &Value) -> Option<Event> {
    let text = piece.as_str().filter(|text| !text.is_empty())?;
    Some(kind(text.to_owned()))
}

/// Adds a piece to the text under `key`.
pub(super) fn append(object: &mut Object, key: &str, piece: &Value) {
    match (object.get_mut(key), piece.as_str()) {
        (Some(Value::String(text)), Some(piece)) => text.push_str(piece),
        (_, Some(piece)) => _ = object.insert(key.into(), piece.into()),
        (_, None) => {}
    }
}

/// Adds items to the list under `key`.
pub(super) fn extend(object: &mut Object, key: &str, items: &[Value]) {
    match object.get_mut(key) {
        Some(Value::Array(list)) => list.extend_from_slice(items),
        _ => _ = object.insert(key.into(), items.into()),
    }
}

/// The fields of `value` that are not null.
pub(super) fn fields(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let all = value.as_object().into_iter().flatten();
    all.filter(|(_, value)| !value.is_null())
        .map(|(key, value)| (key.as_str(), value))
}

/// Sets each field of `value` that is not null, but for those in `except`.
pub(super) fn overwrite(object: &mut Object, value: &Value, except: &[&str]) {
    let kept = fields(value).filter(|(key, _)| !except.contains(key));
    object.extend(kept.map(|(key, value)| (key.to_owned(), value.clone())));
}

pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
