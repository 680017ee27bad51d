//! How much an agent takes on at once.

use std::time::Duration;

use tokio_util::task::task_tracker::{TaskTracker, TaskTrackerToken};

use super::interruption::Stage;
use super::limits::Limits;
use crate::agent::Agent;
use crate::session::{Caller, PendingCall};
use crate::tool::{CallError, CallErrorKind, CallOptions, Cancellation};
use crate::util::permits::{Permit, Permits};
use crate::util::sync::enter;

/// How many subscriptions one replica holds open.
const MAX_SUBSCRIPTIONS: usize = 10_000;

pub(crate) struct Capacity {
    /// Every call in flight. It is closed when the agent shuts down.
    pub(crate) in_flight: TaskTracker,
    /// The handlers that nothing stops halfway. It is closed from the start, so that a wait ends whenever it is empty.
    pub(crate) unstoppable: TaskTracker,
    /// This signal is given when the process is about to be killed.
    pub(crate) hurry: Cancellation,
    calls: Permits,
    /// Hooks are counted apart from calls, so that a client can still cancel a call when calls are at their limit.
    hooks: Permits,
    /// A permit for each question that a host is waiting on, between the rounds of its call.
    questions: Permits,
    pub(crate) subscriptions: Permits,
}

pub(super) type CallPermit = (TaskTrackerToken, Permit);

impl Capacity {
    pub(crate) fn new(max_in_flight: usize) -> Self {
        let unstoppable = TaskTracker::new();
        unstoppable.close();
        Self {
            in_flight: TaskTracker::new(),
            unstoppable,
            hurry: Cancellation::new(),
            calls: Permits::new(max_in_flight),
            hooks: Permits::new(max_in_flight),
            questions: Permits::new(max_in_flight),
            subscriptions: Permits::new(MAX_SUBSCRIPTIONS),
        }
    }

    /// Counts a call as in flight, unless the agent is shutting down or has too many.
    pub(super) fn admit(&self, caller: &Caller) -> Result<CallPermit, CallError> {
        let token = enter(&self.in_flight).ok_or_else(CallError::shutting_down)?;
        Ok((token, self.calls.take(caller.share()).ok_or_else(busy)?))
    }
}

impl Agent {
    /// Runs what is no part of a call, such as a host's hook, under the same limits as one.
    pub(crate) async fn limit<T>(
        &self,
        name: &str,
        caller: Option<&Caller>,
        options: &CallOptions,
        work: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let _permit = self
            .capacity()
            .hooks
            .take(caller.and_then(Caller::share))
            .ok_or_else(busy)?;
        let limits = Limits::new(self.settings().timeout, options);
        limits.begin(name, Stage::Begun)?;
        limits.enforce(name, || work).await
    }

    /// Waits for a person to answer a question of `pending`.
    pub(crate) async fn limit_wait<T>(
        &self,
        pending: &PendingCall,
        caller: &Caller,
        options: &CallOptions,
        wait: impl Future<Output = T>,
    ) -> Result<T, CallError> {
        let _permit = self
            .capacity()
            .questions
            .take(caller.share())
            .ok_or_else(busy)?;
        let time_left = pending.time_left().unwrap_or(Duration::MAX);
        Limits::new(self.settings().longest_wait().min(time_left), options)
            .enforce(pending.tool(), || async { Ok(wait.await) })
            .await
    }
}

fn busy() -> CallError {
    CallError::new(
        CallErrorKind::Busy,
        "Too many calls are running. Try again shortly.",
    )
}
