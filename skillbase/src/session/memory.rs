//! Sessions kept in the process's memory.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;
use std::{fmt, io};

use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};
use tokio::time::Instant;

use super::pages::PageTable;
use super::store::KEPT_NOTICES;
use super::{FairTable, SessionKey, SessionRecord, SessionStore};
use crate::sync::lock;

/// Past this many, a new ID is refused: forgetting an old one would let it be used again.
const MAX_USED_IDS: usize = 250_000;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// Sessions in this process's memory. Each agent has one of its own unless it is given a store.
///
/// It holds 10,000 sessions. When it is full, the caller who has most gives up the one that they
/// used least recently. Clones share everything, so agents of one name can stand for replicas in a test.
#[derive(Clone)]
pub struct MemoryStore(Arc<Mutex<Tables>>);

struct Tables {
    sessions: FairTable<SessionRecord>,
    /// These are kept apart, so that they crowd out no session.
    other_records: FairTable<SessionRecord>,
    locks: HashMap<SessionKey, Weak<AsyncMutex<()>>>,
    /// When each ID was used, and for how long that counts.
    used_ids: HashMap<String, (Instant, Duration)>,
    /// By agent, each with its number.
    notices: HashMap<String, VecDeque<(u64, String)>>,
    pages: PageTable,
    last_sweep: Instant,
}

impl Tables {
    fn table_of(&mut self, key: &SessionKey) -> &mut FairTable<SessionRecord> {
        if key.is_session {
            &mut self.sessions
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
            locks: HashMap::new(),
            used_ids: HashMap::new(),
            notices: HashMap::new(),
            pages: PageTable::default(),
            last_sweep: Instant::now(),
        })))
    }

    fn with_tables<T>(&self, work: impl FnOnce(&mut Tables) -> T) -> T {
        let mut tables = lock(&self.0);
        if tables.last_sweep.elapsed() >= SWEEP_INTERVAL {
            tables.last_sweep = Instant::now();
            tables.sessions.remove_expired();
            tables.other_records.remove_expired();
            tables.pages.remove_expired();
            tables.locks.retain(|_, lock| lock.strong_count() > 0);
            tables
                .used_ids
                .retain(|_, (used, lifetime)| used.elapsed() < *lifetime);
        }
        work(&mut tables)
    }
}

impl SessionStore for MemoryStore {
    type Lock = Box<dyn Send>;

    async fn load(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        Ok(self.with_tables(|tables| tables.table_of(key).get(key).cloned()))
    }

    async fn save(&self, key: &SessionKey, record: SessionRecord) -> io::Result<bool> {
        Ok(self.with_tables(|tables| {
            let stored = tables
                .table_of(key)
                .get(key)
                .map_or(0, |stored| stored.revision);
            let is_next = record.revision.checked_sub(1) == Some(stored);
            if is_next {
                tables.table_of(key).insert(key.clone(), record);
            }
            is_next
        }))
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
        self.with_tables(|tables| {
            let earlier = tables.used_ids.get(id);
            if earlier.is_some_and(|(used, lifetime)| used.elapsed() < *lifetime) {
                return Ok(false);
            }
            if tables.used_ids.len() >= MAX_USED_IDS {
                return Err(io::Error::other(format!(
                    "{MAX_USED_IDS} used approvals and answers are remembered already"
                )));
            }
            tables
                .used_ids
                .insert(id.to_owned(), (Instant::now(), lifetime));
            Ok(true)
        })
    }

    async fn keep_pages(
        &self,
        key: &SessionKey,
        pages: &[String],
        lifetime: Duration,
    ) -> io::Result<()> {
        let pages = pages.to_vec();
        self.with_tables(|tables| tables.pages.keep(key, pages, lifetime));
        Ok(())
    }

    async fn page(&self, key: &SessionKey, index: usize) -> io::Result<Option<String>> {
        Ok(self.with_tables(|tables| tables.pages.page(key, index)))
    }

    async fn add_notice(&self, agent: &str, notice: &str) -> io::Result<()> {
        self.with_tables(|tables| {
            let kept = tables.notices.entry(agent.to_owned()).or_default();
            kept.push_back((
                kept.back().map_or(1, |(last, _)| last + 1),
                notice.to_owned(),
            ));
            if kept.len() > KEPT_NOTICES {
                kept.pop_front();
            }
        });
        Ok(())
    }

    async fn notices(&self, agent: &str, after: Option<&str>) -> io::Result<Vec<(String, String)>> {
        let after = after.map_or(Ok(0), str::parse).map_err(io::Error::other)?;
        Ok(self.with_tables(|tables| {
            let later = tables
                .notices
                .get(agent)
                .into_iter()
                .flatten()
                .filter(|(number, _)| *number > after);
            later
                .map(|(number, notice)| (number.to_string(), notice.clone()))
                .collect()
        }))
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
