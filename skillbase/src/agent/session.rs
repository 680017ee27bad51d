//! One conversation with an agent.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::sessions::Overlays;
use super::{Agent, Changes};
use crate::call::{self, Origin, Request};
use crate::catalog::{Catalog, SessionOverlay};
use crate::random::random_id;
use crate::session::{
    Access, Caller, Checkout, SavedSession, SessionKey, SessionState, StoredSession, Target,
};
use crate::tool::{
    CallError, CallErrorKind, CallOptions, Outcome, Reply, Services, ToolError, ToolInfo,
};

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
    pub(super) agent: Agent,
    pub(super) state: SessionState,
    /// `None` if `on_session` is not to run.
    pub(super) overlays: Option<Arc<Overlays>>,
    /// The access level that `on_session` is shown. Without one, it is the level that each request
    /// finds in the store, so that every replica makes the same choice.
    pub(super) planned_access: Option<Access>,
    pub(super) stored: Option<Arc<StoredSession>>,
    /// Whether this is a tool's handle, whose `state` its call has checked out already.
    pub(super) is_checked_out: bool,
    /// Whether it is of a protocol that has no sessions, where what is listed may depend only on the caller's credentials.
    pub(super) is_sessionless: bool,
    /// Whether its caller cannot be told from other people, who have no credential in common.
    pub(crate) is_one_of_many: bool,
    /// Its [`key`](Self::key), if it has that of another session.
    pub(super) borrowed_key: Option<Arc<str>>,
    pub(super) services: Services,
}

impl Agent {
    /// Calls a tool as an anonymous caller, outside any session: no skill data lasts and `on_session` is not run.
    /// Through [`CallContext::agent`](crate::CallContext::agent), it is a new session of that call's caller.
    ///
    /// # Errors
    ///
    /// If the call fails at any step. The error displays as a message for the model.
    pub async fn call(&self, tool: &str, arguments: impl AsRef<str>) -> Result<Reply, CallError> {
        let mut session = self.session(self.own_caller());
        match &self.given_in {
            Some(outer) => session.borrowed_key = Some((outer.key)().into()),
            None => {
                (session.overlays, session.borrowed_key) = (None, Some(self.inner.own_key.clone()))
            }
        }
        let outcome = session
            .send(
                Target::Tool(tool.into()),
                arguments.as_ref().into(),
                CallOptions::new(),
            )
            .await;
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
            agent: self.clone(),
            planned_access: Some(saved.caller.access()),
            state: SessionState::restore(saved),
            overlays: self.inner.planner.is_some().then(Arc::default),
            stored: None,
            is_checked_out: false,
            is_sessionless: false,
            is_one_of_many: false,
            borrowed_key: None,
            services: Services::default(),
        }
    }
}

impl Session {
    /// The agent that it is with.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// The caller, at the access level that they have now. With a store that replicas share, that
    /// is as this replica last read it, for a call or a [`catalog`](Self::catalog).
    pub fn caller(&self) -> Caller {
        self.state.caller()
    }

    #[allow(dead_code, reason = "only some hosts use it")]
    pub(crate) fn access(&self) -> Access {
        self.state.access()
    }

    /// Names the session, for a skill that keeps something for each outside its skill data, such as a connection. No other
    /// caller's session has the same key. On a protocol that has no sessions, all of a caller's requests have one,
    /// unless they are an anonymous visitor. Then each conversation has its own, and asking for the key starts it.
    pub fn key(&self) -> String {
        if let Some(key) = &self.borrowed_key {
            return key.to_string();
        }
        let id = match &self.stored {
            _ if self.is_sessionless && !self.is_one_of_many => ":caller".to_owned(),
            None => self.state.name(|| random_id().unwrap_or_default()),
            Some(stored) if stored.key().id().is_empty() => self.state.name(String::new),
            Some(stored) => {
                // What is kept under this key can be reached again only if the conversation starts.
                if stored.is_unwritten() {
                    self.state.set_unsaved(true);
                }
                stored.key().id().to_owned()
            }
        };
        SessionKey::new(self.agent.name(), self.state.identified(), &id).to_string()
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
        let overlay = self.current_overlay().await.map_err(ToolError::new)?;
        let planned = overlay.map(|overlay| &overlay.services);
        Services::require([
            Some(&self.services),
            planned,
            Some(&self.agent.pipeline().settings.services),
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
        self.clone()
            .send(
                Target::Tool(tool.into()),
                arguments.as_ref().into(),
                options,
            )
            .await
    }

    #[cfg(feature = "cli")]
    pub(crate) fn has_shared_store(&self) -> bool {
        self.agent.store().is_shared()
    }

    pub(crate) fn send(
        self,
        target: Target,
        arguments: Arc<str>,
        options: CallOptions,
    ) -> impl Future<Output = Outcome> + Send {
        call::call(
            self,
            Request {
                target,
                arguments,
                options,
            },
        )
    }

    /// What the caller is offered now.
    ///
    /// # Errors
    ///
    /// If an `on_session` hook refuses the session, its skills cannot be set up, or its store fails.
    pub async fn catalog(&self) -> Result<Catalog, CallError> {
        let checkout = self.check_out().await?;
        let skills = self
            .agent
            .view(self.limited_overlay(checkout.state()).await?);
        let catalog = skills.catalog(
            &self.agent.pipeline().settings.presentation,
            checkout.state(),
        );
        Ok(if self.is_sessionless {
            catalog.with_fixed_list()
        } else {
            catalog
        })
    }

    /// A tool of this session, of any access level, by name.
    ///
    /// # Errors
    ///
    /// If an `on_session` hook refuses the session, or its skills cannot be set up.
    pub async fn tool(&self, name: &str) -> Result<Option<ToolInfo>, CallError> {
        let skills = self.agent.view(self.current_overlay().await?);
        Ok(skills.tool(name).map(|(_, tool)| tool.clone()))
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

    /// The tool that a call would run. For one such as `run_skill_script`, that is the tool that its arguments name.
    #[allow(dead_code, reason = "only some hosts use it")]
    pub(crate) async fn tool_for(
        &self,
        name: &str,
        arguments: &str,
        options: &CallOptions,
    ) -> Option<ToolInfo> {
        self.current_overlay().await.ok()?;
        let (scope, target) = (self.clone().into_scope(None), Target::Tool(name.into()));
        let (.., tool) = call::find(&scope, &target, &mut arguments.into(), options).ok()?;
        Some(tool)
    }

    /// Fails as a call to `target` would if that is not there, and otherwise tells the access level that it needs and
    /// the one that the caller has.
    pub(crate) async fn access_for(&self, target: &Target) -> Result<(Access, Access), CallError> {
        let checkout = self.check_out().await?;
        self.limited_overlay(checkout.state()).await?;
        let scope = Self {
            state: checkout.state().clone(),
            ..self.clone()
        }
        .into_scope(None);
        let (.., tool) = call::find(&scope, target, &mut "{}".into(), &CallOptions::new())?;
        Ok((tool.access(), checkout.state().access()))
    }

    /// Changes what is kept in the session under `namespace` for its host, as a call would change skill data.
    #[allow(dead_code, reason = "only some hosts use it")]
    pub(crate) async fn update_data<T: Serialize + DeserializeOwned + Default, R>(
        &self,
        namespace: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, CallError> {
        let update = |state: &SessionState| state.update(namespace, change);
        let updated = self.change(namespace, update).await?;
        updated.map_err(|problem| CallError::new(CallErrorKind::Failed, problem))
    }

    /// Changes and saves the session outside a call, under the limits of one. `name` is for errors.
    pub(super) async fn change<R>(
        &self,
        name: &str,
        change: impl FnOnce(&SessionState) -> R,
    ) -> Result<R, CallError> {
        let update = async {
            let checkout = self.check_out().await?;
            checkout.lock().await?;
            let changed = change(checkout.state());
            checkout.save().await?;
            Ok(changed)
        };
        let (pipeline, caller) = (self.agent.pipeline(), self.state.identified());
        pipeline
            .limit(name, Some(caller), &CallOptions::new(), update)
            .await
    }

    pub(super) async fn check_out(&self) -> Result<Checkout, CallError> {
        let stored = self.stored.as_ref().filter(|_| !self.is_checked_out);
        Ok(Checkout::open(&self.state, stored).await?)
    }

    pub(super) fn access_to_plan_for(&self, state: &SessionState) -> Access {
        self.planned_access.unwrap_or_else(|| state.access())
    }

    /// What `on_session` has set up, if it has.
    pub(super) fn planned(&self, state: &SessionState) -> Option<&Arc<SessionOverlay>> {
        self.overlays
            .as_ref()?
            .at(self.access_to_plan_for(state))
            .get()
    }

    /// Runs the `on_session` hooks, unless they have run.
    pub(super) async fn overlay(
        &self,
        state: &SessionState,
    ) -> Result<Option<&SessionOverlay>, CallError> {
        let (Some(overlays), Some(planner)) = (&self.overlays, &self.agent.inner.planner) else {
            return Ok(None);
        };
        let access = self.access_to_plan_for(state);
        let plan = || async {
            let caller = state.identified().clone().with_access(access);
            planner(self.agent.clone(), caller).await.map(Arc::new)
        };
        Ok(Some(
            Box::pin(overlays.at(access).get_or_try_init(plan)).await?,
        ))
    }

    /// As [`overlay`](Self::overlay), outside a call, whose limits would bound it.
    async fn limited_overlay(
        &self,
        state: &SessionState,
    ) -> Result<Option<&SessionOverlay>, CallError> {
        if self.overlays.is_none() || self.planned(state).is_some() {
            return self.overlay(state).await;
        }
        let pipeline = self.agent.pipeline();
        Box::pin(pipeline.limit(
            "on_session",
            Some(state.identified()),
            &CallOptions::new(),
            self.overlay(state),
        ))
        .await
    }

    /// As [`limited_overlay`](Self::limited_overlay), reading the store only if the choice depends on it.
    async fn current_overlay(&self) -> Result<Option<&SessionOverlay>, CallError> {
        if self.overlays.is_none() || self.planned_access.is_some() {
            return self.limited_overlay(&self.state).await;
        }
        self.limited_overlay(self.check_out().await?.state()).await
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("caller", &self.caller())
            .finish_non_exhaustive()
    }
}
