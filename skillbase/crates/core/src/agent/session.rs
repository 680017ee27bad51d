//! One conversation with an agent.

use std::fmt;
use std::sync::Arc;

use super::sessions::Overlays;
use super::{Agent, Changes};
use crate::call::{Request, answer, find};
use crate::catalog::Catalog;
use crate::session::{
    Access, Caller, SavedSession, SessionKey, SessionState, StoredSession, Target,
};
use crate::tool::{CallError, CallOptions, Reply, Services, ToolError, ToolInfo};
use crate::util::random::random_id;

/// One conversation, whose caller and skill data last between calls. It is cheap to clone, and clones share them.
///
/// The agent's `on_session` hooks run on first use. Skills that they add are cleaned up when the last
/// clone is dropped or, for a session [in a store](Agent::stored_session), when it has been idle.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::Caller;
///
/// /// Counts its calls.
/// #[skill(name = "counter")]
/// fn count(#[inject] call: &CallContext) -> Result<u32, ToolError> {
///     call.update_skill_data(|count: &mut u32| {
///         *count += 1;
///         *count
///     })
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("desk").add_skill("counter").build().await?;
/// let session = agent.session(Caller::new("u-17"));
/// session.call("count", "{}").await?;
/// assert_eq!(session.call("count", "{}").await?.text(), "2");
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Session {
    pub(crate) agent: Agent,
    pub(crate) state: SessionState,
    pub(crate) mode: Mode,
    /// What `on_session` has set up. This is `None` if it is not to run.
    pub(crate) overlays: Option<Arc<Overlays>>,
    /// This is set in the handle that a call holds, whose state is checked out already. It is the access level that
    /// `on_session` was shown for that call.
    pub(super) in_call: Option<Access>,
    pub(super) services: Services,
}

/// Where a session's state is kept between its calls.
#[derive(Clone)]
pub(crate) enum Mode {
    /// The state is kept nowhere, since the call came from [`Agent::call`].
    None,
    /// The state is in the session's handles.
    Handle,
    /// The state is in the agent's store.
    Stored(Arc<StoredSession>),
    /// The state is in the host's requests and replies, which also carry this access level.
    Carried(Access),
    /// The protocol has no sessions. The state is in the store if the request has a conversation, and otherwise nowhere.
    Stateless {
        stored: Option<Arc<StoredSession>>,
        /// Whether the caller cannot be told from other people.
        is_visitor: bool,
    },
}

impl Agent {
    /// Calls a tool as an anonymous caller, outside any session: no skill data lasts and `on_session` is not run.
    /// Through [`CallContext::agent`](crate::CallContext::agent), it is a new session of that call's caller.
    ///
    /// # Errors
    ///
    /// If the call fails at any step. The error displays as a message for the model.
    pub async fn call(&self, tool: &str, arguments: impl AsRef<str>) -> Result<Reply, CallError> {
        let mut session = Session::new(self, SessionState::new(self.own_caller()), Mode::None);
        if self.given_in.is_some() {
            session.overlays = self.new_overlays();
        }
        let request = Request {
            target: Target::Tool(tool.into()),
            arguments: arguments.as_ref(),
            options: CallOptions::new(),
            parent: None,
        };
        let outcome = answer(session, request).await;
        match self.given_in {
            Some(_) => outcome.map_err(CallError::passed_on_by_question_mark),
            None => outcome,
        }
    }

    /// Starts a session that lasts as long as its handle does.
    pub fn session(&self, caller: Caller) -> Session {
        self.restore(SavedSession::new(caller, serde_json::Map::new()))
    }

    /// Goes on with a session that was [saved](Session::save).
    pub fn restore(&self, mut saved: SavedSession) -> Session {
        saved.caller = self.with_default_access(saved.caller);
        Session {
            overlays: self.new_overlays(),
            ..Session::new(self, SessionState::restore(saved), Mode::Handle)
        }
    }

    fn new_overlays(&self) -> Option<Arc<Overlays>> {
        self.plans_sessions().then(Arc::default)
    }

    /// Whether it has an [`on_session`](crate::AgentBuilder::on_session) hook, so that a caller's skills may differ from its own.
    pub fn plans_sessions(&self) -> bool {
        !self.settings().on_session.is_empty()
    }
}

impl Session {
    pub(super) fn new(agent: &Agent, state: SessionState, mode: Mode) -> Self {
        Self {
            agent: agent.clone(),
            state,
            mode,
            overlays: None,
            in_call: None,
            services: Services::new(),
        }
    }

    /// The agent that it is with.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The caller, at the access level that they have now. With a store that replicas share, that
    /// is as this replica last read it, for a call or a [`catalog`](Self::catalog).
    pub fn caller(&self) -> Caller {
        self.state.caller()
    }

    /// The access level of [`caller`](Self::caller).
    pub fn access(&self) -> Access {
        self.state.access()
    }

    /// The access level that the caller's credentials give, whatever a tool has set.
    pub fn own_access(&self) -> Access {
        self.state.identified().access()
    }

    /// Names the session, for a skill that keeps something for each outside its skill data, such as a connection. No other
    /// caller's session has the same key. On a protocol that has no sessions, all of a caller's requests have one,
    /// unless they are an anonymous visitor. Then each conversation has its own, and asking for the key starts it.
    pub fn key(&self) -> String {
        if let Mode::None = self.mode {
            let outer = self.agent.given_in.as_ref();
            return outer.map_or_else(|| self.agent.name().to_owned(), |outer| outer.key());
        }
        let id = self.id_in_key();
        // What is kept under this key can be reached again only if the conversation starts.
        if self
            .stored()
            .is_some_and(|stored| stored.key().id() == id && stored.is_unwritten())
        {
            self.state.set_unsaved(true);
        }
        SessionKey::new(self.agent.name(), self.state.identified(), &id).to_string()
    }

    fn id_in_key(&self) -> String {
        match (&self.mode, self.stored()) {
            (
                Mode::Stateless {
                    is_visitor: false, ..
                },
                _,
            ) => ":caller".to_owned(),
            (_, None) => self.state.name(|| random_id().unwrap_or_default()),
            (_, Some(stored)) if stored.key().id().is_empty() => self.state.name(String::new),
            (_, Some(stored)) => stored.key().id().to_owned(),
        }
    }

    /// A copy for a task, which holds no lock and so may only read. It has the same skills, services and key.
    pub(crate) fn snapshot(&self) -> Self {
        let id = self.id_in_key();
        let mode = if matches!(self.mode, Mode::None) {
            Mode::None
        } else {
            Mode::Handle
        };
        Self {
            state: self.state.snapshot(id),
            mode,
            ..self.clone()
        }
    }

    /// Provides a service, over any other of that type, for the calls made through this handle and its later clones.
    #[must_use]
    pub fn provide<T: Send + Sync + 'static>(mut self, service: T) -> Self {
        self.services.add(service);
        self
    }

    /// The service that this session's tools would be given.
    ///
    /// # Errors
    ///
    /// If nothing provides it, or an `on_session` hook refuses the session.
    pub async fn service<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        let session = self.planned_now().await.map_err(ToolError::new)?;
        let planned = self
            .overlay_at(session.planning_level())
            .map(|overlay| &overlay.services);
        Services::require([
            Some(&self.services),
            planned,
            Some(&self.agent.settings().services),
        ])
    }

    /// Calls a tool.
    ///
    /// # Errors
    ///
    /// If the call fails at any step. The error displays as a message for the model.
    pub async fn call(&self, tool: &str, arguments: impl AsRef<str>) -> Result<Reply, CallError> {
        self.call_with(tool, arguments, CallOptions::new()).await
    }

    /// Calls a tool for a host.
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call).
    pub async fn call_with(
        &self,
        tool: &str,
        arguments: impl AsRef<str>,
        options: CallOptions,
    ) -> Result<Reply, CallError> {
        self.send(Target::Tool(tool.into()), arguments.as_ref(), options)
            .await
    }

    /// Sends any kind of call for a host: to a tool, a resource, a prompt template or a completer.
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call).
    pub async fn send(
        &self,
        target: Target<'_>,
        arguments: &str,
        options: CallOptions,
    ) -> Result<Reply, CallError> {
        answer(
            self.clone(),
            Request {
                target,
                arguments,
                options,
                parent: None,
            },
        )
        .await
    }

    /// The tool that [`send`](Self::send) would run, whatever access level it needs. For a tool that forwards its calls,
    /// such as `run_skill_script`, that is the one that `arguments` name.
    ///
    /// # Errors
    ///
    /// As a call would fail if there is no such target, or if the session cannot be opened.
    pub async fn resolve(
        &self,
        target: &Target<'_>,
        arguments: &str,
        options: &CallOptions,
    ) -> Result<ToolInfo, CallError> {
        Ok(find(&self.refreshed().await?, target, arguments, options)?.tool)
    }

    /// What the caller is offered now.
    ///
    /// # Errors
    ///
    /// If an `on_session` hook refuses the session, its skills cannot be set up, or its store fails.
    pub async fn catalog(&self) -> Result<Catalog, CallError> {
        let catalog = self.refreshed().await?.current_catalog();
        Ok(match self.mode {
            Mode::Stateless { .. } => catalog.with_fixed_list(),
            _ => catalog,
        })
    }

    /// A tool of this session, of any access level, by name.
    ///
    /// # Errors
    ///
    /// If an `on_session` hook refuses the session, or its skills cannot be set up.
    pub async fn tool(&self, name: &str) -> Result<Option<ToolInfo>, CallError> {
        let session = self.planned_now().await?;
        Ok(session.skills().tool(name).map(|(_, tool)| tool.clone()))
    }

    /// Subscribes to changes in what the caller is offered: the agent's skills, and what a call on
    /// this replica does to the session's access level or loaded skills.
    pub fn changes(&self) -> Changes {
        Changes {
            of_session: Some(self.state.catalog_changes()),
            ..self.agent.changes()
        }
    }

    /// The caller and the skill data, to store. It is as current as [`caller`](Self::caller) is.
    pub fn save(&self) -> SavedSession {
        self.state.save()
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("caller", &self.caller())
            .finish_non_exhaustive()
    }
}
