//! The pages of large results, in memory.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use tokio::time::Instant;

use super::SessionKey;
use super::store::{KEPT_BYTES_A_CALLER, KEPT_RESULTS_A_CALLER};

const MAX_BYTES: usize = 256 << 20;

/// When it is full, the caller who has most gives up their oldest result.
#[derive(Default)]
pub(super) struct PageTable {
    by_owner: HashMap<String, Owned>,
    bytes: usize,
}

/// One caller's results, oldest first.
#[derive(Default)]
struct Owned {
    results: VecDeque<Kept>,
    bytes: usize,
}

struct Kept {
    key: SessionKey,
    pages: Vec<String>,
    since: Instant,
    lifetime: Duration,
}

impl Kept {
    fn bytes(&self) -> usize {
        self.pages.iter().map(String::len).sum()
    }

    fn has_expired(&self) -> bool {
        self.since.elapsed() >= self.lifetime
    }
}

impl PageTable {
    pub(super) fn keep(&mut self, key: &SessionKey, pages: Vec<String>, lifetime: Duration) {
        let kept = Kept {
            key: key.clone(),
            pages,
            since: Instant::now(),
            lifetime,
        };
        let owned = self.by_owner.entry(key.owner().to_owned()).or_default();
        owned.bytes += kept.bytes();
        self.bytes += kept.bytes();
        owned.results.push_back(kept);
        while owned.bytes > KEPT_BYTES_A_CALLER || owned.results.len() > KEPT_RESULTS_A_CALLER {
            self.bytes -= owned.drop_oldest();
        }
        while self.bytes > MAX_BYTES
            && let Some(fullest) = self.by_owner.values_mut().max_by_key(|owned| owned.bytes)
        {
            self.bytes -= fullest.drop_oldest();
        }
    }

    pub(super) fn page(&self, key: &SessionKey, index: usize) -> Option<String> {
        let mut results = self.by_owner.get(key.owner())?.results.iter();
        let kept = results.rfind(|kept| kept.key == *key && !kept.has_expired())?;
        kept.pages.get(index).cloned()
    }

    pub(super) fn remove_expired(&mut self) {
        self.by_owner.retain(|_, owned| {
            while owned.results.front().is_some_and(Kept::has_expired) {
                self.bytes -= owned.drop_oldest();
            }
            !owned.results.is_empty()
        });
    }
}

impl Owned {
    /// Gives the bytes that are freed.
    fn drop_oldest(&mut self) -> usize {
        let bytes = self.results.pop_front().map_or(0, |kept| kept.bytes());
        self.bytes -= bytes;
        bytes
    }
}
