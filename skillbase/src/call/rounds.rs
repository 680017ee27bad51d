//! Ends one round of a call with its questions, and lets the next begin only once.

use std::sync::atomic::Ordering;
use std::time::Duration;

use super::state::Call;
use crate::session::{Dialogue, PendingCall, Question, Target};
use crate::sync::lock;
use crate::tool::{CallError, CallErrorKind, Cause};

/// How many times one call may wait for its user.
const MAX_ROUNDS: usize = 32;
/// The most that a call's questions, answers and remembered values may come to, as JSON.
const MAX_DIALOGUE_BYTES: usize = 1 << 20;
/// How long the store remembers that a round was answered, past the time when it expires.
const USED_LIFETIME: Duration = Duration::from_secs(3600);
/// Redis refuses an expiry that is too far off.
const LONGEST_LIFETIME: Duration = Duration::from_secs(3650 * 86_400);

/// The error of a call that waits for the answers to `open`.
pub(super) fn wait_for(call: &Call, arguments: &str, open: Vec<Question>) -> CallError {
    pending_call(call, arguments, open).map_or_else(|error| error, CallError::waiting)
}

pub(super) fn pending_call(
    call: &Call,
    arguments: &str,
    open: Vec<Question>,
) -> Result<PendingCall, CallError> {
    let name = call.tool.name();
    let is_approval = open.iter().any(Question::is_approval);
    if call.depth() > 0 {
        let need = if is_approval {
            "approval"
        } else {
            "an answer from the user"
        };
        let why = format!(
            "it needs {need}, which cannot be asked for from inside another tool; call it directly"
        );
        return Err(CallError::not_run(name, &why));
    }
    let is_plain = is_approval
        && call.options.resumed.is_none()
        && call.tool.approval_wording().is_none()
        && matches!(call.target, Target::Tool(_));
    let dialogue = (!is_plain)
        .then(|| dialogue(call, arguments, open))
        .transpose()?;
    let requested = call.sent.checked.get().map_or(arguments, |checked| checked);
    PendingCall::new(
        call.scope.session.identified(),
        name,
        requested,
        arguments,
        dialogue,
    )
    .map_err(|error| call.sent.error(CallErrorKind::Unavailable, &error.into()))
}

fn dialogue(call: &Call, arguments: &str, open: Vec<Question>) -> Result<Dialogue, CallError> {
    let earlier_rounds = call
        .dialogue()
        .map_or(usize::from(call.options.resumed.is_some()), |earlier| {
            earlier.round
        });
    let dialogue = Dialogue {
        target: match &call.target {
            // A forwarding tool has handed the call over.
            Target::Tool(_) => Target::Tool(call.tool.name().to_owned()),
            other => other.clone(),
        },
        call_id: call.id().to_owned(),
        round: earlier_rounds.saturating_add(1),
        expiry: Dialogue::expiry_after(call.settings().approval_timeout),
        is_approved: lock(&call.approved).as_deref() == Some(arguments),
        answered: call.answers_so_far(&open),
        remembered: call.remembered(),
        open,
    };
    let excess = if dialogue.round > MAX_ROUNDS {
        format!("it has asked the user {MAX_ROUNDS} times, which is the limit")
    } else if serde_json::to_vec(&dialogue).map_or(0, |json| json.len()) > MAX_DIALOGUE_BYTES {
        format!(
            "its questions and answers are over the limit of {} MiB",
            MAX_DIALOGUE_BYTES >> 20
        )
    } else {
        return Ok(dialogue);
    };
    Err(CallError::new(
        CallErrorKind::Failed,
        format!("`{}` did not finish: {excess}.", call.tool.name()),
    ))
}

/// Uses up the round that a call was resumed from. This comes as late as it can, so that a call that is refused
/// for any other reason can be tried again.
pub(super) async fn use_round(call: &Call) -> Result<(), CallError> {
    let Some(pending) = &call.options.resumed else {
        return Ok(());
    };
    // Middleware may retry within the one round.
    if call.has_used_round.load(Ordering::SeqCst) {
        return Ok(());
    }
    let (session, id, name) = (&call.scope.session, pending.id(), pending.tool());
    let (spent, next_step) = if pending.needs_approval() {
        (
            "this approval has been used already",
            "It may need a new approval.",
        )
    } else {
        (
            "its question has been answered already",
            "It may have to be called afresh.",
        )
    };
    // The store may have marked it as used although no answer came.
    let in_doubt = |_| {
        let message =
            format!("`{name}` was not run: the session store is unavailable. {next_step}");
        CallError::new(CallErrorKind::Unavailable, message).caused_by(Cause::Store)
    };
    // A plain approval never expires, so the session remembers it too, for longer than the store does.
    let time_left = pending.dialogue().map(Dialogue::time_left);
    if time_left.is_none() {
        call.ticket()?.admission.checkout.lock().await?;
    }
    let lifetime = USED_LIFETIME + time_left.unwrap_or_default().min(LONGEST_LIFETIME);
    if session.has_used_approval(id)
        || !call
            .scope
            .home
            .store()
            .use_once(session.identified(), id, lifetime)
            .await
            .map_err(in_doubt)?
    {
        return Err(CallError::not_run(name, spent).caused_by(Cause::Spent));
    }
    if time_left.is_none() {
        session.note_used_approval(id);
    }
    call.has_used_round.store(true, Ordering::SeqCst);
    Ok(())
}
