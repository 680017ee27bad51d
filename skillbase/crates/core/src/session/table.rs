//! A table of sessions that is bounded in size and in idle time, and fair between callers.

use std::cmp::Reverse;
use std::collections::HashMap;

use tokio::time::Instant;

use super::SessionKey;
use super::store::MAX_SESSIONS;

/// Methods give back what they remove, so that it can be dropped outside the table's lock.
pub(crate) struct FairTable<V> {
    by_owner: HashMap<String, HashMap<SessionKey, Slot<V>>>,
    len: usize,
    limit: usize,
    /// Counts the uses of the table, to order them where the clock cannot.
    uses: u64,
    /// Whether a value must stay, however idle or full the table is.
    is_in_use: fn(&V) -> bool,
}

struct Slot<V> {
    value: V,
    last_use: u64,
    expiry: Instant,
}

impl<V> FairTable<V> {
    pub(crate) fn new(is_in_use: fn(&V) -> bool) -> Self {
        Self {
            by_owner: HashMap::new(),
            len: 0,
            limit: MAX_SESSIONS,
            uses: 0,
            is_in_use,
        }
    }

    /// A table that drops nothing before it has expired.
    pub(crate) fn unlimited() -> Self {
        Self {
            limit: usize::MAX,
            ..Self::new(|_| false)
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The value, unless it has expired. This counts as a use of it.
    pub(crate) fn get(&mut self, key: &SessionKey) -> Option<&mut V> {
        let slot = self.by_owner.get_mut(key.owner())?.get_mut(key)?;
        let now = Instant::now();
        if slot.expiry <= now && !(self.is_in_use)(&slot.value) {
            return None;
        }
        self.uses += 1;
        slot.last_use = self.uses;
        slot.expiry = now + key.idle_limit();
        Some(&mut slot.value)
    }

    /// Adds a value, and gives the one that it replaced or that made room for it.
    pub(crate) fn insert(&mut self, key: SessionKey, value: V) -> Option<V> {
        let removed = self.remove(&key).or_else(|| self.make_room(key.owner()));
        self.uses += 1;
        self.len += 1;
        let slot = Slot {
            value,
            last_use: self.uses,
            expiry: Instant::now() + key.idle_limit(),
        };
        self.by_owner
            .entry(key.owner().to_owned())
            .or_default()
            .insert(key, slot);
        removed
    }

    pub(crate) fn remove(&mut self, key: &SessionKey) -> Option<V> {
        let owned = self.by_owner.get_mut(key.owner())?;
        let slot = owned.remove(key)?;
        if owned.is_empty() {
            self.by_owner.remove(key.owner());
        }
        self.len -= 1;
        Some(slot.value)
    }

    /// When the table is full, an expired session goes, or else the least recently used one of
    /// whoever has most.
    fn make_room(&mut self, newcomer: &str) -> Option<V> {
        if self.len < self.limit {
            return None;
        }
        let now = Instant::now();
        let candidates = self.by_owner.iter().flat_map(|(owner, owned)| {
            let held = owned.len() + usize::from(owner == newcomer);
            owned.iter().map(move |(key, slot)| (key, slot, held))
        });
        let (key, ..) = candidates
            .filter(|(_, slot, _)| !(self.is_in_use)(&slot.value))
            .max_by_key(|(_, slot, held)| (slot.expiry <= now, *held, Reverse(slot.last_use)))?;
        self.remove(&key.clone())
    }

    pub(crate) fn remove_expired(&mut self) -> Vec<V> {
        let now = Instant::now();
        let expired: Vec<SessionKey> = (self.by_owner.values().flatten())
            .filter(|(_, slot)| slot.expiry <= now && !(self.is_in_use)(&slot.value))
            .map(|(key, _)| key.clone())
            .collect();
        expired.iter().filter_map(|key| self.remove(key)).collect()
    }
}
