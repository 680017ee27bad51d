//! The one way of every call, on every host: find, authorize, decode, middleware, run, reply.

use std::pin::pin;
use std::sync::Arc;

use tracing::Instrument;

use super::finish::{finish, report_refusal};
use super::limits::Limits;
use super::middleware::through_middleware;
use super::pages::within_limit;
use super::state::Call;
use super::{Origin, Request};
use crate::tool::{CallContext, Outcome};

/// Answers a call. If the future is dropped, the call ends as if it had been cancelled.
pub(crate) fn call(origin: impl Origin, request: Request) -> impl Future<Output = Outcome> + Send {
    let limits = Arc::new(origin.limits(&request.options));
    limits.clone().run_to_end(answer(origin, request, limits))
}

async fn answer(origin: impl Origin, request: Request, limits: Arc<Limits>) -> Outcome {
    // A place among the calls in flight, the stored session, and what `on_session` sets up.
    let admission = match limits
        .enforce(request.target.name(), || origin.admit())
        .await
    {
        Ok(admission) => admission,
        Err(error) => {
            return Err(report_refusal(
                origin.into_scope(None),
                request,
                limits,
                error,
            ));
        }
    };
    let (call, ticket) = Call::find(
        origin.into_scope(Some(&admission)),
        request,
        limits,
        admission,
    )?;

    let context = CallContext(call.clone());
    let steps = || async {
        call.authorize()?;
        let arguments = call.decode(&context)?;
        // Hooks, then approval and questions, and last `run`, which runs the handler.
        through_middleware(&call, arguments).await
    };
    let answered = pin!(async {
        let outcome = call.limits.enforce(call.tool.name(), steps).await;
        // Saves the session and tells `after_call`.
        let reply = finish(&call, ticket, outcome).await?;
        Ok(within_limit(&call, reply).await)
    });
    answered.instrument(call.span.clone()).await
}
