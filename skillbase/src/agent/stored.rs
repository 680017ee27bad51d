//! Sessions that outlast their handles, in the agent's store.

use serde_json::Value;

use super::session::Mode;
use super::{Agent, Session};
use crate::random::random_id;
use crate::session::{Caller, Checkout, SessionKey, StoreError};
use crate::tool::{CallError, CallErrorKind};

/// A longer ID is of no session: nothing is looked for or kept under it.
pub(super) const MAX_ID_BYTES: usize = 128;

impl Agent {
    /// The session that is known by its caller alone. It is kept in the agent's
    /// [store](crate::AgentBuilder::session_store), and starts afresh after an idle hour.
    ///
    /// A caller with an empty ID cannot be told from others, so their session is not kept.
    ///
    /// ```
    /// # use skillbase::{Agent, Caller, CallError, Reply};
    /// async fn answer(agent: &Agent, user: &str, tool: &str, arguments: &str) -> Result<Reply, CallError> {
    ///     agent.stored_session(Caller::new(user)).call(tool, arguments).await
    /// }
    /// ```
    pub fn stored_session(&self, caller: Caller) -> Session {
        if caller.id().is_empty() {
            return self.session(caller);
        }
        self.open(caller, "")
    }

    /// Starts a session in the agent's store, under a new random [ID](Session::id).
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn start_session(&self, caller: Caller) -> Result<Session, CallError> {
        self.start_with_host_data(caller, Value::Null).await
    }

    /// The session that [`start_session`](Self::start_session) began. It is `None` if the session
    /// has ended, or is another caller's.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn find_session(
        &self,
        caller: Caller,
        id: &str,
    ) -> Result<Option<Session>, CallError> {
        let found = self.find_with_host_data(caller, id).await?;
        Ok(found.map(|(session, _)| session))
    }

    /// `host_data` is kept with the session, for [`find_with_host_data`](Self::find_with_host_data) to give back.
    pub(crate) async fn start_with_host_data(
        &self,
        caller: Caller,
        host_data: Value,
    ) -> Result<Session, CallError> {
        let id = random_id()
            .map_err(|error| CallError::new(CallErrorKind::Unavailable, error.to_string()))?;
        let session = self.open(caller, &id);
        if let Some(stored) = session.stored() {
            let created = stored.create(&session.state, host_data).await;
            created.inspect_err(|_| session.forget())?;
        }
        Ok(session)
    }

    pub(crate) async fn find_with_host_data(
        &self,
        caller: Caller,
        id: &str,
    ) -> Result<Option<(Session, Value)>, CallError> {
        if id.is_empty()
            || id.len() > MAX_ID_BYTES
            || !SessionKey::new(self.name(), &caller, id).is_session()
        {
            return Ok(None);
        }
        let session = self.open(caller, id);
        let Some(stored) = session.stored() else {
            return Ok(None);
        };
        match Checkout::open(&session.state, stored).await {
            Ok(checkout) => Ok(Some((session, checkout.host_data().await))),
            Err(StoreError::Ended) => {
                session.forget();
                Ok(None)
            }
            Err(error) => Err(error.into()),
        }
    }

    fn open(&self, caller: Caller, id: &str) -> Session {
        let key = SessionKey::new(self.name(), &caller, id);
        let entry = self
            .inner
            .sessions
            .entry(key, self.with_default_access(caller));
        Session {
            overlays: self.plans_sessions().then_some(entry.overlays),
            ..Session::new(self, entry.state, Mode::Stored(entry.stored))
        }
    }
}

impl Session {
    /// The ID of a session that [`Agent::start_session`] began.
    pub fn id(&self) -> Option<&str> {
        Some(self.stored()?.key().id()).filter(|id| !id.is_empty())
    }

    /// Deletes a session from its store. Its own skills are cleaned up when its last handle is dropped.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn end(&self) -> Result<(), CallError> {
        if let Some(stored) = self.stored() {
            stored.remove().await?;
            // A tool that ends its own session leaves nothing to save.
            self.state.set_unsaved(false);
        }
        self.forget();
        Ok(())
    }

    /// Asks the store, which counts as a use of the session.
    pub(crate) async fn has_ended(&self) -> bool {
        match self.stored() {
            Some(stored) => self.agent.store().load(stored.key()).await == Ok(None),
            None => false,
        }
    }

    fn forget(&self) {
        if let Some(stored) = self.stored() {
            self.agent.inner.sessions.forget(stored.key());
        }
    }
}
