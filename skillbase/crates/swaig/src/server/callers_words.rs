//! Tells the templates that an author wrote from those that came with the call, which must stay text.

use std::cell::{Cell, LazyCell};
use std::collections::HashSet;
use std::mem::take;

use serde_json::Value;

use crate::literal::{SIGILS, disarmed};

/// A longer template is not a plain variable.
const MAX_VARIABLE_BYTES: usize = 200;
/// More is not searched, and may hold any word.
const MAX_SEARCHED_BYTES: usize = 32 << 10;

/// Disarms each template in `sent` that may be of the caller's making. `heard` gives all that came from the caller, and
/// `configured` has texts that are known to be the author's.
///
/// A tool may have cut, joined or recased the caller's words. So once they hold a brace, the only templates that are kept
/// are plain variables with a word that the caller did not use.
pub(super) fn keep_as_text(
    sent: &mut Value,
    heard: impl FnOnce() -> Value,
    configured: impl FnOnce() -> Value,
) {
    let configured = LazyCell::new(|| HashSet::<String>::from_iter(texts_of(&configured())));
    let letters =
        LazyCell::new(|| letters_if_braced(texts_of(&heard()), |text| configured.contains(text)));
    let is_foreign = |rest: &str| {
        letters.as_ref().is_some_and(|letters| {
            let was_said =
                |word: String| letters.len() > MAX_SEARCHED_BYTES || letters.contains(&word);
            variable(rest).is_none_or(|variable| words_of(variable).all(was_said))
        })
    };
    let is_changed = Cell::new(false);
    change_texts(sent, &|text| {
        let is_suspect = has_template(text) && letters.is_some() && !configured.contains(text);
        let plain = is_suspect
            .then(|| disarmed(text, is_foreign))
            .filter(|plain| plain != text)?;
        is_changed.set(true);
        Some(plain)
    });
    if is_changed.get() {
        tracing::info!("a template that may hold the caller's words was sent as text");
    }
}

fn has_template(text: &str) -> bool {
    text.match_indices('{')
        .any(|(at, _)| text[..at].ends_with(SIGILS))
}

/// The template that `rest` begins with, if it only reads a variable.
fn variable(rest: &str) -> Option<&str> {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"_.:[]".contains(byte);
    let length = rest
        .bytes()
        .take(MAX_VARIABLE_BYTES)
        .take_while(is_plain)
        .count();
    rest[length..].starts_with('}').then(|| &rest[..length])
}

/// All the words that were heard, run together, if any text could open a template.
fn letters_if_braced(heard: Vec<String>, is_configured: impl Fn(&str) -> bool) -> Option<String> {
    // The brace is looked for first, since knowing what is configured can take a second document.
    let can_open = |text: &String| text.contains('{') && !is_configured(text);
    let said = heard.iter().filter(|text| !is_configured(text));
    heard
        .iter()
        .any(can_open)
        .then(|| said.flat_map(|text| words_of(text)).collect())
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
}

fn texts_of(value: &Value) -> Vec<String> {
    match value {
        // JSON, as in a SIP header, opens no template by its own braces, but a text inside it may.
        Value::String(text) if !has_template(text) && text.contains(['{', '\\']) => {
            serde_json::from_str(text).map_or_else(|_| vec![text.clone()], |inner| texts_of(&inner))
        }
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts_of).collect(),
        Value::Object(entries) => {
            // A caller can choose the keys of a map, but most keys are SignalWire's or the author's.
            let keys = entries.keys().filter(|key| key.contains('{')).cloned();
            keys.chain(entries.values().flat_map(texts_of)).collect()
        }
        _ => Vec::new(),
    }
}

/// Puts what `change` gives in the place of each text and each key.
fn change_texts(value: &mut Value, change: &impl Fn(&str) -> Option<String>) {
    match value {
        Value::String(text) => *text = change(text).unwrap_or_else(|| take(text)),
        Value::Array(items) => items.iter_mut().for_each(|item| change_texts(item, change)),
        Value::Object(entries) => {
            entries
                .values_mut()
                .for_each(|value| change_texts(value, change));
            if entries.keys().any(|key| has_template(key)) {
                *entries = take(entries)
                    .into_iter()
                    .map(|(key, value)| (change(&key).unwrap_or(key), value))
                    .collect();
            }
        }
        _ => {}
    }
}
