//! The run step: takes the session's lock if it must, and runs the handler.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tracing::{Instrument, Span, dispatcher};

use super::CallKind;
use super::interruption::Stage;
use super::rounds::{use_round, wait_for};
use super::state::{Call, Decoded};
use crate::panic::catch_async;
use crate::sync::lock;
use crate::tool::{CallContext, CallError, CallErrorKind, Outcome, Run, Stop, in_round};

pub(super) async fn run(call: &Arc<Call>, arguments: Decoded<'_>) -> Outcome {
    let ticket = call.ticket()?;
    let session = &ticket.admission.checkout;
    // With the lock, a call is never run a second time, which one that was approved must not be.
    if !call.tool.is_read_only() || call.tool.needs_approval() || call.options.resumed.is_some() {
        session.lock().await?;
    }
    if session.has_discarded() {
        // The read-only tool that made this call is about to be run again.
        return Err(CallError::not_run(
            call.tool.name(),
            "the session has changed",
        ));
    }
    // The access level may have fallen during a wait for the approver or the lock.
    call.authorize()?;
    if call.options.resumed.is_some() {
        Box::pin(use_round(call)).await?;
    }
    let text = arguments.text.clone();
    let outcome = run_handler(call, arguments).await;

    // A read-only tool takes no lock unless it turns out to change the session. If another call has
    // saved the session meanwhile, it is run again on what that call left.
    if call.depth() == 0 && session.state().is_unsaved() {
        session.lock().await?;
    }
    if call.depth() == 0 && session.has_discarded() {
        session.redo();
        call.authorize()?;
        return run_handler(call, Decoded::text(text)).await;
    }
    outcome
}

async fn run_handler(call: &Arc<Call>, arguments: Decoded<'_>) -> Outcome {
    let name = call.tool.name();
    let needs_task = call.tool.is_blocking() || call.tool.is_destructive();
    // With no runtime, there are no workers to spare and nothing stops a handler.
    let Some(runtime) = needs_task.then(Handle::try_current).and_then(Result::ok) else {
        call.limits.begin(name, Stage::Begun)?;
        return match arguments.handler {
            Some(handler) => invoke(call, &arguments.text, handler).await,
            None => decode_and_invoke(call.clone(), arguments.text).await,
        };
    };
    // A task of its own cannot borrow from this one.
    drop(arguments.handler);
    let arguments = arguments.text;
    let task = if call.tool.is_blocking() {
        let thread = call
            .tool
            .threads()
            .take(call.scope.session.identified())
            .await;
        let (call, span) = (call.clone(), Span::current());
        // The caller may have a subscriber for its own thread alone.
        let subscriber = dispatcher::get_default(Clone::clone);
        runtime.spawn_blocking(move || {
            let _thread = thread;
            dispatcher::with_default(&subscriber, || {
                span.in_scope(|| invoke_blocking(call, arguments))
            })
        })
    } else {
        call.limits.begin(name, Stage::Detached)?;
        runtime.spawn(decode_and_invoke(call.clone(), arguments).in_current_span())
    };
    Detached {
        call,
        task: Some(task),
    }
    .join()
    .await
}

async fn decode_and_invoke(call: Arc<Call>, arguments: Arc<str>) -> Outcome {
    let _ticket = call.ticket()?;
    let context = CallContext(call.clone());
    let handler = call
        .prepare(&arguments, &context)?
        .map_err(|mismatch| call.invalid(&mismatch))?;
    invoke(&call, &arguments, handler).await
}

async fn invoke(call: &Arc<Call>, arguments: &str, handler: Run<'_>) -> Outcome {
    let handler = catch_async(|| handler.0);
    let ended = if call.tool.is_blocking() {
        Ok(handler.await)
    } else {
        in_round(Arc::as_ptr(call).addr(), handler).await
    };
    match ended {
        Ok(returned) => returned
            .map_err(|panic| CallError::panicked(call.tool.name(), &panic))?
            .map_err(|error| call.sent.error(CallErrorKind::Failed, &error)),
        Err(Stop::Unanswered(open)) => Err(wait_for(call, arguments, open).await),
        Err(Stop::Invalid(error)) => Err(error),
    }
}

fn invoke_blocking(call: Arc<Call>, arguments: Arc<str>) -> Outcome {
    // A call that was given up while it waited for a thread never starts.
    call.limits.begin(call.tool.name(), Stage::Detached)?;
    let mut handler = pin!(decode_and_invoke(call.clone(), arguments));
    // A sync handler finishes in its first poll, outside `block_on`, where it may itself block on the runtime.
    match handler
        .as_mut()
        .poll(&mut Context::from_waker(Waker::noop()))
    {
        Poll::Ready(outcome) => outcome,
        // A completer that waits is `async`, and can be stopped like any other future.
        Poll::Pending if call.kind == CallKind::Completion => {
            Handle::current().block_on(call.limits.enforce(call.tool.name(), || handler))
        }
        Poll::Pending => Handle::current().block_on(handler),
    }
}

/// A handler in a task of its own, which nothing stops halfway. If the wait for it is dropped, it is
/// left with its call, to be reported when it ends.
struct Detached<'a> {
    call: &'a Call,
    task: Option<JoinHandle<Outcome>>,
}

impl Detached<'_> {
    async fn join(mut self) -> Outcome {
        let Some(task) = &mut self.task else {
            return Err(CallError::shutting_down());
        };
        let outcome = outcome_of(task).await;
        self.task = None;
        outcome
    }
}

impl Drop for Detached<'_> {
    fn drop(&mut self) {
        lock(&self.call.abandoned).extend(self.task.take());
    }
}

pub(super) async fn outcome_of(task: &mut JoinHandle<Outcome>) -> Outcome {
    let lost = |_| {
        CallError::new(
            CallErrorKind::Cancelled,
            "The agent stopped before the tool had finished.",
        )
    };
    task.await.map_err(lost)?
}
