//! The last step: saves the session, and reports the call once, with its real outcome.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::timeout;
use tracing::Instrument;

use super::Call;
use super::interruption::Stage;
use super::report::report;
use super::run::outcome_of;
use super::state::Hold;
use crate::tool::{CallError, CallErrorKind, Outcome};
use crate::util::panic::catch;
use crate::util::sync::{run_detached, wait_or_hand_over};

/// How long a handler that was left to finish may keep its session's other calls waiting.
const LOCK_GRACE: Duration = Duration::from_secs(30);

/// Gives the caller's answer. If a handler was left to finish, the save and the report wait for it in a task.
pub(super) async fn finish(hold: Hold, outcome: Outcome) -> Outcome {
    let call = &hold.call;
    let outcome = outcome.map_err(|error| {
        if error.is_in_callers_words() {
            error
        } else {
            error.for_sender_of(|| call.sent_text())
        }
    });
    if call.checkout().is_none() && !call.has_abandoned_handlers() {
        call.session.state.announce_new_catalog(&call.session.state);
        report(call, &outcome);
        call.limits.end();
        return outcome;
    }
    // From here the call may wait for its store, and must go on even if its caller does not.
    let rest = call
        .credentials()
        .clone()
        .redacted_in(finish_slowly(hold, outcome));
    wait_or_hand_over(rest.in_current_span().boxed(), run_detached).await
}

/// Ends a call whose future was dropped, as if it had been cancelled.
pub(super) fn finish_dropped(call: &Arc<Call>) {
    let error = call.cancel();
    if let Ok(hold) = call.hold() {
        _ = catch(|| run_detached(call.credentials().redacted_in(finish(hold, Err(error)))));
    }
}

async fn finish_slowly(hold: Hold, mut outcome: Outcome) -> Outcome {
    let call = &hold.call;
    let abandoned = std::mem::take(&mut call.rare().abandoned);
    let is_left_running = !abandoned.is_empty() && call.limits.stage() == Stage::Detached;
    let (true, Ok(runtime)) = (is_left_running, Handle::try_current()) else {
        let outcome = conclude(call, outcome).await;
        call.limits.end();
        return outcome;
    };
    if let Some(checkout) = call.checkout().filter(|_| call.tool.takes_context()) {
        // The caller can be told the conversation's handle only now. A failure is logged.
        _ = checkout.keep_for_later().await;
    }
    // Middleware may have given up on one attempt and answered with another, which is then the outcome.
    let is_concluded = outcome.is_ok();
    if is_concluded {
        outcome = conclude(call, outcome).await;
    }
    let rest = call.credentials().clone().redacted_in(async move {
        let call = &hold.call;
        match wait_for(abandoned, call).await {
            Some(late) if !is_concluded => _ = conclude(call, late).await,
            _ => _ = save(call).await,
        }
        call.limits.end();
    });
    runtime.spawn(rest.in_current_span());
    outcome
}

/// The outcome of the last of the handlers that were left to finish.
async fn wait_for(handlers: Vec<JoinHandle<Outcome>>, call: &Call) -> Option<Outcome> {
    let mut last = None;
    for mut handler in handlers {
        last = loop {
            if let Ok(joined) = timeout(LOCK_GRACE, &mut handler).await {
                break Some(outcome_of(joined));
            }
            if !call.is_nested() || call.limits.is_outermost_over() {
                save(call).await;
                if let Some(checkout) = call.checkout() {
                    checkout.unlock().await;
                }
            }
        };
    }
    last
}

/// Tells whether nothing was lost.
async fn save(call: &Call) -> bool {
    let Some(checkout) = call.checkout() else {
        call.session.state.announce_new_catalog(&call.session.state);
        return true;
    };
    // Without the lock, an inner call leaves the saving to the outermost, which can be run again.
    let is_ours = !call.is_nested() || checkout.can_save() || call.limits.is_outermost_over();
    let is_lost = is_ours && Box::pin(checkout.save()).await.is_err();
    if is_lost {
        tracing::warn!("what the call changed in its session may be lost");
    }
    !is_lost
}

async fn conclude(call: &Call, mut outcome: Outcome) -> Outcome {
    if !save(call).await {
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
