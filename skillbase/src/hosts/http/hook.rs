//! Runs a host's own hooks.

use crate::panic::{Panic, catch_async};
use crate::sync::BoxFuture;
use crate::{Agent, CallError, CallOptions, ToolError};

/// Runs a hook under the agent's limits, in a task of its own so that it outlasts a dropped request.
///
/// The outer error is that of a limit, and the inner one is the hook's own. Both are logged.
pub(crate) async fn run_hook<T: Send + 'static>(
    agent: &Agent,
    name: &'static str,
    options: CallOptions,
    hook: impl FnOnce() -> BoxFuture<'static, Result<T, ToolError>> + Send + 'static,
) -> Result<Result<T, ToolError>, CallError> {
    let answer = async move {
        let answer = match catch_async(hook).await {
            Ok(answer) => answer,
            Err(Panic(text)) => Err(ToolError::internal(format!("it panicked: {text}"))),
        };
        if let Some(detail) = answer.as_ref().err().and_then(ToolError::detail) {
            tracing::error!(hook = name, detail, "a hook failed");
        }
        Ok(answer)
    };
    let agent = agent.clone();
    let task = tokio::spawn(async move {
        let outcome = agent.limit(name, None, &options, answer).await;
        outcome.inspect_err(|error| tracing::warn!(hook = name, "{error}"))
    });
    task.await.map_err(|_| CallError::shutting_down())?
}
