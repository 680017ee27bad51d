//! What a host reads of an agent's settings, and what a command line does to its builder.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{Either, select};

use crate::agent::{Agent, AgentBuilder};
use crate::arguments::ArgumentPolicy;
use crate::catalog::Disclosure;
use crate::session::{Backend, SessionStore};
use crate::skill::{Environment, SkillError, SkillSpec};

/// What [`AgentBuilder::mcp`] takes.
#[diagnostic::on_unimplemented(
    note = "give it `skillbase::mcp::Mcp`, which needs the feature `mcp`"
)]
pub trait McpSettings: Send + Sync + 'static {}

/// What [`AgentBuilder::swaig`] takes.
#[diagnostic::on_unimplemented(
    note = "give it `skillbase::swaig::Swaig`, which needs the feature `swaig`"
)]
pub trait SwaigSettings: Send + Sync + 'static {}

/// What a builder has been given so far.
#[derive(Debug)]
#[non_exhaustive]
pub struct Preview<'a> {
    /// The agent's name.
    pub name: &'a str,
    /// The program's version.
    pub version: Option<&'a str>,
    /// The environment variables that the agent will see.
    pub environment: &'a Environment,
    /// How much of its skills it will show a model.
    pub disclosure: Disclosure,
    /// Whether it has an [`on_session`](AgentBuilder::on_session) hook.
    pub has_on_session: bool,
}

impl AgentBuilder {
    /// The settings of the MCP host, which are a `skillbase::mcp::Mcp`.
    pub fn mcp(self, settings: impl McpSettings) -> Self {
        self.provide(Arc::new(settings))
    }

    /// The settings of the SignalWire host, which are a `skillbase::swaig::Swaig`.
    pub fn swaig(self, settings: impl SwaigSettings) -> Self {
        self.provide(Arc::new(settings))
    }

    /// Opens a store if the agent turns out to have [tasks](crate::Tool::task) and has been given none.
    pub fn default_task_store<Store: SessionStore>(
        mut self,
        open: impl FnOnce() -> std::io::Result<Store> + Send + 'static,
    ) -> Self {
        self.task_store = Some(Box::new(|| open().map(Backend::shared)));
        self
    }

    /// What it has been given so far.
    pub fn preview(&self) -> Preview<'_> {
        Preview {
            name: &self.settings.name,
            version: self.settings.version.as_deref(),
            environment: &self.settings.environment,
            disclosure: self.settings.presentation.disclosure,
            has_on_session: !self.settings.on_session.is_empty(),
        }
    }

    /// The skills that have been added so far, for a configuration file to change.
    pub fn specs_mut(&mut self) -> &mut Vec<SkillSpec> {
        &mut self.specs
    }

    /// As [`build`](Self::build), unless `stop` ends first. Then it waits until the skills that were set up are cleaned
    /// up, and gives what `stop` gave as the outer error.
    pub async fn build_unless<Stopped>(
        self,
        stop: impl Future<Output = Stopped>,
    ) -> Result<Result<Agent, SkillError>, Stopped> {
        let (skills, deadline) = (self.skills.clone(), self.settings.shutdown_deadline);
        let stopped = match select(pin!(self.build()), pin!(stop)).await {
            Either::Left((built, _)) => return Ok(built),
            Either::Right((stopped, _)) => stopped,
        };
        skills.clean_up_all(deadline, false).await;
        Err(stopped)
    }
}

impl Agent {
    /// How long a call may take, unless its tool has a limit of its own.
    pub fn timeout(&self) -> Duration {
        self.settings().timeout
    }

    /// How long a host that has no tasks of its own [waits](crate::CallOptions::task_wait) for one. It is 20 seconds, unless
    /// `SKILLBASE_TASK_WAIT` is set.
    pub fn task_wait(&self) -> Duration {
        self.settings().task_wait
    }

    /// How forgiving it is of arguments.
    pub fn argument_policy(&self) -> &ArgumentPolicy {
        &self.settings().arguments
    }

    /// Whether spans may [hold arguments and results](AgentBuilder::trace_content).
    pub fn traces_content(&self) -> bool {
        self.settings().traces_content
    }

    /// Whether it has an [approver](AgentBuilder::approver).
    pub fn has_approver(&self) -> bool {
        self.settings().hooks.approver.is_some()
    }

    /// Whether it was given a store, which other processes may read too.
    pub fn has_shared_store(&self) -> bool {
        self.store().is_shared()
    }
}
