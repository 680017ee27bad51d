//! The agent itself: its skills, its health and its shutdown.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::sessions::Sessions;
use super::{Changes, Session, Settings};
use crate::call::Capacity;
use crate::catalog::{
    Catalog, Instance, LiveSkills, SessionOverlay, SkillView, instance_named, validate_all,
};
use crate::session::{Access, Backend, Caller, Notices, SessionKey, SessionState};
use crate::skill::{Environment, IntoSkillSpec, SkillError, SkillSpec};
use crate::task::Worker;
use crate::tool::{CallContext, Services, ToolError, ToolInfo};
use crate::util::panic::{Panic, catch_async, is_catching};
use crate::util::telemetry::Histogram;

/// How long a skill's health check may take.
const HEALTH_TIMEOUT: Duration = Duration::from_secs(2);

/// A set of skills that can be called. It is cheap to clone, and clones share everything.
///
/// ```
/// use skillbase::prelude::*;
///
/// /// Adds two numbers.
/// #[skill(name = "adder", undocumented_params)]
/// fn add(a: f64, b: f64) -> f64 {
///     a + b
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("calculator").add_skill("adder").build().await?;
/// assert_eq!(agent.call("add", r#"{"a": 2, "b": "0.5"}"#).await?.text(), "2.5");
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Agent {
    pub(crate) inner: Arc<AgentInner>,
    /// The session of the call that gave out this handle, if one did. Such a handle acts for that call's caller. It must
    /// not wait for calls, since that call may be waiting for it.
    pub(super) given_in: Option<Arc<Session>>,
}

pub(crate) struct AgentInner {
    settings: Settings,
    skills: Arc<LiveSkills>,
    capacity: Capacity,
    store: Backend,
    worker: Arc<Worker>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) notices: Arc<Notices>,
    pub(crate) tool_durations: Histogram,
    /// The caller of the calls that are in no session.
    pub(super) anonymous: Arc<Caller>,
    /// The skills that the agent was built with have serial numbers below this.
    pub(super) first_live_serial: u64,
}

impl AgentInner {
    pub(super) fn new(
        settings: Settings,
        skills: Arc<LiveSkills>,
        store: Backend,
        first_live_serial: u64,
    ) -> Self {
        Self {
            skills,
            capacity: Capacity::new(settings.max_in_flight),
            sessions: Sessions::new(store.clone(), settings.default_access),
            notices: Notices::new(&settings.name, store.clone()),
            worker: Worker::new(&settings.name, store.clone(), settings.task_recovery),
            store,
            tool_durations: Histogram::of_seconds("gen_ai.execute_tool.duration"),
            anonymous: Arc::new(Caller::default().with_access(settings.default_access)),
            first_live_serial,
            settings,
        }
    }
}

impl Agent {
    pub(crate) fn of(inner: Arc<AgentInner>) -> Self {
        Self {
            inner,
            given_in: None,
        }
    }

    pub(crate) fn worker(&self) -> &Arc<Worker> {
        &self.inner.worker
    }

    /// Whether any of its own tools is a [task](crate::Tool::task).
    pub fn has_tasks(&self) -> bool {
        self.view(None).has_tasks()
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.inner.settings
    }

    pub(crate) fn capacity(&self) -> &Capacity {
        &self.inner.capacity
    }

    pub(crate) fn store(&self) -> &Backend {
        &self.inner.store
    }

    pub(super) fn live_skills(&self) -> &Arc<LiveSkills> {
        &self.inner.skills
    }

    pub(super) fn view<'a>(&self, overlay: Option<&'a SessionOverlay>) -> SkillView<'a> {
        SkillView {
            shared: self.live_skills().snapshot(),
            overlay,
        }
    }

    /// Whom [`call`](Self::call) and [`catalog`](Self::catalog) are for.
    pub(super) fn own_caller(&self) -> Arc<Caller> {
        match &self.given_in {
            Some(outer) => outer.caller().into(),
            None => self.inner.anonymous.clone(),
        }
    }

    pub(super) fn is_inside_call(&self) -> bool {
        self.given_in.is_some() || is_catching()
    }

    /// `caller`, at the default access level if they have none. In a tool, that is never above its own caller's.
    pub(super) fn with_default_access(&self, mut caller: Caller) -> Caller {
        let ceiling = self
            .given_in
            .as_ref()
            .map_or(Access::Admin, |outer| outer.access());
        caller
            .access
            .get_or_insert(self.default_access().min(ceiling));
        caller
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.inner.settings.name
    }

    /// The environment variables that it sees.
    pub fn environment(&self) -> &Environment {
        &self.inner.settings.environment
    }

    /// The access level of a caller who is given none.
    pub fn default_access(&self) -> Access {
        self.inner.settings.default_access
    }

    /// How long it waits for running calls when it shuts down.
    pub fn shutdown_deadline(&self) -> Duration {
        self.inner.settings.shutdown_deadline
    }

    /// A provided service.
    ///
    /// # Errors
    ///
    /// If nothing provides it.
    pub fn service<T: ?Sized + 'static>(&self) -> Result<&T, ToolError> {
        Services::require([Some(&self.settings().services)])
    }

    /// What an anonymous caller is offered now, or through [`CallContext::agent`], what that call's caller is. It leaves
    /// `on_session` out.
    pub fn catalog(&self) -> Catalog {
        let state = SessionState::new(self.own_caller());
        self.view(None)
            .catalog(&self.settings().presentation, &state)
    }

    /// Every instance, in the order added.
    pub fn skills(&self) -> Vec<Instance> {
        let table = self.live_skills().table();
        table
            .instances
            .iter()
            .filter(|one| !one.is_meta())
            .cloned()
            .collect()
    }

    /// The instance with a key, or the only instance of a skill of that name.
    pub fn skill(&self, key: &str) -> Option<Instance> {
        instance_named(&self.skills(), key).ok().cloned()
    }

    /// A tool of any access level, by name.
    pub fn tool(&self, name: &str) -> Option<ToolInfo> {
        self.view(None).tool(name).map(|(_, tool)| tool.clone())
    }

    /// Adds a skill while calls are running. A session whose own skill has the same key, or a tool of
    /// the same name, keeps its own.
    ///
    /// # Errors
    ///
    /// If something is missing, the setup fails, or a name clashes. The agent is then as it was.
    pub async fn add_skill(&self, skill: impl IntoSkillSpec) -> Result<(), SkillError> {
        let context = self.settings().load_context(&self.settings().services);
        let specs = validate_all(vec![skill.into_skill_spec()], context)?;
        let skills = self.live_skills();
        skills
            .set_up(specs, context, |instance| skills.add(instance))
            .await?
            .keep();
        Ok(())
    }

    /// Adds a skill with its configuration.
    ///
    /// # Errors
    ///
    /// As [`add_skill`](Self::add_skill).
    pub async fn add_skill_with(
        &self,
        skill: impl IntoSkillSpec,
        config: Value,
    ) -> Result<(), SkillError> {
        self.add_skill(SkillSpec::new(skill).config(config)).await
    }

    /// Removes an instance and all that it brought, lets its running calls finish, and cleans it up.
    ///
    /// It waits for that no longer than the instance's longest time limit plus the shutdown deadline.
    /// Inside a tool, or through the handle that [`CallContext::agent`] gave, it does not wait at all,
    /// since the call that it would wait for may be waiting for it.
    ///
    /// # Errors
    ///
    /// If no one instance has that key or name.
    pub async fn remove_skill(&self, key: &str) -> Result<(), SkillError> {
        let removed = self.live_skills().remove(key)?;
        if !self.is_inside_call() {
            let tools = removed.instances().iter().flat_map(Instance::tools);
            let default = self.settings().timeout;
            let longest = tools
                .filter_map(ToolInfo::timeout)
                .fold(default, Duration::max);
            removed
                .clean_up(longest.saturating_add(self.shutdown_deadline()))
                .await;
        }
        Ok(())
    }

    /// Subscribes to changes in the list of skills.
    pub fn changes(&self) -> Changes {
        Changes {
            of_agent: self.live_skills().changes(),
            of_session: None,
        }
    }

    /// Checks that calls can be served: the agent is not shutting down, its session store answers,
    /// and each skill's [health check](crate::Registrar::health_check) passes.
    ///
    /// # Errors
    ///
    /// With the first thing that is wrong. Its detail is for whoever runs the agent.
    pub async fn check_ready(&self) -> Result<(), ToolError> {
        if self.is_closed() {
            return Err(ToolError::new("Shutting down"));
        }
        let probe = SessionKey::new(self.name(), &Caller::default(), "");
        let loaded = self.store().load(&probe).await;
        loaded.map_err(|_| ToolError::new("The session store is unavailable"))?;
        for instance in self.skills() {
            for check in instance.health_checks() {
                let problem =
                    match tokio::time::timeout(HEALTH_TIMEOUT, catch_async(|| check.run())).await {
                        Ok(Ok(Ok(()))) => continue,
                        Ok(Ok(Err(error))) => error.in_full(),
                        Ok(Err(Panic(text))) => format!("its health check panicked: {text}"),
                        Err(_) => format!("its health check took over {HEALTH_TIMEOUT:?}"),
                    };
                let detail = format!("skill `{}`: {problem}", instance.key());
                return Err(ToolError::new("A skill is not ready").with_detail(detail));
            }
        }
        Ok(())
    }

    /// The program's version, if the builder was [given one](crate::AgentBuilder::version).
    pub fn version(&self) -> Option<&str> {
        self.inner.settings.version.as_deref()
    }
}

impl fmt::Debug for Agent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agent")
            .field("name", &self.name())
            .field("skills", &self.skills())
            .finish_non_exhaustive()
    }
}

impl CallContext {
    /// The agent that the call came to.
    ///
    /// It acts for this call's caller: [`Agent::call`] runs as them, though in a session of its own. To share their skill
    /// data and this call's deadline too, use [`call_tool`](Self::call_tool).
    pub fn agent(&self) -> &Agent {
        self.service().unwrap_or_else(|_| {
            unreachable!("only an agent makes a context, and it provides itself")
        })
    }
}
