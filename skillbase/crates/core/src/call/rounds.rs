//! Ends one round of a call with its questions, and lets the next begin only once.

use std::sync::atomic::Ordering;

use super::{Call, counting};
use crate::session::{Dialogue, PendingCall, Question, Sent, StoreError, Target};
use crate::tool::{CallError, CallErrorKind, Cause};

/// How many times one call may wait for its user.
const MAX_ROUNDS: usize = 32;
/// The most that a call's questions, answers and remembered values may come to, as JSON.
const MAX_DIALOGUE_BYTES: usize = 1 << 20;

/// The error of a call that waits for the answers to `open`.
pub(super) async fn wait_for(call: &Call, arguments: &str, open: Vec<Question>) -> CallError {
    let pending = Box::pin(pending_call(call, arguments, open)).await;
    pending.map_or_else(|error| error, CallError::waiting)
}

/// Closes the round that the call came from, if there is one, so that only the new one can be answered.
pub(super) async fn pending_call(
    call: &Call,
    arguments: &str,
    open: Vec<Question>,
) -> Result<PendingCall, CallError> {
    let name = call.tool.name();
    if call.is_nested() {
        let need = if open.iter().any(Question::is_approval) {
            "approval"
        } else {
            "an answer from the user"
        };
        let why = format!(
            "it needs {need}, which cannot be asked for from inside another tool; call it directly"
        );
        return Err(CallError::not_run(name, &why));
    }
    use_round(call).await?;
    let requested = call.checked_arguments();
    let dialogue = dialogue(call, open)?;
    let pending = PendingCall::new(
        call.session.state.identified(),
        name,
        &requested,
        arguments,
        dialogue,
    )
    .map_err(|error| {
        CallError::of_tool(CallErrorKind::Unavailable, &error.into(), || {
            call.sent_text()
        })
    })?;
    let (agent, caller) = (&call.settings().name, call.session.state.identified());
    call.session
        .agent
        .store()
        .open(agent, caller, &pending)
        .await?;
    Ok(pending)
}

fn dialogue(call: &Call, open: Vec<Question>) -> Result<Dialogue, CallError> {
    let earlier_rounds = call.dialogue().map_or(
        usize::from(call.options.get().resumed.is_some()),
        |earlier| earlier.round,
    );
    let target = call.rare().target.clone();
    let dialogue = Dialogue {
        // A tool is named as it was found, since another may have forwarded the call.
        target: target.unwrap_or_else(|| Target::Tool(call.tool.name().to_owned().into())),
        call_id: call.id(),
        round: earlier_rounds.saturating_add(1),
        expiry: Dialogue::expiry_after(call.settings().question_lifetime(&call.options)),
        asked_by: Some(call.instance.identity().to_owned()),
        sent: call.options.get().question_lifetime.map(|lifetime| Sent {
            lifetime,
            conversation: call.options.get().conversation.as_deref().map(Into::into),
        }),
        task: None,
        is_counted: counting::is_counted(call),
        // Every other question comes after the approval.
        is_approved: call.tool.needs_approval() && !open.iter().any(Question::is_approval),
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

/// Refuses a resumed call if another skill has taken the place of the one that asked.
pub(super) fn check_asker(call: &Call) -> Result<(), CallError> {
    let Some(pending) = &call.options.get().resumed else {
        return Ok(());
    };
    let asker = call
        .dialogue()
        .and_then(|earlier| earlier.asked_by.as_deref());
    if asker.unwrap_or(call.instance.key()) == call.instance.identity() {
        return Ok(());
    }
    let why = format!(
        "the skill that this {} was for is gone; call it afresh",
        pending.kind_in_words()
    );
    Err(CallError::not_run(pending.tool(), &why).caused_by(Cause::Spent))
}

/// Uses up the round that a call was resumed from. This comes as late as it can, so that a call that is refused
/// for any other reason can be tried again.
pub(super) async fn use_round(call: &Call) -> Result<(), CallError> {
    let Some(pending) = &call.options.get().resumed else {
        return Ok(());
    };
    // Middleware may retry within the one round.
    if pending.is_used.load(Ordering::SeqCst) {
        return Ok(());
    }
    let (session, store) = (&call.session.state, call.session.agent.store());
    let was_open = if session.has_used_approval(pending.id()) || store.is_closed_here(pending) {
        Ok(false)
    } else {
        store
            .close(&call.settings().name, session.identified(), pending)
            .await
    };
    if was_open != Ok(true) {
        return Err(not_open(pending, was_open.err()));
    }
    pending.is_used.store(true, Ordering::SeqCst);
    Ok(())
}

fn not_open(pending: &PendingCall, failure: Option<StoreError>) -> CallError {
    let (name, what) = (pending.tool(), pending.kind_in_words());
    // The store may have marked it as used although no answer came.
    if failure.is_some() {
        let message = format!(
            "`{name}` was not run: the session store is unavailable. It may need a new {what}."
        );
        return CallError::new(CallErrorKind::Unavailable, message).caused_by(Cause::Store);
    }
    let spent = if pending.needs_approval() {
        "this approval has been used already"
    } else {
        "its question has been answered already"
    };
    let why = if pending.sent().is_some() {
        tracing::warn!(
            "an answer came for a question that is not open in this store; if it was asked by another replica or before a \
             restart, share a store with SKILLBASE_REDIS_URL or `session_store`"
        );
        format!(
            "{spent}, or the server no longer has it. If it is still wanted, call it afresh to ask again"
        )
    } else {
        format!("{spent}, or was withdrawn")
    };
    CallError::not_run(name, &why).caused_by(Cause::Spent)
}
