//! Sessions whose host carries their state in each request and reply.

use std::time::Duration;

use super::session::Mode;
use super::stored::MAX_ID_BYTES;
use super::{Agent, Session};
use crate::session::{Access, Caller, SavedSession, SessionKey, SessionState};

/// Shorter than a stored session's, since such a host may never say that a conversation has ended.
const IDLE_LIMIT: Duration = Duration::from_secs(15 * 60);

impl Agent {
    /// One request's session. What `on_session` sets up is kept for the next request of
    /// `conversation`, unless that is empty.
    pub(crate) fn carried_session(
        &self,
        saved: SavedSession,
        raised_to: Option<Access>,
        conversation: &str,
    ) -> Session {
        let mut session = self.restore(saved);
        if session.overlays.is_some() && (1..=MAX_ID_BYTES).contains(&conversation.len()) {
            let caller = session.state.identified();
            let entry = self
                .inner
                .sessions
                .entry(self.carried_key(caller, conversation), caller.clone());
            session.overlays = Some(entry.overlays);
        }
        if !conversation.is_empty() {
            session.state.name(|| format!("carried:{conversation}"));
        }
        if let Some(access) = raised_to {
            session.state.set_access(access);
            session.state.set_unsaved(false);
        }
        session.mode = Mode::Carried(session.access());
        session
    }

    fn carried_key(&self, caller: &Caller, conversation: &str) -> SessionKey {
        // The prefix keeps it apart from the IDs of stored sessions.
        SessionKey::new(self.name(), caller, &format!("carried:{conversation}"))
            .with_idle_limit(IDLE_LIMIT)
    }
}

impl Session {
    /// The state for the reply to carry, if it has changed. A later update is logged as lost.
    pub(crate) fn carry_away(&self) -> Option<SavedSession> {
        self.state.take_last_changes().then(|| self.save())
    }

    /// If the request is dropped before its reply can carry the state, this logs the updates as lost.
    pub(crate) fn guard_against_drop(&self) -> impl Drop {
        struct Guard<'a>(&'a SessionState);

        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.close();
            }
        }

        Guard(&self.state)
    }

    /// Lets go of what `on_session` set up for a conversation that is over.
    pub(crate) fn end_carried(&self, conversation: &str) {
        self.agent.inner.sessions.forget(
            &self
                .agent
                .carried_key(self.state.identified(), conversation),
        );
    }
}
