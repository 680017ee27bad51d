//! Replaces secrets in text.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use super::known::{self, Occurrence};
use super::{credentials, urls};

pub(crate) const REDACTED: &str = "[secret]";

/// A secret under this many characters can be guessed. If an error redacted a guess only when it
/// was right, the error would confirm it.
const GUESSABLE_BELOW: usize = 16;

fn is_guessable(occurrence: &Occurrence) -> bool {
    occurrence.secret.trim().chars().count() < GUESSABLE_BELOW
}

/// Every known secret and every key in a URL, by where it starts.
fn find_all(text: &str) -> Vec<Occurrence> {
    let mut found = known::find_all(text);
    found.extend(credentials::find_all(text));
    found.extend(urls::find_keys(text));
    found.sort_by_key(|occurrence| occurrence.place.start);
    found
}

/// An author's own document without any known secret. What only looks like a key stays, as in `?key=$MAPS_KEY`.
pub(crate) fn redact_known(text: &str) -> Cow<'_, str> {
    replace(text, &known::find_all(text))
}

/// `text` without any secret.
pub(crate) fn redact(text: &str) -> Cow<'_, str> {
    replace(text, &find_all(text))
}

/// A caller's own words, to send back to them: only what they cannot have guessed is redacted.
pub(crate) fn redact_long(text: &str) -> Cow<'_, str> {
    replace(text, find_all(text).iter().filter(|one| !is_guessable(one)))
}

fn replace<'t, 'o>(text: &'t str, found: impl IntoIterator<Item = &'o Occurrence>) -> Cow<'t, str> {
    let mut redacted = String::new();
    let mut done = 0;
    for Occurrence { place, .. } in found {
        if place.start > done || redacted.is_empty() {
            redacted.push_str(text.get(done..place.start).unwrap_or_default());
            redacted.push_str(REDACTED);
        }
        done = done.max(place.end);
    }
    if redacted.is_empty() {
        return text.into();
    }
    (redacted + text.get(done..).unwrap_or_default()).into()
}

/// Text with the places of its secrets, for when its reader is not yet known. It displays redacted.
#[derive(Clone)]
pub(crate) struct Redactable {
    text: String,
    found: Vec<Occurrence>,
}

impl Redactable {
    pub(crate) fn new(text: String) -> Self {
        let found = find_all(&text);
        Self { text, found }
    }

    /// Looks for the credentials of the running call too.
    pub(crate) fn add_credentials(&mut self) {
        self.found.extend(credentials::find_all(&self.text));
        self.found.sort_by_key(|occurrence| occurrence.place.start);
    }

    /// The text for the sender of `request`: a guessable secret that the request holds stays.
    pub(crate) fn for_sender_of(&self, request: impl FnOnce() -> String) -> Cow<'_, str> {
        let mut sent = HashSet::new();
        if self.found.iter().any(is_guessable) {
            let in_request = find_all(&request()).into_iter().filter(is_guessable);
            sent.extend(in_request.map(|one| one.secret));
        }
        let hidden = self.found.iter().filter(|one| !sent.contains(&one.secret));
        replace(&self.text, hidden)
    }
}

impl fmt::Display for Redactable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&replace(&self.text, &self.found))
    }
}
