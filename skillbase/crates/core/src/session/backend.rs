//! Any [`SessionStore`] behind one type, with a time limit on each request and its failures logged.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{
    Caller, MemoryStore, NoticeStore, PageStore, STORE_TIMEOUT, SessionKey, SessionRecord,
    SessionStore, StoreFuture,
};
use crate::secret::redact;
use crate::util::panic::{Panic, catch_async};
use crate::util::random::random_id;
use crate::util::version::FormatVersion;

/// How long a store that has failed is left alone.
pub(crate) const STORE_RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// How often an update is tried while other writers come first.
const MAX_TRIES: usize = 100;

/// Why a session could not be read or written. The cause is in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StoreError {
    Unavailable,
    /// The session had an ID, and is in the store no more.
    Ended,
}

impl StoreError {
    pub(super) fn logged(cause: impl fmt::Display) -> Self {
        tracing::error!("the session store failed: {}", redact(&cause.to_string()));
        Self::Unavailable
    }
}

/// A record that [`Backend::update`] keeps.
#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    version: FormatVersion<1>,
    value: T,
    /// A random ID, by which a store can tell a write that is sent again from another that is alike.
    write: String,
}

pub(crate) type Lock = Box<dyn Send>;

/// [`SessionStore`] as a trait object.
trait Erased: Send + Sync {
    fn load<'a>(&'a self, key: &'a SessionKey) -> StoreFuture<'a, Option<SessionRecord>>;
    fn save<'a>(&'a self, key: &'a SessionKey, record: SessionRecord) -> StoreFuture<'a, bool>;
    fn replace<'a>(
        &'a self,
        key: &'a SessionKey,
        old: &'a SessionRecord,
        new: SessionRecord,
    ) -> StoreFuture<'a, bool>;
    fn remove<'a>(&'a self, key: &'a SessionKey) -> StoreFuture<'a, ()>;
    fn lock<'a>(&'a self, key: &'a SessionKey) -> StoreFuture<'a, Lock>;
    fn use_once<'a>(
        &'a self,
        caller: &'a Caller,
        id: &'a str,
        lifetime: Duration,
    ) -> StoreFuture<'a, bool>;
    fn pages(&self) -> Option<&dyn PageStore>;
    fn notices(&self) -> Option<&dyn NoticeStore>;
}

impl<S: SessionStore> Erased for S {
    fn load<'a>(&'a self, key: &'a SessionKey) -> StoreFuture<'a, Option<SessionRecord>> {
        Box::pin(SessionStore::load(self, key))
    }

    fn save<'a>(&'a self, key: &'a SessionKey, record: SessionRecord) -> StoreFuture<'a, bool> {
        Box::pin(SessionStore::save(self, key, record))
    }

    fn replace<'a>(
        &'a self,
        key: &'a SessionKey,
        old: &'a SessionRecord,
        new: SessionRecord,
    ) -> StoreFuture<'a, bool> {
        Box::pin(SessionStore::replace(self, key, old, new))
    }

    fn remove<'a>(&'a self, key: &'a SessionKey) -> StoreFuture<'a, ()> {
        Box::pin(SessionStore::remove(self, key))
    }

    fn lock<'a>(&'a self, key: &'a SessionKey) -> StoreFuture<'a, Lock> {
        Box::pin(async { Ok(Box::new(SessionStore::lock(self, key).await?) as Lock) })
    }

    fn use_once<'a>(
        &'a self,
        caller: &'a Caller,
        id: &'a str,
        lifetime: Duration,
    ) -> StoreFuture<'a, bool> {
        Box::pin(SessionStore::use_once_for(self, caller, id, lifetime))
    }

    fn pages(&self) -> Option<&dyn PageStore> {
        SessionStore::pages(self)
    }

    fn notices(&self) -> Option<&dyn NoticeStore> {
        SessionStore::notices(self)
    }
}

#[derive(Clone)]
pub(crate) struct Backend {
    store: Arc<dyn Erased>,
    /// Keeps the pages of large results if the store cannot, and withdrawals until the store has them.
    pub(super) spare: MemoryStore,
    /// Whether other replicas may write to the store too.
    pub(super) is_shared: bool,
}

impl Backend {
    /// A store in memory that nobody else can reach.
    pub(crate) fn private() -> Self {
        Self {
            store: Arc::new(MemoryStore::new()),
            spare: MemoryStore::new(),
            is_shared: false,
        }
    }

    pub(crate) fn shared(store: impl SessionStore) -> Self {
        Self {
            store: Arc::new(store),
            spare: MemoryStore::new(),
            is_shared: true,
        }
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.is_shared
    }

    pub(crate) async fn load(&self, key: &SessionKey) -> Result<Option<SessionRecord>, StoreError> {
        self.ask(|| self.store.load(key)).await
    }

    pub(crate) async fn save(
        &self,
        key: &SessionKey,
        record: SessionRecord,
    ) -> Result<bool, StoreError> {
        self.ask(|| self.store.save(key, record)).await
    }

    pub(super) async fn replace(
        &self,
        key: &SessionKey,
        old: &SessionRecord,
        new: SessionRecord,
    ) -> Result<bool, StoreError> {
        self.ask(|| self.store.replace(key, old, new)).await
    }

    pub(crate) async fn remove(&self, key: &SessionKey) -> Result<(), StoreError> {
        self.ask(|| self.store.remove(key)).await
    }

    /// This waits for other calls, so the time limit of the call that wants the lock bounds it.
    pub(crate) async fn lock(&self, key: &SessionKey) -> Result<Lock, StoreError> {
        logging_failure(|| self.store.lock(key)).await
    }

    /// As [`lock`](Self::lock), among this process's calls alone.
    pub(crate) async fn turn_here(&self, key: &SessionKey) -> Result<Lock, StoreError> {
        logging_failure(|| Erased::lock(&self.spare, key)).await
    }

    /// A record that [`update`](Self::update) keeps, or the default if there is none.
    pub(crate) async fn read<T: Default + DeserializeOwned>(
        &self,
        key: &SessionKey,
    ) -> Result<T, StoreError> {
        Ok(self.read_with_revision(key).await?.0)
    }

    async fn read_with_revision<T: Default + DeserializeOwned>(
        &self,
        key: &SessionKey,
    ) -> Result<(T, u64), StoreError> {
        let Some(stored) = self.load(key).await? else {
            return Ok((T::default(), 0));
        };
        let envelope: Envelope<T> =
            serde_json::from_str(&stored.json).map_err(StoreError::logged)?;
        Ok((envelope.value, stored.revision))
    }

    /// Changes a record that is no session, atomically. `change` runs again if another writer came first.
    pub(crate) async fn update<T, R>(
        &self,
        key: &SessionKey,
        change: impl Fn(&mut T) -> R,
    ) -> Result<R, StoreError>
    where
        T: Clone + Default + PartialEq + Serialize + DeserializeOwned,
    {
        for _ in 0..MAX_TRIES {
            let (before, revision) = self.read_with_revision::<T>(key).await?;
            let mut value = before.clone();
            let result = change(&mut value);
            if value == before {
                return Ok(result);
            }
            let write = random_id().map_err(StoreError::logged)?;
            let json = serde_json::to_string(&Envelope {
                version: FormatVersion,
                value,
                write,
            });
            let record = SessionRecord::new(
                revision.saturating_add(1),
                json.map_err(StoreError::logged)?,
            );
            if self.save(key, record).await? {
                return Ok(result);
            }
        }
        Err(StoreError::logged("other calls kept changing a record"))
    }

    pub(super) async fn use_once(
        &self,
        caller: &Caller,
        id: &str,
        lifetime: Duration,
    ) -> Result<bool, StoreError> {
        self.ask(|| self.store.use_once(caller, id, lifetime)).await
    }

    pub(crate) fn pages(&self) -> &dyn PageStore {
        self.store.pages().unwrap_or(&self.spare)
    }

    /// There is none unless other replicas may be listening.
    pub(crate) fn notices(&self) -> Option<&dyn NoticeStore> {
        self.store.notices().filter(|_| self.is_shared)
    }

    /// Makes a request under the time limit, and logs its failure.
    pub(crate) async fn ask<'a, T>(
        &self,
        request: impl FnOnce() -> StoreFuture<'a, T>,
    ) -> Result<T, StoreError> {
        let answer = logging_failure(request);
        // The private store never waits, and must work where there is no runtime to keep time.
        if !self.is_shared {
            return answer.await;
        }
        let late =
            |_| StoreError::logged(format_args!("it did not answer within {STORE_TIMEOUT:?}"));
        tokio::time::timeout(STORE_TIMEOUT, answer)
            .await
            .map_err(late)?
    }
}

async fn logging_failure<'a, T>(
    request: impl FnOnce() -> StoreFuture<'a, T>,
) -> Result<T, StoreError> {
    match catch_async(request).await {
        Ok(answer) => answer.map_err(StoreError::logged),
        Err(Panic(text)) => Err(StoreError::logged(format_args!("it panicked: {text}"))),
    }
}
