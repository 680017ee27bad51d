//! The values of secrets, and the blanking of them from errors and logs.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use crate::sync::lock;

pub(crate) const BLANK: &str = "[secret]";
/// Blanking anything shorter would garble ordinary words and numbers.
const SHORTEST_BLANKED: usize = 4;
/// An error often outlives the secret that it quotes, so this many dropped ones are still blanked.
const REMEMBERED: usize = 64;

static KNOWN: Mutex<Known> = Mutex::new(Known {
    live: BTreeMap::new(),
    dropped: VecDeque::new(),
});

struct Known {
    /// Each value, with the number of secrets that hold it.
    live: BTreeMap<Arc<str>, usize>,
    dropped: VecDeque<Arc<str>>,
}

/// A value that is blanked while this lasts, and for a while after.
pub(crate) struct Held(Arc<str>);

impl Held {
    pub(crate) fn new(value: Arc<str>) -> Self {
        *lock(&KNOWN).live.entry(value.clone()).or_default() += 1;
        Self(value)
    }

    pub(crate) fn value(&self) -> &str {
        &self.0
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let mut known = lock(&KNOWN);
        let Some(holders) = known.live.get_mut(&self.0) else {
            return;
        };
        *holders -= 1;
        if *holders == 0 {
            known.live.remove(&self.0);
            known.dropped.retain(|value| *value != self.0);
            known.dropped.push_front(self.0.clone());
            known.dropped.truncate(REMEMBERED);
        }
    }
}

pub(crate) fn blank_out(text: &str) -> Cow<'_, str> {
    let mut hidden = vec![false; text.len()];
    let known = lock(&KNOWN);
    for secret in known
        .live
        .keys()
        .chain(&known.dropped)
        .map(|secret| secret.trim().as_bytes())
    {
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
