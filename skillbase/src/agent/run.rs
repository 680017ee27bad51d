//! Runs a prepared call so that it always gets an answer: under a timeout, cancellation and the limit on calls.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, Waker};

use tokio::runtime::Handle;
use tracing::{Instrument, Span};

use super::call::{Call, Prepared, mismatch_error, prepare};
use super::guard::Panic;
use super::instance::Lease;
use super::{Agent, CallError, CallErrorKind};
use crate::sync::BoxFuture;
use crate::tool::{CallContext, Cancellation, ContextSource, Reply, ToolError, ToolInfo};

pub(super) type Outcome = Result<Reply, CallError>;

/// How far a call gets without waiting. Most get to the end, and so need no future, timer or place in flight.
pub(super) enum Started<'a> {
    Done(Outcome),
    Waiting(BoxFuture<'a, Outcome>),
}

impl<'a> Started<'a> {
    pub(super) fn later(rest: impl Future<Output = Outcome> + Send + 'a) -> Self {
        Self::Waiting(Box::pin(rest))
    }

    /// Starts in the current task, and waits for the rest.
    pub(super) async fn finish(start: impl FnOnce(&mut Context<'_>) -> Self) -> Outcome {
        let waker = poll_fn(|task| Poll::Ready(task.waker().clone())).await;
        let started = start(&mut Context::from_waker(&waker));
        match started {
            Self::Done(outcome) => outcome,
            Self::Waiting(rest) => rest.await,
        }
    }
}

impl Call<'_> {
    pub(super) async fn run(&self, (text, prepared): (&str, Prepared<'_>)) -> Outcome {
        Started::finish(|task| self.start_run(text, prepared, task)).await
    }

    pub(super) fn start_run<'c>(
        &'c self,
        text: &'c str,
        mut prepared: Prepared<'c>,
        task: &mut Context<'_>,
    ) -> Started<'c> {
        let agent = &self.scope.agent.0;
        let refuse = |kind, message: &str| Started::Done(Err(CallError::new(kind, message)));
        if agent.in_flight.load(Ordering::Relaxed) >= agent.settings.max_in_flight {
            return refuse(
                CallErrorKind::Busy,
                "Too many calls are running. Try again shortly.",
            );
        }
        if self
            .options
            .cancellation
            .as_ref()
            .is_some_and(Cancellation::is_cancelled)
        {
            return refuse(
                CallErrorKind::Cancelled,
                "The call was cancelled before it began.",
            );
        }
        if self.tool.is_blocking() || self.tool.is_destructive() {
            return Started::later(self.run_detached(text));
        }
        match Pin::new(&mut prepared).poll(task) {
            Poll::Ready(answer) => Started::Done(settle(self.tool, answer)),
            Poll::Pending => Started::later(async {
                let _place = InFlight::enter(self.scope.agent);
                self.supervise(async { settle(self.tool, prepared.await) })
                    .await
            }),
        }
    }

    /// Runs the handler in a task of its own, which neither a timeout nor a dropped call can stop halfway.
    async fn run_detached(&self, text: &str) -> Outcome {
        let runtime = runtime()?;
        let job = Detached {
            place: InFlight::enter(self.scope.agent),
            lease: self.lease.clone(),
            tool: self.tool.clone(),
            text: text.to_owned(),
            context: self.context().clone(),
        };
        let span = Span::current();
        let task = match self.tool.is_blocking() {
            true => runtime.clone().spawn_blocking(move || {
                span.in_scope(|| finish_on_this_thread(job.run(), &runtime))
            }),
            false => runtime.spawn(job.run().instrument(span)),
        };
        let lost = |_| {
            Err(CallError::new(
                CallErrorKind::Unavailable,
                "The agent stopped before the tool had finished.",
            ))
        };
        self.supervise(async { task.await.unwrap_or_else(lost) })
            .await
    }

    /// Waits for `work`, the timeout or the cancellation, whichever is first.
    async fn supervise(&self, work: impl Future<Output = Outcome>) -> Outcome {
        runtime()?;
        let limit = self
            .tool
            .timeout()
            .unwrap_or(self.scope.agent.0.settings.timeout);
        let mut signal = CancelOnDrop(Some(&self.context));
        let (mut work, mut timer) = (pin!(work), pin!(tokio::time::sleep(limit)));
        let mut cancelled = pin!(
            self.options
                .cancellation
                .as_ref()
                .map(Cancellation::cancelled)
        );
        let give_up = |kind: CallErrorKind, what: String| {
            let goes_on = self.tool.is_blocking() || self.tool.is_destructive();
            let caution = if goes_on {
                " It was left to finish, so check its effect before calling it again."
            } else {
                ""
            };
            Poll::Ready(Err(CallError::new(
                kind,
                format!("`{}` {what}.{caution}", self.tool.name()),
            )))
        };
        poll_fn(|context| {
            if let Poll::Ready(outcome) = work.as_mut().poll(context) {
                signal.0 = None;
                Poll::Ready(outcome)
            } else if cancelled
                .as_mut()
                .as_pin_mut()
                .is_some_and(|cancelled| cancelled.poll(context).is_ready())
            {
                give_up(CallErrorKind::Cancelled, "was cancelled".to_owned())
            } else if timer.as_mut().poll(context).is_ready() {
                give_up(
                    CallErrorKind::TimedOut,
                    format!("timed out after {limit:?}"),
                )
            } else {
                Poll::Pending
            }
        })
        .await
    }
}

fn settle(tool: &ToolInfo, answer: Result<Result<Reply, ToolError>, Panic>) -> Outcome {
    answer
        .map_err(|panic| CallError::panicked(tool.name(), &panic))?
        .map_err(|error| CallError::of_tool(CallErrorKind::Failed, &error))
}

fn runtime() -> Result<Handle, CallError> {
    Handle::try_current().map_err(|_| {
        CallError::new(
            CallErrorKind::Unavailable,
            "This tool must be called inside a Tokio runtime.",
        )
    })
}

/// A call that owns all it needs. Its arguments are decoded again, as the first decoding borrowed from the caller.
struct Detached {
    place: InFlight,
    lease: Arc<Lease>,
    tool: ToolInfo,
    text: String,
    context: CallContext,
}

impl Detached {
    async fn run(self) -> Outcome {
        let prepared = prepare(
            &self.place.0,
            &self.lease,
            &self.tool,
            &self.text,
            &self.context,
        )?;
        settle(
            &self.tool,
            prepared
                .map_err(|mismatch| mismatch_error(&self.tool, mismatch))?
                .await,
        )
    }
}

/// A sync handler finishes in its first poll, outside `block_on`, where it may itself block on the runtime.
fn finish_on_this_thread(work: impl Future<Output = Outcome>, runtime: &Handle) -> Outcome {
    let mut work = pin!(work);
    match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => runtime.block_on(work),
    }
}

/// A place among the calls in flight.
struct InFlight(Agent);

impl InFlight {
    fn enter(agent: &Agent) -> Self {
        agent.0.in_flight.fetch_add(1, Ordering::Relaxed);
        Self(agent.clone())
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.0.in_flight.fetch_sub(1, Ordering::Relaxed);
    }
}

/// Tells a handler that has a context that its answer is not wanted, however the wait for it ends.
struct CancelOnDrop<'a>(Option<&'a OnceLock<CallContext>>);

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(context) = self.0.and_then(OnceLock::get) {
            context.cancellation().cancel();
        }
    }
}
