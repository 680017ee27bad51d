//! What a running tool can know and do besides its arguments.

use std::any::{Any, type_name};
use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{CallError, Cancellation, HostRequest, Outcome, Progress, Reply, Services, ToolError};
use crate::call::{Call, Request, answer};
use crate::secret::Secret;
use crate::session::{Access, Caller, Target};
use crate::util::text::same_name;

/// The name that each of an instance's tools has from its author, and the one that it is called by.
#[derive(Debug, Default)]
pub(crate) struct ToolNames(pub(crate) Vec<(String, String)>);

impl ToolNames {
    pub(crate) fn of(&self, own: &str) -> Option<&str> {
        let found = self.0.iter().find(|(known, _)| same_name(known, own));
        found.map(|(_, name)| name.as_str())
    }
}

/// The instance of a skill that a tool belongs to.
pub(crate) struct Owner {
    pub(crate) skill: String,
    pub(crate) key: String,
    pub(crate) namespace: String,
    /// A second namespace that its data is written to.
    pub(crate) data_copy: Option<String>,
    pub(crate) tool_names: ToolNames,
    pub(crate) state: Arc<dyn Any + Send + Sync>,
}

impl Owner {
    pub(crate) fn state<S: 'static>(&self) -> Result<&S, ToolError> {
        self.state.downcast_ref().ok_or_else(|| self.is_not::<S>())
    }

    pub(crate) fn shared_state<S: Send + Sync + 'static>(&self) -> Result<Arc<S>, ToolError> {
        self.state
            .clone()
            .downcast()
            .map_err(|_| self.is_not::<S>())
    }

    fn is_not<S>(&self) -> ToolError {
        ToolError::internal(format!(
            "the skill `{}` is not a `{}`",
            self.skill,
            type_name::<S>()
        ))
    }
}

/// What a running tool can reach: its caller, its skill data, the user, progress reports and cancellation.
///
/// Take it with `#[inject] call: &CallContext`. It is cheap to clone.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::Caller;
///
/// /// Notes a visit.
/// #[skill(name = "visits", undocumented_params)]
/// fn visit(#[inject] call: &CallContext) -> Result<String, ToolError> {
///     let visits = call.update_skill_data(|visits: &mut u32| {
///         *visits += 1;
///         *visits
///     })?;
///     Ok(format!("Visit {visits} of {}.", call.caller().id()))
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let session = Agent::builder("door").add_skill("visits").build().await?.session(Caller::new("u-17"));
/// assert_eq!(session.call("visit", "{}").await?.text(), "Visit 1 of u-17.");
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct CallContext(pub(crate) Arc<Call>);

impl CallContext {
    /// Who is calling.
    pub fn caller(&self) -> Caller {
        self.0.session.state.caller()
    }

    /// The secret that came with this request for another service; see [`Caller::with_credential`].
    ///
    /// # Errors
    ///
    /// With [`ToolError::sign_in`], if the request has none under `name`.
    pub fn credential(&self, name: &str) -> Result<&Secret, ToolError> {
        self.0.credentials().get(name).ok_or_else(|| {
            if self.0.is_run_again() {
                return ToolError::new(format!(
                    "The task was interrupted, and may have done part of its work. It cannot go on, since the credential for `{name}` is not stored."
                ));
            }
            ToolError::sign_in(format!("This request has no credential for `{name}`. The user must sign in to it."))
        })
    }

    /// Changes the caller's access level for the rest of the session, say after checking a PIN. Mark a tool that
    /// raises it with `#[tool(grants = "..")]`. In a [task](crate::Tool::task) it changes nothing, and the call fails.
    pub fn set_access(&self, access: Access) {
        self.0.session.state.set_access(access);
    }

    /// The key of the skill's instance: its name, or `name_toolname` for a `multiple` skill.
    pub fn instance(&self) -> &str {
        &self.0.instance.owner().key
    }

    /// The name that one of this skill's tools is called by, after `tool_name`, any prefix and any renaming.
    /// It is `None` if the instance has no such tool.
    pub fn tool_name(&self, own_name: &str) -> Option<&str> {
        self.0.instance.owner().tool_names.of(own_name)
    }

    /// The skill that the tool belongs to, for a tool made from a closure.
    ///
    /// # Errors
    ///
    /// If the skill is of another type.
    pub fn skill<S: 'static>(&self) -> Result<&S, ToolError> {
        self.0.instance.owner().state()
    }

    /// A service of the session, or else of the agent.
    ///
    /// # Errors
    ///
    /// If neither provides it.
    pub fn service<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        Services::require(self.0.services())
    }

    /// The request that the host received, if the call came through one.
    pub fn request(&self) -> Option<&HostRequest> {
        self.0.options.get().request.as_ref()
    }

    /// Tells a host that listens how far the call has come.
    pub fn report(&self, progress: Progress) {
        if let Some(listener) = &self.0.options.get().progress {
            listener(progress);
        }
    }

    /// Is cancelled when the call is, or times out. A `blocking` or `destructive` tool can watch it to stop early.
    pub fn cancellation(&self) -> &Cancellation {
        self.0.limits.cancellation()
    }

    /// This instance's data in this session, or the default if it has none yet.
    ///
    /// # Errors
    ///
    /// If what is stored is not a `T`.
    pub fn skill_data<T: DeserializeOwned + Default>(&self) -> Result<T, ToolError> {
        self.0
            .session
            .state
            .read(&self.0.instance.owner().namespace)
            .map_err(ToolError::internal)
    }

    /// Changes this instance's data atomically. The change holds even if the call then fails.
    ///
    /// # Errors
    ///
    /// If what is stored is not a `T`, or the changed value has no JSON form, as NaN has not, or if this is
    /// a [task](crate::Tool::task). Nothing is changed then.
    pub fn update_skill_data<T, R>(&self, change: impl FnOnce(&mut T) -> R) -> Result<R, ToolError>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        let (session, owner) = (&self.0.session.state, self.0.instance.owner());
        let result = session
            .update(&owner.namespace, change)
            .map_err(ToolError::internal)?;
        if let Some(copy) = &owner.data_copy {
            let refresh = |copy: &mut serde_json::Value| {
                *copy = session.read(&owner.namespace).unwrap_or_default()
            };
            session.update(copy, refresh).map_err(ToolError::internal)?;
        }
        Ok(result)
    }

    /// Calls another tool for the same caller, in the same session and through every check.
    ///
    /// It keeps this call's host, deadline and cancellation, and does not count again towards
    /// `max_in_flight`. Calls nest at most 8 deep.
    ///
    /// ```
    /// use skillbase::prelude::*;
    ///
    /// /// Says what a dozen of an item cost.
    /// #[skill(name = "dozens", undocumented_params)]
    /// async fn dozen(item: &str, #[inject] call: &CallContext) -> Result<Reply, ToolError> {
    ///     Ok(call.call_tool("price", json!({ "item": item, "count": 12 })).await?)
    /// }
    /// ```
    ///
    /// # Errors
    ///
    /// If that call fails, asks a question, or needs an approval that the agent's approver does not give. `?`
    /// passes the error's message on to the model.
    pub async fn call_tool(&self, tool: &str, arguments: Value) -> Result<Reply, CallError> {
        self.send(Target::Tool(tool.into()), &arguments.to_string())
            .await
    }

    pub(crate) async fn send(&self, target: Target<'_>, arguments: &str) -> Outcome {
        let request = Request {
            target,
            arguments,
            options: self.0.options.for_nested_call(),
            parent: Some(&self.0),
        };
        let outcome = Box::pin(answer(self.0.session.clone(), request)).await;
        // The error may quote this tool's arguments, which the caller did not send.
        outcome.map_err(|error| {
            error
                .for_sender_of(|| self.0.sent_text())
                .passed_on_by_question_mark()
        })
    }
}

impl fmt::Debug for CallContext {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallContext")
            .field("instance", &self.instance())
            .finish_non_exhaustive()
    }
}
