//! The one way of every call, on every host: admit, find, authorize, decode, middleware, run, reply.

use std::sync::Arc;

use tracing::Instrument;

use super::Call;
use super::admit::admit;
use super::finish::{finish, finish_dropped};
use super::middleware::through_middleware;
use super::pages::within_limit;
use crate::agent::Session;
use crate::session::Target;
use crate::tool::{CallContext, CallOptions, Outcome};
use crate::util::sync::OnDrop;

#[derive(Clone)]
pub(crate) struct Request<'a> {
    pub(crate) target: Target<'a>,
    pub(crate) arguments: &'a str,
    pub(crate) options: CallOptions,
    /// The call whose tool makes this one.
    pub(crate) parent: Option<&'a Arc<Call>>,
}

/// Answers a call. If the future is dropped, the call ends as if it had been cancelled.
pub(crate) async fn answer(session: Session, request: Request<'_>) -> Outcome {
    let hold = admit(session, request).await?;
    let context = CallContext(hold.call.clone());
    let call = &context.0;

    let steps = || async {
        call.authorize()?;
        let arguments = call.decode(&context)?;
        // Hooks come next, then approval and questions, and last the handler.
        through_middleware(call, arguments).await
    };
    let answered = async {
        let unfinished = OnDrop::new(call, finish_dropped);
        let outcome = call.limits.enforce(call.tool.name(), steps).await;
        unfinished.disarm();
        // This saves the session and tells `after_call`.
        let outcome = finish(hold, outcome).await;
        let mut reply =
            within_limit(call, outcome.map_err(|error| error.of_call_to(&call.tool))?).await;
        reply.tool = Some(call.tool.clone());
        Ok(reply)
    };
    std::pin::pin!(answered).instrument(call.span.clone()).await
}
