//! A call's time limit and cancellation, which cover every step of it.

use std::future::{pending, poll_fn};
use std::pin::pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::task::Poll;
use std::time::Duration;

use futures_util::{FutureExt, select_biased};
use tokio::runtime::Handle;
use tokio::sync::Notify;
use tokio::task::coop::unconstrained;
use tokio::time::{Instant, sleep_until};

use super::Call;
use super::interruption::{Interruption, Stage};
use crate::tool::{CallError, CallOptions, Cancellation};
use crate::util::sync::{BoxFuture, lock};

pub(crate) struct Limits {
    /// What the handler watches. Few do, so it is made when one first asks.
    cancellation: OnceLock<Cancellation>,
    by_host: Option<Cancellation>,
    shutdown: Option<Cancellation>,
    /// The call that made this one. Its end interrupts this one, and so does its interruption, unless its tool is left to finish.
    pub(super) parent: Option<Arc<Call>>,
    state: Mutex<State>,
    changed: Notify,
    started: Instant,
}

#[derive(Default)]
struct State {
    /// When the call is interrupted if nothing else happens, and as what.
    deadline: Option<(Instant, Interruption)>,
    /// The clock stands still while anyone waits for a person.
    pauses: usize,
    paused: Option<Paused>,
    interruption: Option<Interruption>,
    stage: Stage,
    has_ended: bool,
    has_inner_calls: bool,
}

struct Paused {
    since: Instant,
    deadline: Option<(Instant, Interruption)>,
}

fn deadline(
    from: Instant,
    limit: Duration,
    why: fn(Duration) -> Interruption,
) -> Option<(Instant, Interruption)> {
    Some((from.checked_add(limit)?, why(limit)))
}

impl Limits {
    pub(super) fn new(timeout: Duration, options: &CallOptions) -> Self {
        let options = options.get();
        let mut limits = Self::starting_now(Some(timeout));
        limits.by_host.clone_from(&options.cancellation);
        limits.shutdown.clone_from(&options.shutdown);
        if let Some(watched) = &options.handler_cancellation {
            limits.cancellation = watched.clone().into();
        }
        limits
    }

    /// The limits of a call that a tool makes. A tool that is left to finish gives each of its calls a clock of its own.
    pub(super) fn inside(parent: &Arc<Call>) -> Self {
        lock(&parent.limits.state).has_inner_calls = true;
        let timeout = parent
            .tool
            .is_destructive()
            .then(|| parent.settings().timeout);
        Self {
            parent: Some(parent.clone()),
            ..Self::starting_now(timeout)
        }
    }

    /// A copy that keeps only what the report of a refusal reads.
    pub(super) fn for_report(&self) -> Self {
        Self {
            parent: self.parent.clone(),
            started: self.started,
            ..Self::starting_now(None)
        }
    }

    #[inline]
    fn starting_now(timeout: Option<Duration>) -> Self {
        let started = Instant::now();
        Self {
            cancellation: OnceLock::new(),
            by_host: None,
            shutdown: None,
            parent: None,
            state: Mutex::new(State {
                deadline: timeout
                    .and_then(|timeout| deadline(started, timeout, Interruption::TimedOut)),
                ..State::default()
            }),
            changed: Notify::new(),
            started,
        }
    }

    /// Gives the call `timeout` from now.
    pub(super) fn restart_clock(&self, timeout: Duration) {
        lock(&self.state).deadline = deadline(Instant::now(), timeout, Interruption::TimedOut);
    }

    /// The signal for the handler, which is given when the call is interrupted for any reason.
    pub(crate) fn cancellation(&self) -> &Cancellation {
        let cancellation = self.cancellation.get_or_init(Cancellation::new);
        if self.is_interrupted() {
            cancellation.cancel();
        }
        cancellation
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub(crate) fn stage(&self) -> Stage {
        lock(&self.state).stage
    }

    /// Fails if the call to `name` has been interrupted.
    pub(super) fn check(&self, name: &str) -> Result<(), CallError> {
        let signalled = self.signalled(&lock(&self.state));
        signalled.map_or(Ok(()), |interruption| {
            Err(self.interrupt(name, interruption))
        })
    }

    /// Notes that the handler of `name` starts, unless the call has been interrupted.
    pub(super) fn begin(&self, name: &str, stage: Stage) -> Result<(), CallError> {
        let mut state = lock(&self.state);
        if let Some(interruption) = self.signalled(&state) {
            return Err(interruption.error(name, state.stage));
        }
        state.stage = stage;
        if stage == Stage::Detached {
            for outer in self.and_parents().skip(1) {
                let mut state = lock(&outer.state);
                if state.stage == Stage::Begun {
                    state.stage = Stage::CalledDetached;
                }
            }
        }
        Ok(())
    }

    /// Notes that nothing of the call is running, which interrupts any calls that it left behind.
    pub(super) fn end(&self) {
        let mut state = lock(&self.state);
        state.has_ended = true;
        if state.has_inner_calls {
            drop(state);
            self.changed.notify_waiters();
        }
    }

    /// Whether the host has had its answer, or has stopped waiting for it.
    pub(super) fn is_outermost_over(&self) -> bool {
        let state = lock(&self.and_parents().last().unwrap_or(self).state);
        state.has_ended || state.interruption.is_some()
    }

    pub(super) fn is_interrupted(&self) -> bool {
        lock(&self.state).interruption.is_some()
    }

    /// What has interrupted the call, or has been signalled and is about to.
    fn signalled(&self, state: &State) -> Option<Interruption> {
        let is_given =
            |signal: &Option<Cancellation>| signal.as_ref().is_some_and(Cancellation::is_cancelled);
        match (state.interruption, &self.parent) {
            (Some(interruption), _) => Some(interruption),
            (None, Some(parent)) => {
                let state = lock(&parent.limits.state);
                let inherited = parent
                    .limits
                    .signalled(&state)
                    .filter(|_| !parent.tool.is_destructive());
                inherited.or(state.has_ended.then_some(Interruption::Cancelled))
            }
            (None, None) if is_given(&self.by_host) => Some(Interruption::Cancelled),
            (None, None) if is_given(&self.shutdown) => Some(Interruption::ShuttingDown),
            (None, None) => None,
        }
    }

    /// Interrupts the call to `name`, and gives its error. An earlier interruption comes first.
    pub(super) fn interrupt(&self, name: &str, interruption: Interruption) -> CallError {
        let mut state = lock(&self.state);
        let first = self.signalled(&state).unwrap_or(interruption);
        state.interruption = Some(first);
        let stage = state.stage;
        drop(state);
        if let Some(cancellation) = self.cancellation.get() {
            cancellation.cancel();
        }
        self.changed.notify_waiters();
        first.error(name, stage)
    }

    /// The result of `work`, unless the call to `name` is interrupted first. Then `work` is dropped.
    ///
    /// The future is made in here because it is large, and an argument would be copied twice.
    pub(super) async fn enforce<T, Work: Future<Output = Result<T, CallError>>>(
        &self,
        name: &str,
        work: impl FnOnce() -> Work,
    ) -> Result<T, CallError> {
        let mut work = pin!(work());
        let mut interrupted: Option<BoxFuture<'_, Interruption>> = None;
        let mut is_first_poll = true;
        let outcome = poll_fn(|context| {
            let state = lock(&self.state);
            let known = if std::mem::take(&mut is_first_poll) {
                self.signalled(&state)
            } else {
                state.interruption
            };
            drop(state);
            if let Some(interruption) = known {
                return Poll::Ready(Err(interruption));
            }
            // Work that never waits needs no timer, and so no runtime.
            if let Poll::Ready(result) = work.as_mut().poll(context) {
                return Poll::Ready(Ok(result));
            }
            // Work that uses up the task's budget in each poll must not keep this from being seen.
            let interrupted =
                interrupted.get_or_insert_with(|| Box::pin(unconstrained(self.interrupted())));
            interrupted.as_mut().poll(context).map(Err)
        });
        outcome
            .await
            .unwrap_or_else(|interruption| Err(self.interrupt(name, interruption)))
    }

    async fn interrupted(&self) -> Interruption {
        if Handle::try_current().is_err() {
            return Interruption::NoRuntime;
        }
        loop {
            let changed = self.changed.notified();
            let parent_changed = self
                .parent
                .as_ref()
                .map(|parent| parent.limits.changed.notified());
            let (interruption, deadline) = {
                let state = lock(&self.state);
                (self.signalled(&state), state.deadline)
            };
            if let Some(interruption) = interruption {
                return interruption;
            }
            select_biased! {
                () = if_any(self.by_host.as_ref().map(Cancellation::cancelled)).fuse() => {}
                () = if_any(self.shutdown.as_ref().map(Cancellation::cancelled)).fuse() => {}
                () = if_any(parent_changed).fuse() => {}
                () = changed.fuse() => {}
                interruption = reached(deadline).fuse() => return interruption,
            }
        }
    }

    /// Stops the clocks of this call and of those around it. This one ends if `limit` passes first.
    pub(crate) fn wait_for_person(&self, limit: Duration) -> Pause<'_> {
        for limits in self.and_parents() {
            let mut state = lock(&limits.state);
            state.pauses += 1;
            if state.paused.is_none() {
                state.paused = Some(Paused {
                    since: Instant::now(),
                    deadline: state.deadline.take(),
                });
            }
        }
        lock(&self.state).deadline = deadline(Instant::now(), limit, Interruption::NoAnswer);
        self.and_parents()
            .for_each(|limits| limits.changed.notify_waiters());
        Pause(self)
    }

    fn and_parents(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |limits| Some(&limits.parent.as_ref()?.limits))
    }
}

/// Waits for `signal`, or for ever. As an `async fn` it would be twice the size, in each call that waits.
pub(crate) fn if_any(signal: Option<impl Future<Output = ()>>) -> impl Future<Output = ()> {
    match signal {
        Some(signal) => signal.left_future(),
        None => pending().right_future(),
    }
}

async fn reached(deadline: Option<(Instant, Interruption)>) -> Interruption {
    let Some((deadline, interruption)) = deadline else {
        return pending().await;
    };
    sleep_until(deadline).await;
    interruption
}

/// Keeps the clocks stopped until it is dropped.
pub(crate) struct Pause<'a>(&'a Limits);

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        for limits in self.0.and_parents() {
            let mut state = lock(&limits.state);
            state.pauses -= 1;
            if state.pauses == 0
                && let Some(Paused { since, deadline }) = state.paused.take()
            {
                state.deadline =
                    deadline.and_then(|(due, why)| Some((due.checked_add(since.elapsed())?, why)));
                limits.changed.notify_waiters();
            }
        }
    }
}
