//! Conversations on a protocol that has no sessions. A request starts with nothing, unless it names a conversation.

use std::sync::Arc;

use super::Session;
use super::session::Mode;
use crate::random::random_id;
use crate::session::{Access, SessionKey, SessionState, StoredSession};
use crate::tool::{CallError, CallErrorKind};

/// Keeps the IDs of conversations apart from those of other stored sessions.
const PREFIX: &str = "conversation-";

impl Session {
    /// The access level that the caller's credentials give, whatever a tool has set.
    pub(crate) fn own_access(&self) -> Access {
        self.state.identified().access()
    }

    /// The same caller and skills, with no skill data, and with nothing kept for any other request.
    pub(crate) fn afresh(&self) -> Self {
        self.with_state(self.state.afresh(), None)
    }

    /// The same skill data, at an access level that lasts for this request alone.
    pub(crate) fn at_own_level(&self, level: Access) -> Self {
        self.with_state(self.state.with_own_level(level), self.stored().cloned())
    }

    fn with_state(&self, state: SessionState, stored: Option<Arc<StoredSession>>) -> Self {
        let is_visitor = matches!(
            self.mode,
            Mode::Stateless {
                is_visitor: true,
                ..
            }
        );
        Self {
            state,
            mode: Mode::Stateless { stored, is_visitor },
            ..self.clone()
        }
    }

    /// Says that the caller cannot be told from other people.
    pub(crate) fn of_visitor(self) -> Self {
        let stored = self.stored().cloned();
        Self {
            mode: Mode::Stateless {
                stored,
                is_visitor: true,
            },
            ..self
        }
    }

    /// A conversation of the same caller that starts only if a call changes it.
    pub(crate) fn new_conversation(&self) -> Result<Self, CallError> {
        let handle = random_id()
            .map_err(|error| CallError::new(CallErrorKind::Unavailable, error.to_string()))?;
        let (agent, caller) = (&self.agent, self.state.identified());
        let key = SessionKey::new(agent.name(), caller, &format!("{PREFIX}{handle}"));
        let stored = StoredSession::new(agent.store().clone(), key, agent.default_access());
        Ok(self.with_state(self.state.afresh(), Some(Arc::new(stored.unwritten()))))
    }

    /// The caller's conversation with that handle, unless it has expired.
    pub(crate) async fn find_conversation(&self, handle: &str) -> Result<Option<Self>, CallError> {
        let (caller, id) = (self.state.identified().clone(), format!("{PREFIX}{handle}"));
        let found = self.agent.find_session(caller, &id).await?;
        Ok(found.map(|found| self.with_state(found.state.clone(), found.stored().cloned())))
    }

    /// The handle of a conversation that has started. Its later requests share its state with any handler that still runs.
    pub(crate) fn conversation_handle(&self) -> Option<&str> {
        let stored = self.stored().filter(|stored| !stored.is_unwritten())?;
        self.agent.inner.sessions.adopt(&self.state, stored);
        stored.key().id().strip_prefix(PREFIX)
    }

    /// Saves an access level, as if a tool had set it.
    pub(crate) async fn save_access(&self, level: Access) -> Result<(), CallError> {
        self.change("set_access", |state| state.set_access(level))
            .await
    }
}
