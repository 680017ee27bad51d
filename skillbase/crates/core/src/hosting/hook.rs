//! Runs a host's own hooks.

use crate::agent::Agent;
use crate::tool::{CallError, CallErrorKind, CallOptions, Cause, Status, ToolError};
use crate::util::panic::{Panic, catch_async};

impl Agent {
    /// Runs a hook that the application gave a host, under the agent's limits and with its panic caught. It runs in a task
    /// of its own, and so outlasts a dropped request.
    ///
    /// `sent` gives the text of the request. A short secret that stands in it is not redacted from the error, since that
    /// would confirm a guess.
    ///
    /// # Errors
    ///
    /// The hook's own error is [`Refused`](CallErrorKind::Refused), unless it is [`ToolError::unavailable`]. Any other
    /// kind is that of a limit. What the error leaves out is logged.
    pub async fn run_hook<T, Answered>(
        &self,
        name: &'static str,
        options: CallOptions,
        hook: impl FnOnce() -> Answered + Send + 'static,
        sent: impl FnOnce() -> String,
    ) -> Result<T, CallError>
    where
        T: Send + 'static,
        Answered: Future<Output = Result<T, ToolError>> + Send + 'static,
    {
        let answer = async move {
            let answer = match catch_async(|| Box::pin(hook())).await {
                Ok(answer) => answer,
                Err(Panic(text)) => Err(ToolError::internal(format!("it panicked: {text}"))),
            };
            if let Some(detail) = answer.as_ref().err().and_then(ToolError::detail) {
                tracing::error!(hook = name, detail, "a hook failed");
            }
            Ok(answer)
        };
        let agent = self.clone();
        let task = tokio::spawn(async move {
            let outcome = agent.limit(name, None, &options, answer).await;
            outcome.inspect_err(|error| tracing::warn!(hook = name, "{error}"))
        });
        let answer = task.await.map_err(|_| CallError::shutting_down())??;
        answer.map_err(|error| {
            let kind = match error.status {
                Some(Status::Unavailable) => CallErrorKind::Unavailable,
                _ => CallErrorKind::Refused,
            };
            let cause = if error.is_internal() {
                Cause::Internal
            } else {
                Cause::Other
            };
            CallError::new(kind, error.for_sender_of(sent)).caused_by(cause)
        })
    }
}
