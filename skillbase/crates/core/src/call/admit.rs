//! The first step: lets a call in, and opens its session.

use std::sync::Arc;

use super::find::find;
use super::interruption::Interruption;
use super::limits::Limits;
use super::report::report;
use super::state::Entry;
use super::{Call, Request};
use crate::agent::Session;
use crate::session::{Checkout, Target};
use crate::tool::{CallError, CallErrorKind, ToolInfo};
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
    let takes_lock = locks_at_once(session, request);
    let opened = limits
        .enforce(name, || session.open_for_call(takes_lock))
        .await;
    dropped.disarm();
    opened.map_err(refuse)
}

/// Whether the call will take its session's lock with nothing to wait for first. Taking it now saves a read of the store.
fn locks_at_once(session: &Session, request: &Request<'_>) -> bool {
    let Target::Tool(name) = &request.target else {
        return false;
    };
    let has_hooks =
        session.agent.plans_sessions() || !session.agent.settings().hooks.middleware.is_empty();
    let is_direct = |tool: ToolInfo| {
        let waits_first = tool.needs_approval() || !tool.questions().is_empty() || tool.is_task();
        // The wait for the lock must count against the tool's own time limit, which holds only once it is found.
        !tool.is_read_only() && !tool.forwards() && !waits_first && tool.timeout().is_none()
    };
    session.agent.store().is_shared()
        && !has_hooks
        && session.agent.tool(name).is_some_and(is_direct)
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
