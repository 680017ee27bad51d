//! The first step: lets a call in, and opens its session.

use std::sync::Arc;

use super::find::find;
use super::interruption::Interruption;
use super::limits::Limits;
use super::report::report;
use super::state::Entry;
use super::{Call, Request};
use crate::agent::Session;
use crate::session::Checkout;
use crate::tool::{CallError, CallErrorKind};
use crate::util::sync::OnDrop;

const MAX_DEPTH: usize = 8;

/// Counts the call as under way, unless it has been cancelled or there are too many.
pub(super) fn enter(
    session: &Session,
    request: &Request<'_>,
    limits: &Limits,
) -> Result<Entry, CallError> {
    let entered = limits
        .check(request.target.name())
        .and_then(|()| match request.parent {
            Some(parent) => enter_parent(parent),
            None if request.options.get().task.is_some() => Ok(Entry::Task),
            None => Ok(Entry::Outermost {
                _permit: session.agent.capacity().admit(session.state.identified())?,
            }),
        });
    entered.map_err(|error| report_refusal(session, request, limits, error))
}

/// Reads the session from its store and runs `on_session`, within the call's limits.
pub(super) async fn open_session(
    session: &Session,
    request: &Request<'_>,
    limits: &Limits,
) -> Result<Option<Box<Checkout>>, CallError> {
    let name = request.target.name();
    let refuse = |error| report_refusal(session, request, limits, error);
    let dropped = OnDrop::new(name, |name| {
        _ = refuse(limits.interrupt(name, Interruption::Cancelled))
    });
    let opened = limits.enforce(name, || session.open_for_call()).await;
    dropped.disarm();
    opened.map_err(refuse)
}

fn enter_parent(parent: &Arc<Call>) -> Result<Entry, CallError> {
    if parent.and_parents().count() > MAX_DEPTH {
        let message = format!(
            "`{}` cannot call another tool: calls nest at most {MAX_DEPTH} deep.",
            parent.tool.name()
        );
        return Err(CallError::new(CallErrorKind::Refused, message));
    }
    Ok(Entry::Nested {
        _parent: parent.hold()?,
    })
}

/// Reports a call that was not admitted, if its tool is known.
fn report_refusal(
    session: &Session,
    request: &Request<'_>,
    limits: &Limits,
    error: CallError,
) -> CallError {
    let error = error.for_sender_of(|| request.target.name().to_owned());
    if let Ok(found) = find(
        session,
        &request.target,
        request.arguments,
        &request.options,
    ) {
        let call = Call::new(
            session.clone(),
            found,
            request.clone(),
            limits.for_report(),
            None,
            None,
        );
        call.span.in_scope(|| report(&call, &Err(error.clone())));
    }
    error
}
