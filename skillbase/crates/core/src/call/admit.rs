//! The first step: lets a call in, reads its session, and finds its tool.

use std::sync::Arc;

use super::find::{find, unknown_tool};
use super::interruption::Interruption;
use super::limits::Limits;
use super::report::report;
use super::state::{Entry, Hold};
use super::{Call, Request};
use crate::agent::Session;
use crate::tool::{CallError, CallErrorKind};
use crate::util::sync::OnDrop;

const MAX_DEPTH: usize = 8;

pub(super) async fn admit(mut session: Session, request: Request<'_>) -> Result<Hold, CallError> {
    let limits = match request.parent {
        None => Limits::new(session.agent.settings().timeout, &request.options),
        Some(parent) => Limits::inside(parent),
    };
    let name = request.target.name();
    let refuse = |error| report_refusal(&session, &request, &limits, error);
    let dropped = OnDrop::new(name, |name| {
        _ = refuse(limits.interrupt(name, Interruption::Cancelled))
    });
    let entered = limits.enforce(name, || async {
        match request.parent {
            Some(parent) => Ok((enter_parent(parent)?, None)),
            None => {
                let permit = session.agent.capacity().admit(session.state.identified())?;
                Ok((
                    Entry::Outermost { _permit: permit },
                    session.open_for_call().await?,
                ))
            }
        }
    });
    let entered = entered.await;
    dropped.disarm();
    let (entry, checkout) = entered.map_err(refuse)?;

    session.enter_call(checkout.as_deref());
    let found = find(
        &session,
        &request.target,
        request.arguments,
        &request.options,
    )?;
    let Some(skill_in_use) = found.instance.enter() else {
        // Its skill was removed since the lookup.
        return Err(unknown_tool(&session, found.tool.name(), &request.options));
    };
    if let Some(own) = found.tool.timeout() {
        limits.restart_clock(own);
    }
    let mut call = Call::new(session, found, request, limits);
    call.checkout = checkout;
    Ok(Hold::first(call, entry, skill_in_use))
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
        let call = Call::new(session.clone(), found, request.clone(), limits.for_report());
        call.span.in_scope(|| report(&call, &Err(error.clone())));
    }
    error
}
