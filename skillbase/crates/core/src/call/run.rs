//! The run step: asks the user and takes the session's lock if it must, and then runs the handler.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use tokio::runtime::Handle;
use tokio::task::JoinError;
use tracing::{Instrument, Span, dispatcher};

use super::decode::Decoded;
use super::interruption::Stage;
use super::questions::ask_user;
use super::rounds::{use_round, wait_for};
use super::{Call, CallKind, counting};
use crate::session::Checkout;
use crate::task::Running;
use crate::tool::{CallContext, CallError, CallErrorKind, Outcome, Run, Stop, ToolError, in_round};
use crate::util::panic::Catching;
use crate::util::sync::wait_or_hand_over;

pub(super) async fn ask_and_run(call: &Arc<Call>, arguments: Decoded<'_>) -> Outcome {
    let has_answers = call.task().map_or(Ok(false), |task| {
        task.restore_answers(call, &arguments.text)
    })?;
    if call.may_ask_first() && !has_answers {
        Box::pin(ask_user(call, &arguments.text)).await?;
    }
    if let Some(limit) = counting::limit_of(call) {
        Box::pin(counting::count(call, limit)).await?;
    }
    match (call.checkout(), call.task()) {
        (Some(checkout), _) => Box::pin(run_in_stored_session(call, checkout, arguments)).await,
        (None, Some(task)) => Box::pin(run_as_task(call, task, arguments)).await,
        (None, None) => run_once(call, arguments).await,
    }
}

/// No work begins before the task is in the store.
async fn run_as_task(call: &Arc<Call>, task: &Arc<Running>, arguments: Decoded<'_>) -> Outcome {
    Box::pin(task.admit(call)).await?;
    Box::pin(use_round(call)).await?;
    Box::pin(task.record(call, &arguments.text)).await?;
    let outcome = run_once(call, arguments).await;
    if call.session.state.has_refused_access() {
        let cause = "a task cannot call `set_access`, since it holds no lock on its session; do that in a tool that is no task";
        let error = ToolError::new(
            "The task ran, but the change of access level that it asked for was not made.",
        )
        .with_detail(cause);
        return Err(CallError::of_tool(
            CallErrorKind::Failed,
            &error,
            String::new,
        ));
    }
    outcome
}

async fn run_in_stored_session(
    call: &Arc<Call>,
    session: &Checkout,
    arguments: Decoded<'_>,
) -> Outcome {
    // With the lock, a call is never run a second time, which one that was approved must not be.
    if !call.tool.is_read_only()
        || call.tool.needs_approval()
        || call.options.get().resumed.is_some()
    {
        session.lock().await?;
    }
    if session.has_discarded() {
        // The read-only tool that made this call is about to be run again.
        return Err(CallError::not_run(
            call.tool.name(),
            "the session has changed",
        ));
    }
    let text = arguments.text.clone();
    let outcome = run_once(call, arguments).await;

    // A read-only tool takes no lock unless it turns out to change the session. If another call has
    // saved the session meanwhile, it is run again on what that call left.
    if !call.is_nested() && session.state().is_unsaved() {
        session.lock().await?;
    }
    if !call.is_nested() && session.has_discarded() {
        session.redo();
        return run_once(call, Decoded::text(text)).await;
    }
    outcome
}

async fn run_once(call: &Arc<Call>, arguments: Decoded<'_>) -> Outcome {
    // The access level may have fallen during a wait for the approver or the lock.
    call.authorize()?;
    if call.options.get().resumed.is_some() {
        Box::pin(use_round(call)).await?;
    }
    let runs_apart = call.tool.is_blocking() || call.tool.is_destructive();
    // With no runtime, there are no workers to spare and nothing stops a handler.
    if let Some(runtime) = runs_apart.then(Handle::try_current).and_then(Result::ok) {
        return Box::pin(run_apart(call, arguments, runtime)).await;
    }
    call.limits.begin(call.tool.name(), Stage::Begun)?;
    match arguments.handler {
        Some(handler) => invoke(call, &arguments.text, handler).await,
        None => Box::pin(decode_and_invoke(call.clone(), arguments.text.into())).await,
    }
}

/// Nothing stops such a handler halfway. If the wait for it is dropped, it is reported when it ends.
async fn run_apart(call: &Arc<Call>, arguments: Decoded<'_>, runtime: Handle) -> Outcome {
    // A task of its own cannot borrow from this one.
    drop(arguments.handler);
    let arguments = arguments.text.into_owned();
    let unstoppable = &call.session.agent.capacity().unstoppable;
    let task = if call.tool.is_blocking() {
        let thread = call
            .tool
            .threads()
            .take(call.session.state.identified())
            .await;
        let (call, span, credentials) = (call.clone(), Span::current(), call.credentials().clone());
        // The caller may have a subscriber for its own thread alone.
        let subscriber = dispatcher::get_default(Clone::clone);
        let held = (thread, unstoppable.token());
        runtime.spawn_blocking(move || {
            let _held = held;
            dispatcher::with_default(&subscriber, || {
                span.in_scope(|| credentials.redacted_during(|| invoke_blocking(call, arguments)))
            })
        })
    } else {
        call.limits.begin(call.tool.name(), Stage::Detached)?;
        let handler = decode_and_invoke(call.clone(), arguments).in_current_span();
        unstoppable.spawn_on(call.credentials().redacted_in(handler), &runtime)
    };
    outcome_of(wait_or_hand_over(task, |task| call.rare().abandoned.push(task)).await)
}

async fn decode_and_invoke(call: Arc<Call>, arguments: String) -> Outcome {
    let _hold = call.hold()?;
    let context = CallContext(call.clone());
    let handler = call
        .prepare(&arguments, &context)?
        .map_err(|mismatch| CallError::invalid(call.tool.name(), mismatch.to_fault().into()))?;
    invoke(&call, &arguments, handler).await
}

async fn invoke(call: &Arc<Call>, arguments: &str, handler: Run<'_>) -> Outcome {
    let handler = Catching::new(handler.0);
    let ended = if call.tool.is_blocking() {
        Ok(handler.await)
    } else {
        in_round(Arc::as_ptr(call).addr(), handler).await
    };
    match ended {
        Ok(returned) => returned
            .map_err(|panic| CallError::panicked(call.tool.name(), &panic))?
            .map_err(|error| {
                CallError::of_tool(CallErrorKind::Failed, &error, || call.sent_text())
            }),
        Err(Stop::Unanswered(open)) => Err(wait_for(call, arguments, open).await),
        Err(Stop::Failed(error)) => Err(error),
    }
}

fn invoke_blocking(call: Arc<Call>, arguments: String) -> Outcome {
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

pub(super) fn outcome_of(joined: Result<Outcome, JoinError>) -> Outcome {
    let stopped = "The agent stopped before the tool had finished.";
    joined.map_err(|_| CallError::new(CallErrorKind::Cancelled, stopped))?
}
