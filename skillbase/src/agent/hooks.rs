//! The application's say in each call.

use std::sync::Arc;

use serde_json::Value;

use super::{Approval, CallError, SessionPlan};
use crate::sync::BoxFuture;
use crate::tool::{Caller, HostRequest, Reply, ToolError, ToolInfo};

type Hook<In, Out> = Box<dyn Fn(In) -> BoxFuture<'static, Out> + Send + Sync>;
type Observer = Box<dyn Fn(&CallInfo, &Result<Reply, CallError>) + Send + Sync>;

#[derive(Default)]
pub(super) struct Hooks {
    pub(super) on_session: Vec<Hook<SessionPlan, Result<SessionPlan, ToolError>>>,
    pub(super) before_call: Vec<Hook<CallInfo, Result<(), ToolError>>>,
    pub(super) approver: Option<Hook<CallInfo, Approval>>,
    pub(super) after_call: Vec<Observer>,
}

pub(super) fn boxed<In, Out>(
    hook: impl Fn(In) -> Out + Send + Sync + 'static,
) -> Hook<In, Out::Output>
where
    Out: Future + Send + 'static,
{
    Box::new(move |input| Box::pin(hook(input)))
}

/// A call, as hooks and approvers see it. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct CallInfo(pub(super) Arc<CallFacts>);

#[derive(Debug)]
pub(super) struct CallFacts {
    pub(super) tool: ToolInfo,
    pub(super) instance: String,
    pub(super) caller: Caller,
    pub(super) arguments: Value,
    pub(super) request: Option<HostRequest>,
}

impl CallInfo {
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
        &self.0.arguments
    }

    /// The request that the host received.
    pub fn request(&self) -> Option<&HostRequest> {
        self.0.request.as_ref()
    }
}
