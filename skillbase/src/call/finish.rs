//! The last step: saves the session, and reports the call once, with its real outcome.

use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tracing::Instrument;

use super::interruption::Stage;
use super::limits::Limits;
use super::report::report;
use super::run::outcome_of;
use super::state::{Call, Ticket};
use super::{Request, Scope};
use crate::sync::lock;
use crate::tool::{CallError, CallErrorKind, Cause, Outcome};

/// How long a handler that was left to finish may keep its session's other calls waiting.
const LOCK_GRACE: Duration = Duration::from_secs(30);

/// Gives the caller's answer. If a handler was left to finish, the rest happens when it has.
pub(super) async fn finish(call: &Arc<Call>, ticket: Arc<Ticket>, outcome: Outcome) -> Outcome {
    let mut outcome = outcome.map_err(|error| match error.cause() {
        Cause::CallersOwnWords => error,
        _ => error.for_sender_of(|| call.sent.text()),
    });
    let abandoned = std::mem::take(&mut *lock(&call.abandoned));
    let is_left_running = !abandoned.is_empty() && call.limits.stage() == Stage::Detached;
    let (true, Ok(runtime)) = (is_left_running, Handle::try_current()) else {
        return conclude(call, &ticket, outcome).await;
    };
    if call.tool.takes_context() {
        // The caller can be told the conversation's handle only now. A failure is logged.
        _ = Box::pin(ticket.admission.checkout.keep_for_later()).await;
    }
    // Middleware may have given up on one attempt and answered with another, which is then the outcome.
    let is_concluded = outcome.is_ok();
    if is_concluded {
        outcome = conclude(call, &ticket, outcome).await;
    }
    let call = call.clone();
    let rest = async move {
        match wait_for(abandoned, &call, &ticket).await {
            Some(late) if !is_concluded => _ = conclude(&call, &ticket, late).await,
            _ => _ = save(&call, &ticket).await,
        }
    };
    runtime.spawn(rest.in_current_span());
    outcome
}

/// The outcome of the last of the handlers that were left to finish.
async fn wait_for(
    handlers: Vec<JoinHandle<Outcome>>,
    call: &Call,
    ticket: &Ticket,
) -> Option<Outcome> {
    let mut last = None;
    for mut handler in handlers {
        last = loop {
            if let Ok(outcome) = timeout(LOCK_GRACE, outcome_of(&mut handler)).await {
                break Some(outcome);
            }
            if call.depth() == 0 || call.limits.is_outermost_over() {
                save(call, ticket).await;
                ticket.admission.checkout.unlock().await;
            }
        };
    }
    last
}

/// Tells whether nothing was lost.
async fn save(call: &Call, ticket: &Ticket) -> bool {
    let session = &ticket.admission.checkout;
    // Without the lock, an inner call leaves the saving to the outermost, which can be run again.
    let is_ours = call.depth() == 0 || session.can_save() || call.limits.is_outermost_over();
    let is_lost = is_ours && session.save().await.is_err();
    if is_lost {
        tracing::warn!("what the call changed in its session may be lost");
    }
    !is_lost
}

async fn conclude(call: &Call, ticket: &Ticket, mut outcome: Outcome) -> Outcome {
    if !save(call, ticket).await {
        let has_run = outcome
            .as_ref()
            .err()
            .is_none_or(|error| error.kind() == CallErrorKind::Failed);
        if has_run && call.limits.stage() != Stage::NotBegun {
            outcome = Err(not_saved(call.tool.name()));
        }
    }
    report(call, &outcome);
    outcome
}

fn not_saved(tool: &str) -> CallError {
    let message = format!(
        "`{tool}` ran, but its changes to the session may be lost. The session ended or its store failed during the call. \
         Check whether it took effect before you repeat it."
    );
    CallError::new(CallErrorKind::Failed, message)
}

/// Reports a call that was not admitted, if its tool is known.
pub(super) fn report_refusal(
    scope: Scope,
    request: Request,
    limits: Arc<Limits>,
    error: CallError,
) -> CallError {
    let name = request.target.name().to_owned();
    let error = error.for_sender_of(|| name);
    if let Ok(call) = Call::look_up(scope, request, limits) {
        call.span.in_scope(|| report(&call, &Err(error.clone())));
    }
    error
}
