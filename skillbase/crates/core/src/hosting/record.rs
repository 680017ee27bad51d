//! A record of a host's own in the agent's store.

use std::fmt;
use std::time::Duration;

use crate::agent::Agent;
use crate::session::{Backend, Caller, STORE_RETRY_INTERVAL, SessionKey, SessionRecord};
use crate::tool::CallError;

/// A caller's record in the agent's store, with a lock. Every replica that shares the store sees the same one.
///
/// Each method fails if the store does, and the cause is then in the log.
#[derive(Clone)]
pub struct Record {
    store: Backend,
    key: SessionKey,
}

impl Record {
    /// How long to wait before asking a store that has failed again.
    pub const RETRY_INTERVAL: Duration = STORE_RETRY_INTERVAL;

    /// Names the record `id` among those of a `kind`. It expires when it has not been used for `lifetime`.
    pub fn new(agent: &Agent, caller: &Caller, kind: &str, id: &str, lifetime: Duration) -> Self {
        Self {
            store: agent.store().clone(),
            key: SessionKey::of_record(agent.name(), caller, &format!("{kind}:{id}"), lifetime),
        }
    }

    /// The same record, with another lifetime from its next use on.
    #[must_use]
    pub fn with_lifetime(&self, lifetime: Duration) -> Self {
        Self {
            store: self.store.clone(),
            key: self.key.clone().with_idle_limit(lifetime),
        }
    }

    /// What is stored.
    pub async fn load(&self) -> Result<Option<SessionRecord>, CallError> {
        Ok(self.store.load(&self.key).await?)
    }

    /// Stores a JSON object if its revision is one above the stored one's, and tells whether it did. The first is 1.
    pub async fn save(&self, record: SessionRecord) -> Result<bool, CallError> {
        Ok(self.store.save(&self.key, record).await?)
    }

    /// Deletes what is stored.
    pub async fn remove(&self) -> Result<(), CallError> {
        Ok(self.store.remove(&self.key).await?)
    }

    /// Waits for the lock, with no time limit. It is held until what this gives is dropped.
    pub async fn lock(&self) -> Result<impl Send + use<>, CallError> {
        Ok(self.store.lock(&self.key).await?)
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Record").field(&self.key.id()).finish()
    }
}
