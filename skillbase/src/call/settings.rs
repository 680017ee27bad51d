//! What all the calls of one agent share.

use std::sync::Arc;
use std::time::Duration;

use super::Hooks;
use super::interruption::Stage;
use super::limits::Limits;
use crate::arguments::ArgumentPolicy;
use crate::catalog::{Catalog, LiveSkills, Presentation};
use crate::permits::{Permit, Permits};
use crate::session::{Caller, PendingCall};
use crate::sync::enter;
use crate::telemetry::Histogram;
use crate::tool::{CallError, CallErrorKind, CallOptions, Services, ToolInfo};

/// How many subscriptions one replica holds open.
const MAX_SUBSCRIPTIONS: usize = 10_000;

/// How long a question stays open unless `approval_timeout` is set, and how long a task may wait for its answer.
const DEFAULT_QUESTION_LIFETIME: Duration = Duration::from_secs(7 * 86_400);
const DEFAULT_LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// What the builder sets for calls.
pub(crate) struct CallSettings {
    pub(crate) agent_name: String,
    pub(crate) arguments: ArgumentPolicy,
    pub(crate) timeout: Duration,
    pub(crate) approval_timeout: Option<Duration>,
    pub(crate) max_in_flight: usize,
    pub(crate) hooks: Hooks,
    pub(crate) forwarders: Vec<Forwarder>,
    pub(crate) services: Services,
    pub(crate) presentation: Presentation,
    pub(crate) traces_content: bool,
}

impl Default for CallSettings {
    fn default() -> Self {
        Self {
            agent_name: String::new(),
            arguments: ArgumentPolicy::new(),
            timeout: Duration::from_secs(60),
            approval_timeout: None,
            max_in_flight: 10_000,
            hooks: Hooks::default(),
            forwarders: Vec::new(),
            services: Services::default(),
            presentation: Presentation::default(),
            traces_content: false,
        }
    }
}

impl CallSettings {
    pub(super) fn question_lifetime(&self, options: &CallOptions) -> Duration {
        let own = self.approval_timeout.unwrap_or(DEFAULT_QUESTION_LIFETIME);
        options
            .question_lifetime
            .map_or(own, |of_host| own.min(of_host))
    }

    pub(super) fn longest_wait(&self) -> Duration {
        self.approval_timeout.unwrap_or(DEFAULT_LONGEST_WAIT)
    }
}

/// A meta tool that hands its call over to another tool, whose hooks, limits and approval alone apply.
pub(crate) struct Forwarder {
    pub(crate) tool: &'static str,
    pub(crate) resolve: Resolve,
}

/// From the meta tool and its arguments to the name and arguments of the tool that is meant.
type Resolve = fn(
    &Catalog,
    &ToolInfo,
    &str,
    &ArgumentPolicy,
    &CallOptions,
) -> Result<(String, String), CallError>;

pub(crate) struct Pipeline {
    pub(crate) settings: CallSettings,
    pub(crate) skills: Arc<LiveSkills>,
    /// Every call in flight. It is closed when the agent shuts down.
    pub(crate) calls: tokio_util::task::TaskTracker,
    pub(super) tool_durations: Histogram,
    call_permits: Permits,
    /// Counted apart from calls, so that a client can still cancel one when they are at their limit.
    hook_permits: Permits,
    /// For the questions that hosts are waiting on, between the rounds of their calls.
    question_permits: Permits,
    subscription_permits: Permits,
}

impl Pipeline {
    pub(crate) fn new(settings: CallSettings, skills: Arc<LiveSkills>) -> Self {
        Self {
            tool_durations: Histogram::of_seconds("gen_ai.execute_tool.duration"),
            call_permits: Permits::new(settings.max_in_flight),
            hook_permits: Permits::new(settings.max_in_flight),
            question_permits: Permits::new(settings.max_in_flight),
            subscription_permits: Permits::new(MAX_SUBSCRIPTIONS),
            calls: tokio_util::task::TaskTracker::default(),
            settings,
            skills,
        }
    }

    pub(crate) fn limits(&self, options: &CallOptions) -> Limits {
        Limits::new(self.settings.timeout, options)
    }

    /// Counts a call as in flight, unless the agent is shutting down or has too many.
    pub(crate) fn admit(
        &self,
        caller: &Caller,
    ) -> Result<(tokio_util::task::task_tracker::TaskTrackerToken, Permit), CallError> {
        let tracked = enter(&self.calls).ok_or_else(CallError::shutting_down)?;
        Ok((
            tracked,
            self.call_permits.take(caller.share()).ok_or_else(busy)?,
        ))
    }

    pub(crate) fn admit_subscription(&self, caller: &Caller) -> Result<Permit, CallError> {
        let busy = || {
            CallError::new(
                CallErrorKind::Busy,
                "Too many subscriptions are open. Close some, or try again later.",
            )
        };
        self.subscription_permits
            .take(caller.share())
            .ok_or_else(busy)
    }

    /// Runs what is no part of a call, such as a host's hook, under the same limits as one.
    pub(crate) async fn limit<T>(
        &self,
        name: &str,
        caller: Option<&Caller>,
        options: &CallOptions,
        work: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        let _permit = self
            .hook_permits
            .take(caller.and_then(Caller::share))
            .ok_or_else(busy)?;
        let limits = self.limits(options);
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
            .question_permits
            .take(caller.share())
            .ok_or_else(busy)?;
        let time_left = pending.time_left().unwrap_or(Duration::MAX);
        Limits::new(self.settings.longest_wait().min(time_left), options)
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
