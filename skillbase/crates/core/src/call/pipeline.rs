//! The one way of every call, on every host: admit, find, authorize, decode, middleware, run, reply.

use std::pin::pin;
use std::sync::Arc;

use tracing::Instrument;

use super::Call;
use super::admit::{enter, open_session};
use super::find::find;
use super::finish::{finish, finish_dropped};
use super::limits::Limits;
use super::middleware::through_middleware;
use super::pages::{keep_rest, pages_of};
use super::run::ask_and_run;
use super::state::{Entry, Hold};
use crate::agent::Session;
use crate::session::Target;
use crate::task;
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
///
/// Most calls have nothing to wait for but their handler. Each step that only some take is boxed, so that the others do not
/// pay to copy its state.
pub(crate) async fn answer(mut session: Session, request: Request<'_>) -> Outcome {
    let limits = match request.parent {
        None => Limits::new(session.agent.settings().timeout, &request.options),
        Some(parent) => Limits::inside(parent),
    };
    let entry = enter(&session, &request, &limits)?;
    let mut checkout = None;
    if request.parent.is_none() && session.needs_opening() {
        checkout = Box::pin(open_session(&session, &request, &limits)).await?;
    }
    session.enter_call(checkout.as_deref());
    let found = find(
        &session,
        &request.target,
        request.arguments,
        &request.options,
    )?;
    if found.tool.is_task() && matches!(entry, Entry::Outermost { .. }) {
        // The task comes back here in a Tokio task of its own, with a snapshot of the session.
        let waiting = task::start(
            &session,
            &found.tool,
            found.arguments.into(),
            request.options,
        )?;
        drop(checkout);
        return waiting.await.map_err(|error| error.of_call_to(&found.tool));
    }
    let hold = Call::start(session, found, request, limits, entry, checkout)?;
    let (span, credentials) = (hold.call.span.clone(), hold.call.credentials().clone());
    // The wrappers own the steps, so that what a dropped call logs is in its span and is redacted.
    credentials
        .redacted_in(take_steps(hold))
        .instrument(span)
        .await
}

async fn take_steps(hold: Hold) -> Outcome {
    let context = CallContext(hold.call.clone());
    let call = &context.0;
    let steps = || async {
        call.authorize()?;
        let arguments = call.decode(&context)?;
        if call.settings().hooks.middleware.is_empty() {
            return ask_and_run(call, arguments).await;
        }
        // The last middleware goes on to `ask_and_run`.
        through_middleware(call, arguments).await
    };
    let unfinished = OnDrop::new(call, finish_dropped);
    let outcome = {
        let steps = pin!(call.limits.enforce(call.tool.name(), steps));
        // On a drop this comes first, so that the handler's own guards see that the call was cancelled.
        let running = OnDrop::new(call, |call| _ = call.cancel());
        let outcome = steps.await;
        running.disarm();
        outcome
    };
    unfinished.disarm();

    // This saves the session and tells `after_call`.
    let outcome = finish(hold, outcome).await;
    let mut reply = outcome.map_err(|error| error.of_call_to(&call.tool))?;
    if let Some(pages) = pages_of(call, &reply) {
        reply = Box::pin(keep_rest(call, pages)).await;
    }
    reply.tool = Some(call.tool.clone());
    Ok(reply)
}
