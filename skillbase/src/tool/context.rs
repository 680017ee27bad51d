//! What a running tool can know and do besides its arguments.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Access, Caller, Cancellation, Conversation, HostRequest, Services, ToolError};
use crate::sync::lock;

/// The instance of a skill that a tool belongs to.
pub(crate) struct Owner {
    pub(crate) skill: String,
    pub(crate) key: String,
    pub(crate) namespace: String,
    pub(crate) state: Arc<dyn Any + Send + Sync>,
}

impl Owner {
    pub(crate) fn state<S: 'static>(&self) -> Result<&S, ToolError> {
        let wrong = || {
            ToolError::internal(format!(
                "the skill `{}` is not a `{}`",
                self.skill,
                type_name::<S>()
            ))
        };
        self.state.downcast_ref().ok_or_else(wrong)
    }
}

pub(crate) type ProgressSink = Arc<dyn Fn(Progress) + Send + Sync>;

pub(crate) struct ContextParts {
    pub(crate) owner: Arc<Owner>,
    pub(crate) conversation: Arc<Conversation>,
    pub(crate) services: Services,
    pub(crate) request: Option<HostRequest>,
    pub(crate) progress: Option<ProgressSink>,
    pub(crate) cancellation: Cancellation,
}

/// The call that a tool is answering. Take it with `#[inject] call: &CallContext`; it is cheap to clone.
#[derive(Clone)]
pub struct CallContext(pub(crate) Arc<ContextParts>);

impl CallContext {
    /// Who is calling.
    pub fn caller(&self) -> Caller {
        lock(&self.0.conversation.caller).clone()
    }

    /// Changes the caller's level for the rest of the conversation, say after checking a PIN.
    pub fn set_access(&self, access: Access) {
        lock(&self.0.conversation.caller).access = Some(access);
    }

    /// The key of the skill's instance: its name, or `name_toolname` for a `multiple` skill.
    pub fn instance(&self) -> &str {
        &self.0.owner.key
    }

    /// The skill that the tool belongs to, for a tool made from a closure.
    ///
    /// # Errors
    ///
    /// If the skill is of another type.
    pub fn skill<S: 'static>(&self) -> Result<&S, ToolError> {
        self.0.owner.state()
    }

    /// A service of the session, or else of the agent.
    ///
    /// # Errors
    ///
    /// If neither provides it.
    pub fn service<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        self.0.services.require()
    }

    /// The request that the host received, if the call came through one.
    pub fn request(&self) -> Option<&HostRequest> {
        self.0.request.as_ref()
    }

    /// Tells a host that listens how far the call has come.
    pub fn report(&self, progress: Progress) {
        self.0
            .progress
            .iter()
            .for_each(|sink| sink(progress.clone()));
    }

    /// Given when the call is cancelled or times out. A `blocking` or `destructive` tool can watch it to stop early.
    pub fn cancellation(&self) -> &Cancellation {
        &self.0.cancellation
    }

    /// This instance's data in this conversation, or the default if it has none yet.
    ///
    /// # Errors
    ///
    /// If what is stored is not a `T`.
    pub fn skill_data<T: DeserializeOwned + Default>(&self) -> Result<T, ToolError> {
        self.0.conversation.read(&self.0.owner.namespace)
    }

    /// Changes this instance's data atomically. The change holds even if the call then fails.
    ///
    /// # Errors
    ///
    /// If what is stored is not a `T`, or the changed value has no JSON form. Nothing is changed then.
    pub fn update_skill_data<T, R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R, ToolError>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        self.0.conversation.update(&self.0.owner.namespace, change)
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext")
            .field("instance", &self.instance())
            .finish_non_exhaustive()
    }
}

/// How far a call has come.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The work done so far, in any unit. It should grow with each report.
    pub done: usize,
    /// The work in all, if that is known.
    pub total: Option<usize>,
    /// What is going on.
    pub message: Option<String>,
}

impl Progress {
    /// A report that `done` units of work are done.
    pub fn new(done: usize) -> Self {
        Self {
            done,
            total: None,
            message: None,
        }
    }

    /// Sets the work in all.
    #[must_use]
    pub fn of(mut self, total: usize) -> Self {
        self.total = Some(total);
        self
    }

    /// Says what is going on.
    #[must_use]
    pub fn message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }
}
