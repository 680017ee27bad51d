//! Sessions kept in the process's memory.

use std::collections::{HashMap, VecDeque};
use std::future::ready;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fmt, io};

use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};
use tokio::time::Instant;

use super::pages::PageTable;
use super::store::{KEPT_NOTICES, LONGEST_LIFETIME};
use super::{
    Caller, FairTable, NoticeStore, PageStore, SessionKey, SessionRecord, SessionStore, StoreFuture,
};
use crate::util::permits::{Permit, Permits};
use crate::util::sync::lock;

/// Past this many, a new ID is refused: forgetting an old one would let it be used again. It is three a second for a week.
const MAX_USED_IDS: usize = 2_000_000;
/// Past this many tasks or counters, a new one is refused: dropping an old one would lose its work or lift its limit.
const MAX_RECORDS: usize = 200_000;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// Sessions in this process's memory. Each agent has one of its own unless it is given a store.
///
/// It holds 10,000 sessions. When it is full, the caller who has most gives up the one that they
/// used least recently. Clones share everything, so agents of one name can stand for replicas in a test.
#[derive(Clone)]
pub struct MemoryStore(Arc<Mutex<Tables>>);

struct Tables {
    sessions: FairTable<SessionRecord>,
    /// Records that are no sessions are kept apart, so that they crowd none out.
    other_records: FairTable<SessionRecord>,
    tasks: FairTable<SessionRecord>,
    counters: FairTable<SessionRecord>,
    locks: HashMap<SessionKey, Weak<AsyncMutex<()>>>,
    used_ids: HashMap<Box<str>, Used>,
    used_id_permits: Permits,
    /// Each agent's notices, with their numbers.
    notices: HashMap<String, VecDeque<(u64, String)>>,
    pages: PageTable,
    last_sweep: Instant,
}

struct Used {
    expiry: Instant,
    _permit: Permit,
}

impl Tables {
    fn is_used(&self, id: &str) -> bool {
        self.used_ids
            .get(id)
            .is_some_and(|used| used.expiry > Instant::now())
    }

    fn table_of(&mut self, key: &SessionKey) -> &mut FairTable<SessionRecord> {
        if key.is_session() {
            &mut self.sessions
        } else if key.is_task() {
            &mut self.tasks
        } else if key.is_counter() {
            &mut self.counters
        } else {
            &mut self.other_records
        }
    }
}

impl MemoryStore {
    /// An empty store.
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(Tables {
            sessions: FairTable::new(|_| false),
            other_records: FairTable::new(|_| false),
            tasks: FairTable::unlimited(),
            counters: FairTable::unlimited(),
            locks: HashMap::new(),
            used_ids: HashMap::new(),
            used_id_permits: Permits::new(MAX_USED_IDS),
            notices: HashMap::new(),
            pages: PageTable::default(),
            last_sweep: Instant::now(),
        })))
    }

    pub(super) fn is_used(&self, id: &str) -> bool {
        self.with_tables(|tables| tables.is_used(id))
    }

    pub(super) fn mark_used(
        &self,
        caller: &Caller,
        id: &str,
        lifetime: Duration,
    ) -> io::Result<bool> {
        self.with_tables(|tables| {
            if tables.is_used(id) {
                return Ok(false);
            }
            let full = || {
                io::Error::other(
                    "it remembers as many used approvals of this caller as it can; use Redis",
                )
            };
            let used = Used {
                expiry: Instant::now() + lifetime.min(LONGEST_LIFETIME),
                _permit: tables
                    .used_id_permits
                    .take(caller.share())
                    .ok_or_else(full)?,
            };
            tables.used_ids.insert(id.into(), used);
            Ok(true)
        })
    }

    fn with_tables<T>(&self, work: impl FnOnce(&mut Tables) -> T) -> T {
        let mut tables = lock(&self.0);
        if tables.last_sweep.elapsed() >= SWEEP_INTERVAL {
            tables.last_sweep = Instant::now();
            tables.sessions.remove_expired();
            tables.other_records.remove_expired();
            tables.tasks.remove_expired();
            tables.counters.remove_expired();
            tables.pages.remove_expired();
            tables.locks.retain(|_, lock| lock.strong_count() > 0);
            let now = Instant::now();
            tables.used_ids.retain(|_, used| used.expiry > now);
        }
        work(&mut tables)
    }
}

impl SessionStore for MemoryStore {
    type Lock = Box<dyn Send>;

    async fn load(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        Ok(self.with_tables(|tables| tables.table_of(key).get(key).cloned()))
    }

    async fn save(&self, key: &SessionKey, mut record: SessionRecord) -> io::Result<bool> {
        record.json.shrink_to_fit();
        self.with_tables(|tables| {
            let table = tables.table_of(key);
            let stored = table.get(key).map_or(0, |stored| stored.revision);
            if stored == 0 && table.len() >= MAX_RECORDS {
                return Err(io::Error::other(
                    "it holds as many tasks or counts of calls as it can; use SQLite or Redis",
                ));
            }
            let is_next = record.revision.checked_sub(1) == Some(stored);
            if is_next {
                table.insert(key.clone(), record);
            }
            Ok(is_next)
        })
    }

    async fn remove(&self, key: &SessionKey) -> io::Result<()> {
        self.with_tables(|tables| tables.table_of(key).remove(key));
        Ok(())
    }

    async fn lock(&self, key: &SessionKey) -> io::Result<Self::Lock> {
        let mutex = self.with_tables(|tables| {
            let known = tables.locks.entry(key.clone()).or_default();
            let mutex = known.upgrade().unwrap_or_default();
            *known = Arc::downgrade(&mutex);
            mutex
        });
        let guard: OwnedMutexGuard<()> = mutex.lock_owned().await;
        Ok(Box::new(guard))
    }

    async fn use_once(&self, id: &str, lifetime: Duration) -> io::Result<bool> {
        self.use_once_for(&Caller::default(), id, lifetime).await
    }

    async fn use_once_for(
        &self,
        caller: &Caller,
        id: &str,
        lifetime: Duration,
    ) -> io::Result<bool> {
        self.mark_used(caller, id, lifetime)
    }

    fn pages(&self) -> Option<&dyn PageStore> {
        Some(self)
    }

    fn notices(&self) -> Option<&dyn NoticeStore> {
        Some(self)
    }
}

impl PageStore for MemoryStore {
    fn keep_pages<'a>(
        &'a self,
        key: &'a SessionKey,
        pages: &'a [String],
        lifetime: Duration,
    ) -> StoreFuture<'a, ()> {
        let pages = pages.to_vec();
        self.with_tables(|tables| tables.pages.keep(key, pages, lifetime));
        Box::pin(ready(Ok(())))
    }

    fn page<'a>(&'a self, key: &'a SessionKey, index: usize) -> StoreFuture<'a, Option<String>> {
        Box::pin(ready(Ok(
            self.with_tables(|tables| tables.pages.page(key, index))
        )))
    }
}

impl NoticeStore for MemoryStore {
    fn add_notice<'a>(&'a self, agent: &'a str, notice: &'a str) -> StoreFuture<'a, ()> {
        self.with_tables(|tables| {
            let kept = tables.notices.entry(agent.to_owned()).or_default();
            let number = kept.back().map_or(1, |(last, _)| last + 1);
            kept.push_back((number, notice.to_owned()));
            if kept.len() > KEPT_NOTICES {
                kept.pop_front();
            }
        });
        Box::pin(ready(Ok(())))
    }

    fn notices_after<'a>(
        &'a self,
        agent: &'a str,
        after: Option<&'a str>,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        Box::pin(async move {
            let after = after.map_or(Ok(0), str::parse).map_err(io::Error::other)?;
            Ok(self.with_tables(|tables| {
                let kept = tables.notices.get(agent).into_iter().flatten();
                let later = kept.filter(|(number, _)| *number > after);
                later
                    .map(|(number, notice)| (number.to_string(), notice.clone()))
                    .collect()
            }))
        })
    }
}

impl Default for MemoryStore {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for MemoryStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MemoryStore").finish_non_exhaustive()
    }
}
