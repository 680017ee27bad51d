//! Conversations on a protocol that has no sessions. A request starts with nothing, unless it names a conversation.

use std::sync::Arc;

use crate::agent::{Mode, Session};
use crate::session::{Access, SessionKey, SessionState, StoredSession, Target};
use crate::tool::{CallError, CallErrorKind, CallOptions, ToolInfo};
use crate::util::random::random_id;

/// This keeps the IDs of conversations apart from those of other stored sessions.
const PREFIX: &str = "conversation-";

/// The caller of a request, on a protocol that has no sessions, such as MCP 2026-07-28.
///
/// What is listed for them depends only on their credentials.
#[derive(Clone, Debug)]
pub struct StatelessCaller {
    own: Session,
    is_visitor: bool,
    keeps_data: bool,
}

impl StatelessCaller {
    /// `own` is the caller's own session, such as their [stored one](crate::Agent::stored_session). Their requests share
    /// what `on_session` sets up for it.
    pub fn new(own: Session) -> Self {
        Self {
            own,
            is_visitor: false,
            keeps_data: false,
        }
    }

    /// Says whether the caller cannot be told from other people. If so, each conversation has a [key](Session::key) of its own.
    #[must_use]
    pub fn visitor(self, is_visitor: bool) -> Self {
        Self { is_visitor, ..self }
    }

    /// Says whether skill data is kept in the caller's own session, and so follows them from one conversation to the next.
    #[must_use]
    pub fn keeps_data(self, keeps_data: bool) -> Self {
        Self { keeps_data, ..self }
    }

    /// The session of a request that is in no conversation.
    pub fn session(&self) -> Session {
        if self.keeps_data {
            return self.own_data_at(self.own.own_access());
        }
        self.session_of(self.own.state.afresh(), None)
    }

    /// A new conversation, which starts only if a call changes it.
    ///
    /// # Errors
    ///
    /// If the system gives no random numbers.
    pub fn new_conversation(&self) -> Result<Conversation, CallError> {
        let handle = random_id()
            .map_err(|error| CallError::new(CallErrorKind::Unavailable, error.to_string()))?;
        let Session { agent, state, .. } = &self.own;
        let key = SessionKey::new(
            agent.name(),
            state.identified(),
            &format!("{PREFIX}{handle}"),
        );
        let stored = StoredSession::new(agent.store().clone(), key, agent.default_access());
        Ok(self.conversation(state.afresh(), Some(Arc::new(stored.unwritten()))))
    }

    /// The caller's conversation with that handle, unless it has expired.
    ///
    /// # Errors
    ///
    /// If the store fails.
    pub async fn find_conversation(&self, handle: &str) -> Result<Option<Conversation>, CallError> {
        let (caller, id) = (
            self.own.state.identified().clone(),
            format!("{PREFIX}{handle}"),
        );
        let found = self.own.agent.find_session(caller, &id).await?;
        Ok(found.map(|found| self.conversation(found.state.clone(), found.stored().cloned())))
    }

    fn conversation(
        &self,
        state: SessionState,
        stored: Option<Arc<StoredSession>>,
    ) -> Conversation {
        let named = self.session_of(state, stored);
        let level_at_start = named.access();
        let with_own_data = self.keeps_data.then(|| self.own_data_at(level_at_start));
        Conversation {
            named,
            with_own_data,
            level_at_start,
        }
    }

    fn own_data_at(&self, level: Access) -> Session {
        self.session_of(
            self.own.state.with_own_level(level),
            self.own.stored().cloned(),
        )
    }

    fn session_of(&self, state: SessionState, stored: Option<Arc<StoredSession>>) -> Session {
        let mut session = self.own.clone();
        session.state = state;
        session.mode = Mode::Stateless {
            stored,
            is_visitor: self.is_visitor,
        };
        session
    }
}

/// The skill data and the access level that a client names by a handle. A [`StatelessCaller`] gives one for each call.
#[derive(Debug)]
pub struct Conversation {
    /// What the handle names.
    named: Session,
    /// What the call runs in instead, if skill data is kept for each caller.
    with_own_data: Option<Session>,
    level_at_start: Access,
}

impl Conversation {
    /// The session to make the call in.
    pub fn session(&self) -> &Session {
        self.with_own_data.as_ref().unwrap_or(&self.named)
    }

    /// The handle that the client is to pass on, if the conversation has started. Ask for it after the call.
    ///
    /// # Errors
    ///
    /// If the call changed the access level, and that cannot be saved.
    pub async fn handle(&self) -> Result<Option<&str>, CallError> {
        // Another call may have changed the conversation's level meanwhile, which only a change by this one may undo.
        let level = self.session().access();
        if level != self.level_at_start && level != self.named.access() {
            Box::pin(
                self.named
                    .change("set_access", |state| state.set_access(level)),
            )
            .await?;
        }
        let Some(stored) = self.named.stored().filter(|stored| !stored.is_unwritten()) else {
            return Ok(None);
        };
        // Later requests must share their state with any handler that still runs.
        self.named
            .agent
            .inner
            .sessions
            .adopt(&self.named.state, stored);
        Ok(stored.key().id().strip_prefix(PREFIX))
    }

    /// The access level that the request started at, if the conversation's is higher now.
    pub fn raised_from(&self) -> Option<Access> {
        (self.named.access() > self.level_at_start).then_some(self.level_at_start)
    }

    /// The tool that a call is for, if it is above the conversation's level and another tool can unlock it.
    pub async fn locked_tool(&self, name: &str, arguments: &str) -> Option<ToolInfo> {
        let catalog = self.session().catalog().await.ok()?;
        let mut unlocked = self.session().clone();
        unlocked.state = unlocked.state.with_own_level(catalog.reachable_access());
        let tool = unlocked
            .resolve(&Target::Tool(name.into()), arguments, &CallOptions::new())
            .await
            .ok()?;
        (catalog.access() < tool.access() && tool.access() <= unlocked.access()).then_some(tool)
    }
}
