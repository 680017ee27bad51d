//! What an application's hooks and middleware are given.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use serde_json::Value;

use super::{Call, Next};
use crate::session::Caller;
use crate::tool::{HostRequest, Outcome, ToolInfo};
use crate::util::sync::BoxFuture;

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
pub struct CallInfo(Arc<Snapshot>);

/// A snapshot does not refer to its call. An application may keep one for long, and would keep the session alive too.
struct Snapshot {
    id: String,
    kind: CallKind,
    tool: ToolInfo,
    instance: String,
    caller: Caller,
    /// This is `None` if they are over the limit on their size.
    arguments: Option<Arc<str>>,
    parsed: OnceLock<Value>,
    request: Option<HostRequest>,
    duration: Duration,
}

impl Call {
    pub(super) fn info(&self, arguments: Arc<str>) -> CallInfo {
        CallInfo(Arc::new(Snapshot {
            id: self.id(),
            kind: self.kind,
            tool: self.tool.clone(),
            instance: self.instance.key().to_owned(),
            caller: self.session.caller(),
            arguments: (arguments.len() <= self.settings().arguments.max_bytes)
                .then_some(arguments),
            parsed: OnceLock::new(),
            request: self.options.get().request.clone(),
            duration: self.limits.elapsed(),
        }))
    }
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
