//! What the builder sets, which stays as it is for the agent's life.

use std::any::TypeId;
use std::time::Duration;

use super::session_plan::SessionHook;
use super::{Agent, Session};
use crate::arguments::ArgumentPolicy;
use crate::call::Hooks;
use crate::catalog::{LoadContext, Presentation};
use crate::session::Access;
use crate::skill::{Environment, SkillError};
use crate::tool::{CallContext, CallOptions, RateLimit, Services};

/// How long a question stays open, unless `approval_timeout` is set.
const DEFAULT_QUESTION_LIFETIME: Duration = Duration::from_secs(7 * 86_400);
/// How long a request may wait for an answer, unless `approval_timeout` is set.
const DEFAULT_LONGEST_WAIT: Duration = Duration::from_secs(3600);

pub(crate) struct Settings {
    pub(crate) name: String,
    pub(crate) version: Option<String>,
    pub(crate) environment: Environment,
    pub(crate) default_access: Access,
    pub(crate) arguments: ArgumentPolicy,
    pub(crate) timeout: Duration,
    pub(crate) approval_timeout: Option<Duration>,
    pub(crate) shutdown_deadline: Duration,
    pub(crate) max_in_flight: usize,
    pub(crate) rate_limit: Option<RateLimit>,
    pub(crate) task_wait: Duration,
    pub(crate) task_recovery: Duration,
    /// A test can have each task interrupted when its first run has saved this many checkpoints.
    pub(crate) interrupts_at_checkpoint: Option<usize>,
    pub(crate) hooks: Hooks,
    pub(crate) on_session: Vec<SessionHook>,
    pub(crate) services: Services,
    /// The services that tools may count on although the agent lacks them.
    pub(super) at_call_time: Vec<TypeId>,
    pub(crate) presentation: Presentation,
    pub(crate) traces_content: bool,
}

impl Settings {
    pub(super) fn new(name: String) -> Self {
        Self {
            name,
            version: None,
            environment: Environment::process(),
            default_access: Access::User,
            arguments: ArgumentPolicy::new(),
            timeout: Duration::from_secs(60),
            approval_timeout: None,
            shutdown_deadline: Duration::from_secs(10),
            max_in_flight: 10_000,
            rate_limit: None,
            task_wait: Duration::from_secs(20),
            task_recovery: Duration::from_secs(15),
            interrupts_at_checkpoint: None,
            hooks: Hooks::default(),
            on_session: Vec::new(),
            services: Services::new(),
            at_call_time: vec![
                TypeId::of::<CallContext>(),
                TypeId::of::<Agent>(),
                TypeId::of::<Session>(),
            ],
            presentation: Presentation::default(),
            traces_content: false,
        }
    }

    pub(super) fn load_context<'a>(&'a self, services: &'a Services) -> LoadContext<'a> {
        LoadContext {
            environment: &self.environment,
            services,
            at_call_time: &self.at_call_time,
        }
    }

    pub(crate) fn question_lifetime(&self, options: &CallOptions) -> Duration {
        let own = self.approval_timeout.unwrap_or(DEFAULT_QUESTION_LIFETIME);
        options
            .get()
            .question_lifetime
            .map_or(own, |of_host| own.min(of_host))
    }

    pub(super) fn read_task_wait(&mut self) -> Result<(), SkillError> {
        if let Some(text) = self.environment.var("SKILLBASE_TASK_WAIT") {
            let wait = text
                .trim()
                .parse()
                .ok()
                .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
            let wait = wait.filter(|wait| !wait.is_zero() && *wait <= Duration::from_secs(86_400));
            self.task_wait = wait.ok_or_else(|| SkillError::new(["SKILLBASE_TASK_WAIT must be a number of seconds above 0 and up to a day, such as 20"]))?;
        }
        Ok(())
    }

    pub(crate) fn longest_wait(&self) -> Duration {
        self.approval_timeout.unwrap_or(DEFAULT_LONGEST_WAIT)
    }
}
