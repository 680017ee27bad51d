//! Tells the templates that an author wrote from those that came with the call, which must stay text.

use std::cell::LazyCell;

use serde::de::IgnoredAny;
use serde_json::Value;

use crate::hosts::swaig::literal::{SIGILS, disarmed};

/// A longer template is not a plain variable.
const MAX_VARIABLE_BYTES: usize = 200;
/// More is not searched, and may hold any word.
const MAX_SEARCHED_BYTES: usize = 32 << 10;

/// Disarms each template in `sent` that may be of the caller's making. `heard` gives all that came from the caller.
///
/// A tool may have cut, joined or recased the caller's words. So once they hold a brace, the only templates that are kept
/// are plain variables with a word that the caller did not use.
pub(super) fn keep_as_text(sent: &mut Value, heard: impl FnOnce() -> Value) {
    let letters = LazyCell::new(|| letters_if_braced(&heard()));
    let is_foreign = |rest: &str| {
        letters.as_ref().is_some_and(|letters| {
            let was_said =
                |word: String| letters.len() > MAX_SEARCHED_BYTES || letters.contains(&word);
            variable(rest).is_none_or(|variable| words_of(variable).all(was_said))
        })
    };
    change_texts(sent, &|text| {
        if has_template(text) {
            *text = disarmed(text, is_foreign);
        }
    });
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

/// All the words that were heard, run together, if any text could open a template. JSON, as in a SIP header,
/// cannot by its own braces.
fn letters_if_braced(heard: &Value) -> Option<String> {
    let mut texts = Vec::new();
    collect_texts(heard, &mut texts);
    let can_open = |text: &&str| {
        has_template(text)
            || text.contains('{') && serde_json::from_str::<IgnoredAny>(text).is_err()
    };
    texts
        .iter()
        .any(can_open)
        .then(|| texts.into_iter().flat_map(words_of).collect())
}

fn words_of(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_ascii_lowercase)
}

fn collect_texts<'a>(value: &'a Value, texts: &mut Vec<&'a str>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(items) => items.iter().for_each(|item| collect_texts(item, texts)),
        Value::Object(entries) => {
            // A caller can choose the keys of a map, but most keys are SignalWire's or the author's.
            texts.extend(
                entries
                    .keys()
                    .map(String::as_str)
                    .filter(|key| key.contains('{')),
            );
            entries
                .values()
                .for_each(|value| collect_texts(value, texts));
        }
        _ => {}
    }
}

fn change_texts(value: &mut Value, change: &impl Fn(&mut String)) {
    match value {
        Value::String(text) => change(text),
        Value::Array(items) => items.iter_mut().for_each(|item| change_texts(item, change)),
        Value::Object(entries) => entries
            .values_mut()
            .for_each(|value| change_texts(value, change)),
        _ => {}
    }
}
