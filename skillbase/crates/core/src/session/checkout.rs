//! Moves a stored session between its store and the calls that use it.
//!
//! With the agent's own store, all calls share one state and run at the same time. With a store that
//! replicas share, each call has a copy, and holds the session's lock if it may change it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{Mutex as AsyncMutex, OwnedMutexGuard};

use super::backend::Lock;
use super::{
    Access, Backend, STORE_TIMEOUT, SessionKey, SessionRecord, SessionState, StoreError, record,
};

/// How long a call that queued here waits before it asks for the lock, to give other replicas a turn.
const OTHERS_TURN: Duration = Duration::from_millis(5);
const MAX_TRIES_TO_END: usize = 16;

/// A session in a store, as this replica knows it.
pub(crate) struct StoredSession {
    backend: Backend,
    key: SessionKey,
    default_access: Access,
    /// Whether it is not in the store until a call changes it. Nobody else knows its ID until then.
    is_unwritten: AtomicBool,
    /// What the state that all calls share is based on, if the store is private.
    base: Arc<AsyncMutex<Base>>,
    /// Calls wait here in order, so that only one of them at a time asks the store for the lock.
    queue: Arc<AsyncMutex<()>>,
}

/// The record that a state was read from.
#[derive(Default)]
struct Base {
    /// `None` if the store had none.
    record: Option<SessionRecord>,
    host: Value,
}

impl StoredSession {
    pub(crate) fn new(backend: Backend, key: SessionKey, default_access: Access) -> Self {
        Self {
            backend,
            key,
            default_access,
            is_unwritten: AtomicBool::new(false),
            base: Arc::default(),
            queue: Arc::default(),
        }
    }

    pub(crate) fn key(&self) -> &SessionKey {
        &self.key
    }

    /// Makes it a session whose first record is written only when a call changes it.
    pub(crate) fn unwritten(self) -> Self {
        Self {
            is_unwritten: AtomicBool::new(true),
            ..self
        }
    }

    pub(crate) fn is_unwritten(&self) -> bool {
        self.is_unwritten.load(Ordering::SeqCst)
    }

    async fn load(&self) -> Result<Option<SessionRecord>, StoreError> {
        if self.is_unwritten() {
            return Ok(None);
        }
        self.backend.load(&self.key).await
    }

    /// Writes the first record, with what its host keeps in it.
    pub(crate) async fn create(&self, state: &SessionState, host: Value) -> Result<(), StoreError> {
        let mut base = self.base.lock().await;
        base.host = host;
        self.push(state, &mut base).await
    }

    pub(crate) async fn remove(&self) -> Result<(), StoreError> {
        if !self.key.id().is_empty() {
            return self.backend.remove(&self.key).await;
        }
        // A session of this kind starts afresh where there is no record. An empty one at the next
        // revision keeps a call that is still running from writing the old contents back.
        let json = record::empty().map_err(StoreError::logged)?;
        for _ in 0..MAX_TRIES_TO_END {
            let stored = self.backend.load(&self.key).await?;
            let next = stored.map_or(1, |stored| stored.revision.saturating_add(1));
            let record = SessionRecord::new(next, json.as_str());
            if self.backend.save(&self.key, record).await? {
                return Ok(());
            }
        }
        Err(StoreError::logged("other calls kept changing the session"))
    }

    async fn lock(&self) -> Result<(Lock, OwnedMutexGuard<()>), StoreError> {
        let turn = match self.queue.clone().try_lock_owned() {
            Ok(turn) => turn,
            Err(_) => {
                let turn = self.queue.clone().lock_owned().await;
                tokio::time::sleep(OTHERS_TURN).await;
                turn
            }
        };
        Ok((self.backend.lock(&self.key).await?, turn))
    }

    /// Brings `state` up to date, and tells whether that discarded changes of its own.
    async fn pull(&self, state: &SessionState, base: &mut Base) -> Result<bool, StoreError> {
        let stored = self.load().await?;
        if stored.is_none() && !self.key.id().is_empty() && !self.is_unwritten() {
            return Err(StoreError::Ended);
        }
        let is_unsaved = state.is_unsaved();
        let is_current = stored == base.record;
        if !is_current {
            let decoded = stored
                .as_ref()
                .map(|stored| record::decode(&stored.json, self.default_access));
            let (contents, host) = decoded
                .transpose()
                .map_err(StoreError::logged)?
                .unwrap_or_default();
            state.replace(contents);
            *base = Base {
                record: stored,
                host,
            };
        }

        Ok(is_unsaved && !is_current)
    }

    async fn push(&self, state: &SessionState, base: &mut Base) -> Result<(), StoreError> {
        // The flag is cleared first, so that an update during the write is saved by the next one.
        state.set_unsaved(false);
        let written = self.write(state, base).await;
        written.inspect_err(|_| state.set_unsaved(true))
    }

    async fn write(&self, state: &SessionState, base: &mut Base) -> Result<(), StoreError> {
        let json = record::encode(state, &base.host).map_err(StoreError::logged)?;
        let next = |revision: u64| SessionRecord::new(revision.saturating_add(1), json.as_str());
        if let Some(old) = &base.record
            && self
                .backend
                .replace(&self.key, old, next(old.revision))
                .await?
        {
            base.record = Some(next(old.revision));
            return Ok(());
        }
        // A session with no ID starts afresh if the store has lost it.
        let may_be_first = base.record.is_none() || self.key.id().is_empty();
        if may_be_first && self.backend.save(&self.key, next(0)).await? {
            base.record = Some(next(0));
            self.is_unwritten.store(false, Ordering::SeqCst);
            return Ok(());
        }
        Err(StoreError::logged(
            "the session was changed or ended elsewhere during a call",
        ))
    }
}

/// One request's use of a stored session. Dropping it releases the session's lock.
pub(crate) struct Checkout {
    stored: Arc<StoredSession>,
    /// What the request reads and changes.
    state: SessionState,
    /// What the session's handles show. It is `state` itself unless the store is shared.
    of_handles: SessionState,
    base: Arc<AsyncMutex<Base>>,
    /// The store's lock, and this replica's turn to hold it.
    lock: AsyncMutex<Option<(Lock, OwnedMutexGuard<()>)>>,
    has_discarded: AtomicBool,
}

impl Checkout {
    pub(crate) async fn open(
        of_handles: &SessionState,
        stored: &Arc<StoredSession>,
    ) -> Result<Box<Self>, StoreError> {
        let checkout = Self::unread(of_handles, stored);
        if !stored.is_unwritten() {
            checkout.pull().await?;
            checkout.update_handles();
        }
        Ok(checkout)
    }

    /// As [`open`](Self::open) and then [`lock`](Self::lock), with one read of the store.
    pub(crate) async fn open_locked(
        of_handles: &SessionState,
        stored: &Arc<StoredSession>,
    ) -> Result<Box<Self>, StoreError> {
        if stored.is_unwritten() || !stored.backend.is_shared {
            return Self::open(of_handles, stored).await;
        }
        let checkout = Self::unread(of_handles, stored);
        checkout.lock().await?;
        checkout.update_handles();
        Ok(checkout)
    }

    fn unread(of_handles: &SessionState, stored: &Arc<StoredSession>) -> Box<Self> {
        let (state, base) = if stored.backend.is_shared {
            (of_handles.detached(), Arc::default())
        } else {
            (of_handles.clone(), stored.base.clone())
        };
        Box::new(Self {
            stored: stored.clone(),
            state,
            of_handles: of_handles.clone(),
            base,
            lock: AsyncMutex::default(),
            has_discarded: AtomicBool::new(false),
        })
    }

    async fn pull(&self) -> Result<bool, StoreError> {
        self.stored
            .pull(&self.state, &mut *self.base.lock().await)
            .await
    }

    pub(crate) fn state(&self) -> &SessionState {
        &self.state
    }

    /// What the host that started the session keeps with it.
    pub(crate) async fn host_data(&self) -> Value {
        self.base.lock().await.host.clone()
    }

    fn is_copy(&self) -> bool {
        self.stored.backend.is_shared
    }

    /// Whether another call may change the stored session, unless this one holds its lock.
    fn needs_lock(&self) -> bool {
        self.is_copy() && !self.stored.is_unwritten()
    }

    /// Puts the session into its store if it is not there yet, for a handler that may still change it.
    pub(crate) async fn keep_for_later(&self) -> Result<(), StoreError> {
        if self.stored.is_unwritten() {
            self.state.set_unsaved(true);
            self.save().await?;
            self.lock().await?;
        }
        Ok(())
    }

    fn update_handles(&self) {
        if self.is_copy() {
            self.of_handles.replace(self.state.contents());
        }
    }

    /// Whether changes can be saved without waiting for another call.
    pub(crate) fn can_save(&self) -> bool {
        !self.needs_lock() || self.lock.try_lock().is_ok_and(|held| held.is_some())
    }

    /// Takes the session's lock if it needs one, and reads what the last holder saved.
    pub(crate) async fn lock(&self) -> Result<(), StoreError> {
        if !self.needs_lock() {
            return Ok(());
        }
        let mut held = self.lock.lock().await;
        if held.is_none() {
            let lock = self.stored.lock().await?;
            self.has_discarded
                .store(self.pull().await?, Ordering::SeqCst);
            *held = Some(lock);
        }
        Ok(())
    }

    /// Lets other calls have the session. A later save takes the lock again.
    pub(crate) async fn unlock(&self) {
        self.lock.lock().await.take();
    }

    /// Whether changes that were made before the lock was taken were discarded, because another
    /// call had saved the session meanwhile.
    pub(crate) fn has_discarded(&self) -> bool {
        self.has_discarded.load(Ordering::SeqCst)
    }

    /// Says that the discarded changes are being made again.
    pub(crate) fn redo(&self) {
        self.has_discarded.store(false, Ordering::SeqCst);
    }

    /// Saves the session if it has changed, and then tells listeners of a new catalog.
    pub(crate) async fn save(&self) -> Result<(), StoreError> {
        if self.state.is_unsaved() && !self.can_save() {
            let locked = tokio::time::timeout(STORE_TIMEOUT, self.lock()).await;
            locked.map_err(|_| StoreError::logged("another call held the session's lock"))??;
        }
        if self.has_discarded() {
            return Err(StoreError::logged(
                "another call had changed the session first",
            ));
        }
        let mut base = self.base.lock().await;
        if self.state.is_unsaved() {
            self.stored.push(&self.state, &mut base).await?;
            self.update_handles();
        }
        self.state.announce_new_catalog(&self.of_handles);
        Ok(())
    }

    /// Does what a drop does, for a call whose context is kept. Nothing may be waiting for the lock.
    pub(crate) fn release(&self) {
        if self.is_copy() {
            self.state.close();
            _ = self.lock.try_lock().map(|mut held| held.take());
        }
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        self.release();
    }
}
