//! What an application's hooks and middleware are given.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::Value;

use crate::session::Caller;
use crate::sync::BoxFuture;
use crate::tool::{CallError, CallErrorKind, HostRequest, Outcome, Reply, ToolError, ToolInfo};

type Middleware = Box<dyn Fn(CallInfo, Next) -> BoxFuture<'static, Outcome> + Send + Sync>;
type Approver = Box<dyn Fn(CallInfo) -> BoxFuture<'static, Approval> + Send + Sync>;
type Observer = Box<dyn Fn(&CallInfo, &Outcome) + Send + Sync>;

#[derive(Default)]
pub(crate) struct Hooks {
    /// The first is the outermost.
    pub(crate) middleware: Vec<Middleware>,
    pub(crate) approver: Option<Approver>,
    pub(crate) after_call: Vec<Observer>,
}

/// A `before_call` hook as middleware.
pub(crate) fn before_call<Checked>(
    hook: impl Fn(CallInfo) -> Checked + Send + Sync + 'static,
) -> Middleware
where
    Checked: Future<Output = Result<(), ToolError>> + Send + 'static,
{
    Box::new(move |call, next| {
        let check = hook(call.clone());
        Box::pin(async move {
            check
                .await
                .map_err(|error| call.0.sent.error(CallErrorKind::Refused, &error))?;
            next.run().await
        })
    })
}

/// An approver's decision.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// Run the call.
    Approve,
    /// Do not run it. The model is told this reason.
    Deny(String),
    /// Decide later: the call fails with a [`PendingCall`](crate::PendingCall).
    Defer,
}

/// What a call is to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CallKind {
    /// A tool.
    Tool,
    /// A resource. It appears as a read-only tool of its name, whose arguments are the variables of its URI.
    Resource,
    /// A prompt template. It appears as a read-only tool of its name.
    Prompt,
    /// The completion of an argument. It appears as a read-only tool of its template's name, whose arguments are a
    /// [`PartialArgument`](crate::PartialArgument).
    Completion,
}

/// A call, as hooks, middleware and approvers see it. It is cheap to clone.
///
/// ```
/// use skillbase::prelude::*;
///
/// /// Pays a bill.
/// #[skill(name = "payer", undocumented_params)]
/// fn pay(euros: u32) -> String {
///     format!("Paid {euros}.")
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let builder = Agent::builder("bank").add_skill("payer").before_call(|call| async move {
///     if call.tool().name() == "pay" && call.arguments()["euros"].as_u64() > Some(500) {
///         return Err(ToolError::new("That is over the limit."));
///     }
///     Ok(())
/// });
/// let refusal = builder.build().await?.call("pay", r#"{"euros": "900"}"#).await.unwrap_err();
/// assert_eq!(refusal.to_string(), "That is over the limit.");
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct CallInfo(pub(super) Arc<Facts>);

pub(super) struct Facts {
    pub(super) id: String,
    pub(super) kind: CallKind,
    pub(super) tool: ToolInfo,
    pub(super) instance: String,
    pub(super) caller: Caller,
    /// `None` if they are over the limit on their size.
    pub(super) arguments: Option<Arc<str>>,
    pub(super) parsed: OnceLock<Value>,
    pub(super) request: Option<HostRequest>,
    pub(super) duration: Duration,
    pub(super) sent: SentArguments,
}

impl CallInfo {
    /// A random ID, which every hook sees alike for one call.
    pub fn id(&self) -> &str {
        &self.0.id
    }

    /// What the call is to.
    pub fn kind(&self) -> CallKind {
        self.0.kind
    }

    /// The tool.
    pub fn tool(&self) -> &ToolInfo {
        &self.0.tool
    }

    /// The key of the skill instance that the tool belongs to.
    pub fn instance(&self) -> &str {
        &self.0.instance
    }

    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        &self.0.caller
    }

    /// The repaired arguments. After a call that was refused for them, they are as they came, or null if not JSON.
    pub fn arguments(&self) -> &Value {
        let parse = || serde_json::from_str(self.0.arguments.as_deref()?).ok();
        self.0.parsed.get_or_init(|| parse().unwrap_or_default())
    }

    /// The request that the host received.
    pub fn request(&self) -> Option<&HostRequest> {
        self.0.request.as_ref()
    }

    /// How long the call had taken when the hook was given this. For `after_call`, that is all of it.
    pub fn duration(&self) -> Duration {
        self.0.duration
    }
}

impl fmt::Debug for CallInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallInfo")
            .field("id", &self.id())
            .field("tool", self.tool())
            .field("caller", self.caller())
            .field("arguments", self.arguments())
            .finish_non_exhaustive()
    }
}

/// The rest of a call, for [`around_call`](crate::AgentBuilder::around_call): later middleware,
/// approval, and the tool. It can be run any number of times while the call lasts.
///
/// ```
/// use skillbase::{Agent, CallErrorKind};
///
/// // Tries an idempotent tool once more if it fails.
/// let builder = Agent::builder("helper").around_call(|call, next| async move {
///     match next.run().await {
///         Err(error) if error.kind() == CallErrorKind::Failed && call.tool().is_idempotent() => next.run().await,
///         outcome => outcome,
///     }
/// });
/// ```
#[derive(Clone)]
pub struct Next(pub(super) Arc<Rest>);

/// Takes the changed arguments, if there are any.
type Rest = dyn Fn(Option<Value>) -> BoxFuture<'static, Outcome> + Send + Sync;

impl Next {
    /// Runs the rest of the call.
    ///
    /// # Errors
    ///
    /// If a later step fails, or the call times out or is cancelled.
    pub async fn run(&self) -> Result<Reply, CallError> {
        self.0(None).await
    }

    /// Runs the rest of the call with other arguments. They are checked like a model's, and an
    /// approval is for them.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run), and if the arguments are invalid.
    pub async fn run_with(&self, arguments: Value) -> Result<Reply, CallError> {
        self.0(Some(arguments)).await
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}

/// The arguments that came from the caller. A short secret in them is not redacted from an error.
#[derive(Clone)]
pub(crate) struct SentArguments {
    pub(super) raw: Arc<str>,
    pub(super) checked: OnceLock<Arc<str>>,
}

impl SentArguments {
    /// In each spelling that a tool may repeat: an escape in the raw text could hide a guess.
    pub(super) fn text(&self) -> String {
        let checked = self
            .checked
            .get()
            .and_then(|text| serde_json::from_str::<Value>(text).ok());
        format!("{} {}", self.raw, checked.unwrap_or_default())
    }

    pub(super) fn error(&self, kind: CallErrorKind, error: &ToolError) -> CallError {
        CallError::of_tool(kind, error, || self.text())
    }
}
