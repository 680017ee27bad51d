//! One conversation with an agent.

use std::fmt;
use std::sync::{Arc, Mutex};

use tokio::sync::OnceCell;

use super::scope::Scope;
use super::session_plan::{Extras, SessionPlan};
use super::{Agent, CallError, CallErrorKind, CallOptions, Catalog, PendingCall, SavedSession};
use crate::skill::Content;
use crate::sync::lock;
use crate::tool::{Caller, Conversation, Reply, Services, ToolError, ToolInfo};

/// How many resumed calls a session remembers, so as not to run one twice.
const REMEMBERED_RESUMES: usize = 256;

/// One conversation, whose caller and skill data last between calls. It is cheap to clone, and clones share them.
///
/// The agent's `on_session` hooks run on first use. Skills that they add are cleaned up when the last clone is dropped.
#[derive(Clone)]
pub struct Session {
    pub(super) inner: Arc<Inner>,
    pub(super) services: Services,
}

pub(super) struct Inner {
    agent: Agent,
    pub(super) conversation: Arc<Conversation>,
    extras: OnceCell<Extras>,
    resumed: Mutex<Vec<String>>,
}

impl Session {
    pub(super) fn new(agent: Agent, saved: SavedSession) -> Self {
        let inner = Inner {
            agent,
            conversation: Arc::new(Conversation::new(saved.caller, saved.data)),
            extras: OnceCell::new(),
            resumed: saved.resumed.into(),
        };
        Self {
            inner: Arc::new(inner),
            services: Services::default(),
        }
    }

    pub(super) async fn scope(&self) -> Result<Scope<'_>, CallError> {
        let agent = self.agent();
        let extras = match agent.0.settings.hooks.on_session[..] {
            [] => None,
            _ => Some(
                self.inner
                    .extras
                    .get_or_try_init(|| Box::pin(SessionPlan::carry_out(agent, self.caller())))
                    .await?,
            ),
        };
        Ok(Scope {
            agent,
            session: Some(self),
            extras,
        })
    }

    /// The agent that it is with.
    pub fn agent(&self) -> &Agent {
        &self.inner.agent
    }

    /// The caller, at the level that they have now.
    pub fn caller(&self) -> Caller {
        lock(&self.inner.conversation.caller).clone()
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
        let planned = self
            .scope()
            .await
            .map_err(ToolError::new)?
            .extras
            .and_then(|extras| extras.services.get());
        self.services
            .get()
            .or(planned)
            .map_or_else(|| self.agent().service(), Ok)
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
        self.scope()
            .await?
            .call(tool, arguments.as_ref(), &options)
            .await
    }

    /// Runs a call that has been approved. Its access and arguments are checked again.
    ///
    /// # Errors
    ///
    /// As [`call`](Self::call), and if the call was another caller's or this session has run it already.
    pub async fn resume(&self, pending: &PendingCall) -> Result<Reply, CallError> {
        self.resume_with(pending, CallOptions::new()).await
    }

    /// Runs a call that has been approved, for a host.
    ///
    /// # Errors
    ///
    /// As [`resume`](Self::resume).
    pub async fn resume_with(
        &self,
        pending: &PendingCall,
        mut options: CallOptions,
    ) -> Result<Reply, CallError> {
        let refuse = |why: &str| {
            Err(CallError::new(
                CallErrorKind::Refused,
                format!("`{}` was not run: {why}.", pending.tool()),
            ))
        };
        if !pending.is_for(&self.caller()) {
            return refuse("the approval was for another caller");
        }
        {
            let mut resumed = lock(&self.inner.resumed);
            if resumed.iter().any(|id| id == pending.id()) {
                return refuse("this approval has been used already");
            }
            resumed.insert(0, pending.id().to_owned());
            resumed.truncate(REMEMBERED_RESUMES);
        }
        options.is_approved = true;
        let outcome = self
            .call_with(pending.tool(), &pending.arguments, options)
            .await;
        if outcome.as_ref().is_err_and(|error| {
            matches!(
                error.kind(),
                CallErrorKind::Busy | CallErrorKind::Unavailable
            )
        }) {
            lock(&self.inner.resumed).retain(|id| id != pending.id());
        }
        outcome
    }

    /// Reads a resource of the instance with the key or name `skill`.
    ///
    /// # Errors
    ///
    /// If the caller has no such resource, or computing it fails.
    pub async fn read_resource(&self, skill: &str, resource: &str) -> Result<Content, CallError> {
        Ok(self.scope().await?.read(skill, resource).await?.1)
    }

    /// What the caller is offered now.
    ///
    /// # Errors
    ///
    /// If an `on_session` hook refuses the session, or its skills cannot be set up.
    pub async fn catalog(&self) -> Result<Catalog, CallError> {
        Ok(self.scope().await?.catalog())
    }

    /// A tool of this session, of any level, by name.
    ///
    /// # Errors
    ///
    /// As [`catalog`](Self::catalog).
    pub async fn tool(&self, name: &str) -> Result<Option<ToolInfo>, CallError> {
        Ok(self.scope().await?.tool(name))
    }

    /// The caller and the skill data, to store.
    pub fn save(&self) -> SavedSession {
        let mut saved =
            SavedSession::new(self.caller(), lock(&self.inner.conversation.data).clone());
        saved.resumed.clone_from(&lock(&self.inner.resumed));
        saved
    }
}

impl Drop for Inner {
    fn drop(&mut self) {
        if let Some(extras) = self
            .extras
            .get()
            .filter(|extras| !extras.roster.instances.is_empty())
        {
            // The work goes on in a task of its own; outside a runtime it is left for the agent's shutdown.
            drop(self.agent.retire(extras.roster.instances.clone()));
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("caller", &self.caller())
            .finish_non_exhaustive()
    }
}
