//! Sessions whose host carries their state in each request and reply.

use std::time::Duration;

use crate::agent::{Agent, MAX_ID_BYTES, Mode, Session};
use crate::session::{Access, SavedSession, SessionKey};

/// This is shorter than a stored session's, since such a host may never say that a conversation has ended.
const IDLE_LIMIT: Duration = Duration::from_secs(15 * 60);

/// One request's session, on a host that carries the state itself, as SignalWire does.
///
/// If it is dropped with changes that were not [taken](Self::take_changes), they are logged as lost.
#[derive(Debug)]
pub struct CarriedSession {
    session: Session,
    conversation: String,
}

impl CarriedSession {
    /// Opens the state that a request carries, at the access level `raised_to` if a tool has set one. What `on_session`
    /// sets up is kept for the next request of `conversation`, unless that is empty.
    pub fn open(
        agent: &Agent,
        state: SavedSession,
        raised_to: Option<Access>,
        conversation: &str,
    ) -> Self {
        let mut carried = Self {
            session: agent.restore(state),
            conversation: conversation.to_owned(),
        };
        if agent.plans_sessions() && (1..=MAX_ID_BYTES).contains(&conversation.len()) {
            let caller = carried.session.state.identified().clone();
            carried.session.overlays =
                Some(agent.inner.sessions.entry(carried.key(), caller).overlays);
        }
        let state = &carried.session.state;
        if !conversation.is_empty() {
            state.name(|| carried.id());
        }
        if let Some(access) = raised_to {
            state.set_access(access);
            state.set_unsaved(false);
        }
        carried.session.mode = Mode::Carried(state.access());
        carried
    }

    /// The session, to list and to call.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// The state for the reply to carry, if it has changed. A later update is logged as lost.
    pub fn take_changes(&self) -> Option<SavedSession> {
        self.session
            .state
            .take_last_changes()
            .then(|| self.session.save())
    }

    /// Lets go of what `on_session` set up, since the conversation is over.
    pub fn end(&self) {
        self.session.agent.inner.sessions.forget(&self.key());
    }

    /// The prefix keeps it apart from the IDs of stored sessions.
    fn id(&self) -> String {
        format!("carried:{}", self.conversation)
    }

    fn key(&self) -> SessionKey {
        let Session { agent, state, .. } = &self.session;
        SessionKey::new(agent.name(), state.identified(), &self.id()).with_idle_limit(IDLE_LIMIT)
    }
}

impl Drop for CarriedSession {
    fn drop(&mut self) {
        self.session.state.close();
    }
}
