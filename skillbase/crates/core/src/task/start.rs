//! Takes a call off its request, which then waits for its outcome or for its handle.

use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::{FutureExt, select_biased};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};

use super::running::Origin;
use super::waiting::{relay_progress, still_working};
use super::{Running, Task};
use crate::agent::Session;
use crate::call::{Interruption, Stage, if_any};
use crate::tool::{CallError, CallErrorKind, CallOptions, Cancellation, Outcome, ToolInfo};
use crate::util::random::random_id;
use crate::util::sync::{BoxFuture, OnDrop, lock};

/// Starts a call to `tool` in an opened session. The future needs neither the session's lock nor its store.
pub(crate) fn start(
    session: &Session,
    tool: &ToolInfo,
    arguments: String,
    options: CallOptions,
) -> Result<BoxFuture<'static, Outcome>, CallError> {
    if Handle::try_current().is_err() {
        return Err(Interruption::NoRuntime.error(tool.name(), Stage::NotBegun));
    }
    let handle = random_id()
        .map_err(|error| CallError::new(CallErrorKind::Unavailable, error.to_string()))?;
    let task = Task::in_call(session, &handle, &options);
    let origin = Origin::Request {
        // A level that a tool has raised is not there in the requests that ask for the result.
        access: tool.access().min(session.own_access()),
        wants_handle: options.get().task_wait == Some(Duration::ZERO),
    };
    let running = Running::new(session, task.key(), &handle, tool.name(), origin);
    let (tell, told) = oneshot::channel();
    *lock(&running.request) = Some(tell);
    running.spawn(session.snapshot(), arguments, options.clone());
    Ok(Box::pin(wait(task, running, told, options)))
}

async fn wait(
    task: Task,
    running: Arc<Running>,
    mut told: oneshot::Receiver<Outcome>,
    options: CallOptions,
) -> Outcome {
    let (fields, began) = (options.get(), Instant::now());
    // A lost connection does not end work that has begun. A call that is awaited to its end stops when it is dropped, as any does.
    let outlasts_request =
        || running.is_recorded() && fields.task_wait.is_some_and(|wait| !wait.is_zero());
    let dropped = OnDrop::new(&running, |running| {
        if !outlasts_request() {
            running.cancel();
        }
    });
    let interrupted = |why: Interruption| {
        let call = running.call.get().and_then(std::sync::Weak::upgrade);
        Err(why.error(
            &running.tool,
            call.map_or(Stage::NotBegun, |call| call.limits.stage()),
        ))
    };
    let mut changes = running.state.subscribe();
    let has_waited = async {
        match fields.task_wait {
            Some(wait) => sleep(wait).await,
            None => pending().await,
        }
        _ = running
            .state
            .subscribe()
            .wait_for(|state| state.holder.is_some())
            .await;
    };
    let is_asking = async {
        while !changes.borrow_and_update().is_asking() {
            relay_progress(&mut changes, &options).await;
        }
    };
    select_biased! {
        outcome = (&mut told).fuse() => if let Ok(outcome) = outcome {
            dropped.disarm();
            return outcome;
        },
        () = if_any(fields.cancellation.as_ref().map(Cancellation::cancelled)).fuse() => {
            if !(fields.cancellation_is_disconnect && outlasts_request()) {
                running.cancel();
            }
            return interrupted(Interruption::Cancelled);
        }
        () = if_any(fields.shutdown.as_ref().map(Cancellation::cancelled)).fuse() => {
            // A handle is of use only if another process can go on with the task.
            if !outlasts_request() || !running.worker.store.is_shared() || !running.state.borrow().is_repeatable {
                return interrupted(Interruption::ShuttingDown);
            }
        }
        () = pin!(has_waited.fuse()) => {}
        () = pin!(is_asking.fuse()) => {}
    }
    dropped.disarm();

    // From here on the outcome goes to the store, unless it has come just now.
    let was_awaited = lock(&running.request).take().is_some();
    if !was_awaited && let Ok(outcome) = told.try_recv() {
        return outcome;
    }
    match fields.task_wait {
        _ if !running.is_recorded() => Err(CallError::shutting_down()),
        Some(wait) if was_awaited || wait.is_zero() => {
            if !running.state.borrow().has_handle {
                running.state.send_modify(|state| state.has_handle = true);
                _ = running.sync().await;
                // That write may have failed, or have overtaken a newer one of the task's own.
                running.wake();
            }
            let state = running.state.borrow();
            Ok(still_working(
                &running.handle,
                state.progress.as_ref(),
                state.is_asking(),
            ))
        }
        wait => {
            task.wait_for(
                wait.map(|wait| wait.saturating_sub(began.elapsed())),
                &options,
            )
            .await
        }
    }
}
