//! The middleware step: the application's, in the order added, and then what the user must be asked.

use std::sync::Arc;

use serde_json::Value;

use super::Next;
use super::interruption::Stage;
use super::questions::ask_user;
use super::run::run;
use super::state::{Call, Decoded};
use crate::panic::catch_async;
use crate::sync::{BoxFuture, lock};
use crate::tool::{CallContext, CallError, Outcome};

pub(super) async fn through_middleware(call: &Arc<Call>, arguments: Decoded<'_>) -> Outcome {
    if call.settings().hooks.middleware.is_empty() {
        return ask_and_run(call, arguments).await;
    }
    // Middleware may run the rest any number of times, so each run decodes the arguments for itself.
    drop(arguments.handler);
    let first = Position {
        call: call.clone(),
        index: 0,
        arguments: arguments.text,
    };
    first.run().await
}

async fn ask_and_run(call: &Arc<Call>, arguments: Decoded<'_>) -> Outcome {
    ask_user(call, &arguments.text).await?;
    run(call, arguments).await
}

/// A place in the chain of middleware, and the arguments there.
#[derive(Clone)]
struct Position {
    call: Arc<Call>,
    index: usize,
    arguments: Arc<str>,
}

impl Position {
    fn run(self) -> BoxFuture<'static, Outcome> {
        Box::pin(async move {
            let call = self.call.clone();
            let Some(middleware) = call.settings().hooks.middleware.get(self.index) else {
                return ask_and_run(&call, Decoded::text(self.arguments)).await;
            };
            let info = call.info(self.arguments.clone());
            let next = Self {
                index: self.index + 1,
                ..self
            };
            let next = Next(Arc::new(move |changed| {
                Box::pin(next.clone().run_for_middleware(changed))
            }));
            let outcome = catch_async(|| middleware(info, next)).await;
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

    /// The limits are enforced here too, so that middleware sees a timeout as it sees any error.
    async fn run_for_middleware(mut self, changed: Option<Value>) -> Outcome {
        let call = self.call.clone();
        if call.limits.is_interrupted() {
            // Middleware that retries for ever must give the pipeline the chance to drop it.
            tokio::task::yield_now().await;
        }
        let rest = || async {
            if let Some(changed) = changed {
                let (changed, context) = (changed.to_string().into(), CallContext(call.clone()));
                let checked = call.check(&changed, &context);
                self.arguments = checked
                    .map_err(|error| error.for_sender_of(|| call.sent.text()))?
                    .text;
                *lock(&call.changed_arguments) = Some(self.arguments.clone());
            }
            self.run().await
        };
        call.limits.enforce(call.tool.name(), rest).await
    }
}
