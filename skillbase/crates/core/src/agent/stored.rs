//! Sessions that outlast their handles, in the agent's store.

use serde_json::Value;

use super::session::Mode;
use super::{Agent, HostSession, Session};
use crate::session::{Caller, SessionKey};
use crate::tool::CallError;

/// No session has a longer ID, so nothing is looked for or kept under one.
pub(crate) const MAX_ID_BYTES: usize = 128;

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
        self.open_stored(caller, "")
    }

    /// Starts a session in the agent's store, under a new random [ID](Session::id).
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn start_session(&self, caller: Caller) -> Result<Session, CallError> {
        Ok(HostSession::start(self, caller, Value::Null).await?.session)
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
        let found = HostSession::find(self, caller, id).await?;
        Ok(found.map(|found| found.session))
    }

    pub(crate) fn open_stored(&self, caller: Caller, id: &str) -> Session {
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

    pub(crate) fn forget(&self) {
        if let Some(stored) = self.stored() {
            self.agent.inner.sessions.forget(stored.key());
        }
    }
}
