//! The last step: saves the session, and reports the call once, with its real outcome.

use std::sync::Arc;

use tracing::Instrument;

use super::limits::{Limits, Stage};
use super::run::outcome_of;
use super::state::{Call, Ticket};
use super::{CallKind, Request, Scope};
use crate::panic::{Panic, catch};
use crate::sync::lock;
use crate::tool::{CallError, CallErrorKind, Cause, Outcome};

/// Gives the caller's answer. If a handler was left to finish, the rest happens when it has.
pub(super) async fn finish(call: &Arc<Call>, ticket: Arc<Ticket>, outcome: Outcome) -> Outcome {
    let outcome = outcome.map_err(|error| match error.cause() {
        Cause::CallersOwnWords => error,
        _ => error.for_sender_of(|| call.sent.text()),
    });
    let mut abandoned = std::mem::take(&mut *lock(&call.abandoned));
    let last = abandoned
        .pop()
        .filter(|_| call.limits.stage() == Stage::Detached);
    let (Some(mut last), Ok(runtime)) = (last, tokio::runtime::Handle::try_current()) else {
        return conclude(call, &ticket, outcome).await;
    };
    let call = call.clone();
    let rest = async move {
        for earlier in &mut abandoned {
            _ = outcome_of(earlier).await;
        }
        _ = conclude(&call, &ticket, outcome_of(&mut last).await).await;
    };
    runtime.spawn(rest.in_current_span());
    outcome
}

async fn conclude(call: &Call, ticket: &Ticket, mut outcome: Outcome) -> Outcome {
    let session = &ticket.admission.checkout;
    // Without the lock, an inner call leaves the saving to the outermost, which can be run again.
    let is_ours_to_save = call.depth() == 0 || session.can_save();
    if is_ours_to_save && session.save().await.is_err() {
        tracing::warn!("what the call changed in its session may be lost");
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
        "`{tool}` ran, but its changes to the session may be lost. The session store failed during the call. \
         Check whether it took effect before you repeat it."
    );
    CallError::new(CallErrorKind::Failed, message)
}

fn report(call: &Call, outcome: &Outcome) {
    if !call.span.is_disabled() {
        match outcome {
            Ok(_) => call.span.record("outcome", "Ok"),
            Err(error) => call
                .span
                .record("outcome", tracing::field::debug(error.kind())),
        };
        call.span
            .record("duration_us", call.limits.elapsed().as_micros());
    }
    tracing::info!("answered");

    let observers = &call.settings().hooks.after_call;
    if observers.is_empty() || call.kind != CallKind::Tool {
        return;
    }
    let info = call.info(lock(&call.arguments).clone());
    for observer in observers {
        if let Err(Panic(text)) = catch(|| observer(&info, outcome)) {
            tracing::error!(panic = %text, "an `after_call` hook panicked");
        }
    }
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
