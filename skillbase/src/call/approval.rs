//! Approval: the last middleware, and the single use of one that was given later.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use super::Approval;
use super::state::Call;
use crate::panic::catch_async;
use crate::session::PendingCall;
use crate::sync::lock;
use crate::text::sentence;
use crate::tool::{CallError, CallErrorKind, Cause, ToolError};

/// How long the store remembers a used approval. A session also remembers its latest.
const USED_LIFETIME: Duration = Duration::from_secs(3600);

/// Lets the call go on if it needs no approval, or has one for exactly these arguments.
pub(super) async fn approve(
    call: &Call,
    requested: &str,
    arguments: &Arc<str>,
) -> Result<(), CallError> {
    let name = call.tool.name();
    let resumed = call.options.approved.as_ref();
    let is_approved = resumed.is_some_and(|pending| pending.covers(requested, arguments))
        || lock(&call.approved).as_ref() == Some(arguments);
    if is_approved || !call.tool.needs_approval() {
        return Ok(());
    }
    match ask_approver(call, arguments).await? {
        Approval::Approve => {
            *lock(&call.approved) = Some(arguments.clone());
            Ok(())
        }
        Approval::Deny(reason) => {
            let denial = ToolError::new(sentence(&format!("`{name}` was not approved: {reason}")));
            Err(call.sent.error(CallErrorKind::Refused, &denial))
        }
        Approval::Defer if call.depth() > 0 => Err(CallError::not_run(
            name,
            "it needs approval, which cannot be asked for from inside another tool; call it directly",
        )),
        Approval::Defer => {
            let pending =
                PendingCall::new(call.scope.session.identified(), name, requested, arguments);
            let why = match resumed {
                Some(_) => {
                    "middleware changed its arguments after they were approved, so it needs approval again"
                }
                None => "it needs approval first",
            };
            Err(pending.map_or_else(
                |error| call.sent.error(CallErrorKind::Unavailable, &error.into()),
                |pending| CallError::needs_approval(pending, why),
            ))
        }
    }
}

async fn ask_approver(call: &Call, arguments: &Arc<str>) -> Result<Approval, CallError> {
    let Some(approver) = &call.settings().hooks.approver else {
        return Ok(Approval::Defer);
    };
    let _clock_stopped = call
        .limits
        .wait_for_person(call.settings().approval_timeout);
    let approval = catch_async(|| approver(call.info(arguments.clone()))).await;
    approval.map_err(|panic| CallError::panicked(call.tool.name(), &panic))
}

/// Uses up the approval of a resumed call. This comes last before the handler, so that a call that
/// is refused for any other reason can be tried again.
pub(super) async fn use_approval(call: &Call) -> Result<(), CallError> {
    let Some(pending) = &call.options.approved else {
        return Ok(());
    };
    // Middleware may retry within the one call that was approved.
    if call.has_used_approval.load(Ordering::SeqCst) {
        return Ok(());
    }
    let (session, id) = (&call.scope.session, pending.id());
    // The store may have marked it as used although no answer came.
    let in_doubt = |_| {
        let message = format!(
            "`{}` was not run: the session store is unavailable. It may need a new approval.",
            pending.tool()
        );
        CallError::new(CallErrorKind::Unavailable, message).caused_by(Cause::Store)
    };
    if session.has_used_approval(id)
        || !call
            .scope
            .store
            .use_once(id, USED_LIFETIME)
            .await
            .map_err(in_doubt)?
    {
        return Err(CallError::not_run(
            pending.tool(),
            "this approval has been used already",
        ));
    }
    session.note_used_approval(id);
    call.has_used_approval.store(true, Ordering::SeqCst);
    Ok(())
}
