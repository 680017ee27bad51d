//! The middleware step: runs the application's middleware in the order added.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::Call;
use super::decode::Decoded;
use super::interruption::Stage;
use super::run::ask_and_run;
use crate::tool::{CallContext, CallError, CallErrorKind, Outcome, Reply, ToolError};
use crate::util::panic::catch_async;
use crate::util::sync::BoxFuture;

pub(super) fn through_middleware(
    call: &Arc<Call>,
    arguments: Decoded<'_>,
) -> BoxFuture<'static, Outcome> {
    // Middleware may run the rest any number of times, so each run decodes the arguments for itself.
    drop(arguments.handler);
    let first = Next {
        call: call.clone(),
        index: 0,
        arguments: arguments.text.into(),
    };
    first.enter()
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
pub struct Next {
    call: Arc<Call>,
    /// The first middleware that is still to run.
    index: usize,
    arguments: Arc<str>,
}

impl Next {
    /// Runs the rest of the call.
    ///
    /// # Errors
    ///
    /// If a later step fails, or the call times out or is cancelled.
    pub async fn run(&self) -> Result<Reply, CallError> {
        self.clone().run_within_limits(None).await
    }

    /// Runs the rest of the call with other arguments. They are checked like a model's, and an
    /// approval is for them.
    ///
    /// # Errors
    ///
    /// As [`run`](Self::run), and if the arguments are invalid.
    pub async fn run_with(&self, arguments: Value) -> Result<Reply, CallError> {
        self.clone().run_within_limits(Some(arguments)).await
    }

    /// The error with which a `before_call` hook refuses the call.
    pub(crate) fn refusal(&self, error: &ToolError) -> CallError {
        CallError::of_tool(CallErrorKind::Refused, error, || self.call.sent_text())
    }

    /// The limits are enforced here too, so that middleware sees a timeout as it sees any error.
    async fn run_within_limits(mut self, changed: Option<Value>) -> Outcome {
        let call = self.call.clone();
        if call.limits.is_interrupted() {
            // Middleware that retries for ever must give the pipeline the chance to drop it.
            tokio::task::yield_now().await;
        }
        let rest = || async {
            // Middleware may run this in a task that outlasts the pipeline.
            let _hold = call.hold()?;
            if let Some(changed) = changed {
                let (changed, context) = (changed.to_string(), CallContext(call.clone()));
                let checked = call.check(&changed, &context);
                self.arguments = checked
                    .map_err(|error| error.for_sender_of(|| call.sent_text()))?
                    .text
                    .into();
                call.rare().changed = Some(self.arguments.clone());
            }
            self.enter().await
        };
        call.limits.enforce(call.tool.name(), rest).await
    }

    fn enter(mut self) -> BoxFuture<'static, Outcome> {
        Box::pin(async move {
            let call = self.call.clone();
            let Some(middleware) = call.settings().hooks.middleware.get(self.index) else {
                return ask_and_run(&call, Decoded::text(&*self.arguments)).await;
            };
            let info = call.info(self.arguments.clone());
            self.index += 1;
            let outcome = catch_async(|| middleware(info, self)).await;
            outcome.map_err(|panic| {
                let error = CallError::panicked(call.tool.name(), &panic);
                match call.limits.stage() {
                    Stage::NotBegun => error,
                    _ => error.with_note(
                        "The tool had begun, so check its effect before calling it again.",
                    ),
                }
            })?
        })
    }
}

impl fmt::Debug for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Next").finish_non_exhaustive()
    }
}
