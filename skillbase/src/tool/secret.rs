//! Text that must not be shown, and the blanking of it from errors and logs.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::fmt;
use std::sync::{Arc, Mutex};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer};

use crate::sync::lock;

const BLANK: &str = "[secret]";
/// Blanking anything shorter would garble ordinary words and numbers.
const SHORTEST_BLANKED: usize = 4;
/// An error often outlives the secret that it quotes, so this many dropped ones are still blanked.
const REMEMBERED: usize = 64;

static KNOWN: Mutex<Known> = Mutex::new(Known { live: BTreeMap::new(), dropped: VecDeque::new() });

struct Known {
    /// Each value, with the number of secrets that hold it.
    live: BTreeMap<Arc<str>, usize>,
    dropped: VecDeque<Arc<str>>,
}

/// A key, password or token. `Debug` does not show it, and it is blanked out of errors and skillbase's logs.
///
/// It can be a field of a configuration, but not a tool's parameter or result.
///
/// ```
/// use skillbase::Secret;
///
/// let key = Secret::new("k3y/with+signs");
/// assert_eq!(format!("{key:?}"), "[secret]");
/// assert_eq!(Secret::blank_out("GET /?key=k3y%2Fwith%2Bsigns failed"), "GET /?key=[secret] failed");
/// ```
#[derive(Clone)]
pub struct Secret(Arc<Held>);

struct Held(Arc<str>);

impl Secret {
    /// Takes `value` into keeping.
    pub fn new(value: impl Into<String>) -> Self {
        let value: Arc<str> = value.into().into();
        *lock(&KNOWN).live.entry(value.clone()).or_default() += 1;
        Self(Arc::new(Held(value)))
    }

    /// The value, to send to the service that it is for.
    pub fn expose(&self) -> &str {
        &self.0.0
    }

    /// `text` without the value of any secret of four or more characters, be it plain, percent-encoded or escaped.
    pub fn blank_out(text: &str) -> Cow<'_, str> {
        let mut hidden = vec![false; text.len()];
        let known = lock(&KNOWN);
        for secret in known.live.keys().chain(&known.dropped).map(|secret| secret.trim().as_bytes()) {
            if secret.len() >= SHORTEST_BLANKED {
                for start in 0..text.len() {
                    if let Some(len) = spelling_len(&text.as_bytes()[start..], secret) {
                        hidden[start..start + len].fill(true);
                    }
                }
            }
        }
        if !hidden.contains(&true) {
            return text.into();
        }
        let mut blanked = String::new();
        for (at, character) in text.char_indices() {
            match (hidden[at], at > 0 && hidden[at - 1]) {
                (false, _) => blanked.push(character),
                (true, false) => blanked.push_str(BLANK),
                (true, true) => {}
            }
        }
        blanked.into()
    }
}

/// The length of the start of `text` if that spells `secret`, each byte in any of the ways that URLs and quotes do.
fn spelling_len(text: &[u8], secret: &[u8]) -> Option<usize> {
    if text.starts_with(secret) {
        return Some(secret.len());
    }
    let hex = |digit: u8| char::from(digit).to_digit(16);
    secret.iter().try_fold(0, |at, &byte| match text[at..] {
        [b'%', high, low, ..]
            if hex(high).zip(hex(low)) == Some((u32::from(byte >> 4), u32::from(byte & 15))) =>
        {
            Some(at + 3)
        }
        [b'\\', escaped, ..] if escaped == byte || (escaped, byte) == (b'n', b'\n') => Some(at + 2),
        [plain, ..] if plain == byte || (plain, byte) == (b'+', b' ') => Some(at + 1),
        _ => None,
    })
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut known = lock(&KNOWN);
        let Some(holders) = known.live.get_mut(&self.0) else { return };
        *holders -= 1;
        if *holders == 0 {
            known.live.remove(&self.0);
            known.dropped.retain(|value| *value != self.0);
            known.dropped.push_front(self.0.clone());
            known.dropped.truncate(REMEMBERED);
        }
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(BLANK)
    }
}

impl From<&str> for Secret {
    fn from(value: &str) -> Self {
        Self::new(value)
    }
}

impl From<String> for Secret {
    fn from(value: String) -> Self {
        Self::new(value)
    }
}

impl<'de> Deserialize<'de> for Secret {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer).map(Self::new)
    }
}

impl Secret {
    /// Marks a secret's schema, so that it is recognised inside any type.
    pub(crate) const KEYWORD: &str = "x-secret";

    pub(crate) fn is_in(schema: &serde_json::Value) -> bool {
        match schema {
            serde_json::Value::Object(object) => {
                object.get(Self::KEYWORD).is_some_and(|mark| mark == true) || object.values().any(Self::is_in)
            }
            serde_json::Value::Array(items) => items.iter().any(Self::is_in),
            _ => false,
        }
    }
}

impl JsonSchema for Secret {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "writeOnly": true, Self::KEYWORD: true })
    }
}
