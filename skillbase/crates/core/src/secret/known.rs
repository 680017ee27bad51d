//! The values of all the secrets in the process, and the search for them.
//!
//! Making or dropping a secret takes a lock. Searching does not: it reads a snapshot.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};

use aho_corasick::AhoCorasick;
use arc_swap::ArcSwap;
use memchr::memmem::find_iter;

use crate::util::sync::lock;

/// Redacting anything shorter would garble ordinary words and numbers.
const MIN_BYTES: usize = 4;
/// An error often outlives the secret that it quotes, so this many dropped ones are still found.
const REMEMBERED: usize = 64;

static KNOWN: Mutex<Known> = Mutex::new(Known {
    live: BTreeMap::new(),
    dropped: VecDeque::new(),
});
static BATCHES: LazyLock<ArcSwap<Vec<Arc<Batch>>>> = LazyLock::new(ArcSwap::default);

struct Known {
    /// Each value, with the number of secrets that hold it.
    live: BTreeMap<Arc<str>, usize>,
    dropped: VecDeque<Arc<str>>,
}

/// A value that is redacted while this lasts, and for a while after.
pub(super) struct Registration(Arc<str>);

impl Registration {
    pub(super) fn new(value: &str) -> Self {
        let mut known = lock(&KNOWN);
        let value = match known.live.get_key_value(value) {
            Some((live, _)) => live.clone(),
            None => {
                let remembered = known.dropped.iter().position(|old| **old == *value);
                let remembered = remembered.and_then(|index| known.dropped.remove(index));
                remembered.unwrap_or_else(|| publish(value.into()))
            }
        };
        *known.live.entry(value.clone()).or_default() += 1;
        Self(value)
    }

    pub(super) fn value(&self) -> &str {
        &self.0
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut known = lock(&KNOWN);
        let Some(holders) = known.live.get_mut(&self.0) else {
            return;
        };
        *holders -= 1;
        if *holders == 0 {
            known.live.remove(&self.0);
            known.dropped.push_front(self.0.clone());
            known.dropped.truncate(REMEMBERED);
        }
    }
}

/// Adds a value to the snapshot.
///
/// A searcher cannot be extended, and each tenant may bring a secret. So batches merge like the
/// digits of a binary counter: there are few of them, and a large one is seldom built again.
fn publish(value: Arc<str>) -> Arc<str> {
    if value.trim().len() < MIN_BYTES {
        return value;
    }
    let mut batches = Vec::clone(&BATCHES.load());
    let mut values = vec![Arc::downgrade(&value)];
    while let Some(smaller) = batches.pop_if(|last| last.values.len() <= values.len()) {
        let alive = smaller.values.iter().filter(|old| old.strong_count() > 0);
        values.extend(alive.cloned());
    }
    let searcher = OnceLock::new();
    batches.push(Arc::new(Batch { values, searcher }));
    BATCHES.store(Arc::new(batches));
    value
}

struct Batch {
    values: Vec<Weak<str>>,
    /// Built on first use. It is `None` only past the library's limit of 2 GiB of patterns.
    searcher: OnceLock<Option<AhoCorasick>>,
}

/// How many patterns each value has.
const SPELLINGS: usize = 3;

/// A value as it is, as it reads once it is encoded and decoded, and as it reads if only decoded.
fn spellings(value: &str) -> [Vec<u8>; SPELLINGS] {
    let plain = value.trim().as_bytes();
    let spaced = plain.iter().copied().map(plus_as_space).collect();
    let decoded = Decoded::new(plain).bytes;
    let decoded = if decoded.len() < MIN_BYTES {
        plain.to_vec()
    } else {
        decoded
    };
    [plain.to_vec(), spaced, decoded]
}

/// Text without the escapes of URLs and of quoted strings.
struct Decoded {
    bytes: Vec<u8>,
    /// Where each byte began in the original, and then the original's length.
    offsets: Vec<usize>,
}

impl Decoded {
    fn new(text: &[u8]) -> Self {
        let hex = |digit: u8| char::from(digit).to_digit(16);
        let (mut bytes, mut offsets, mut at) = (Vec::new(), Vec::new(), 0);
        while at < text.len() {
            let (byte, len) = match text[at..] {
                [b'%', high, low, ..] => match hex(high).zip(hex(low)) {
                    Some((high, low)) => ((high * 16 + low) as u8, 3),
                    None => (b'%', 1),
                },
                [b'\\', b'n', ..] => (b'\n', 2),
                [b'\\', escaped, ..] => (escaped, 2),
                _ => (text[at], 1),
            };
            bytes.push(plus_as_space(byte));
            offsets.push(at);
            at += len;
        }
        offsets.push(at);
        Self { bytes, offsets }
    }
}

fn plus_as_space(byte: u8) -> u8 {
    if byte == b'+' { b' ' } else { byte }
}

/// Where a secret stands in a text.
#[derive(Clone)]
pub(super) struct Occurrence {
    pub(super) place: Range<usize>,
    pub(super) secret: Arc<str>,
}

/// Every secret in `text`, be it plain, percent-encoded or escaped, by where it starts.
pub(super) fn find_all(text: &str) -> Vec<Occurrence> {
    let batches = BATCHES.load_full();
    let has_escapes = !batches.is_empty() && text.contains(['%', '\\', '+']);
    let decoded = has_escapes.then(|| Decoded::new(text.as_bytes()));
    let mut found = Vec::new();
    for batch in batches.iter() {
        batch.find(text.as_bytes(), |at| at, &mut found);
        if let Some(decoded) = &decoded {
            batch.find(&decoded.bytes, |at| decoded.offsets[at], &mut found);
        }
    }
    found.sort_by_key(|occurrence| occurrence.place.start);
    found
}

/// As [`find_all`], for one value that is not registered. It lasts too briefly to be worth a searcher.
pub(super) fn find_one(value: &str, text: &str) -> Vec<Occurrence> {
    if value.trim().len() < MIN_BYTES {
        return Vec::new();
    }
    let decoded = Decoded::new(text.as_bytes());
    let mut places = Vec::new();
    for spelling in spellings(value) {
        let (plain, length) = (find_iter(text.as_bytes(), &spelling), spelling.len());
        places.extend(plain.map(|at| at..at + length));
        places.extend(
            find_iter(&decoded.bytes, &spelling)
                .map(|at| decoded.offsets[at]..decoded.offsets[at + length]),
        );
    }
    let secret: Arc<str> = value.into();
    places
        .into_iter()
        .map(|place| Occurrence {
            place,
            secret: secret.clone(),
        })
        .collect()
}

impl Batch {
    fn find(&self, text: &[u8], offset: impl Fn(usize) -> usize, found: &mut Vec<Occurrence>) {
        // A forgotten value keeps its place, and a match for it is ignored.
        let patterns =
            |value: &Weak<str>| spellings(value.upgrade().as_deref().unwrap_or("\0\0\0\0"));
        let build = || AhoCorasick::new(self.values.iter().flat_map(patterns)).ok();
        let Some(searcher) = self.searcher.get_or_init(build) else {
            return;
        };
        for hit in searcher.find_overlapping_iter(text) {
            let Some(secret) = self.values[hit.pattern().as_usize() / SPELLINGS].upgrade() else {
                continue;
            };
            let place = offset(hit.start())..offset(hit.end());
            match found.last_mut() {
                Some(last)
                    if Arc::ptr_eq(&last.secret, &secret) && last.place.contains(&place.start) =>
                {
                    last.place.end = last.place.end.max(place.end);
                }
                _ => found.push(Occurrence { place, secret }),
            }
        }
    }
}
