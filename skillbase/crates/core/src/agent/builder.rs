//! Records what an agent is to have. Nothing is set up before it is built.

use std::any::TypeId;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use serde_json::Value;

use super::handle::AgentInner;
use super::search_tools::Ranking;
use super::{Agent, Settings, meta_tools, pager};
use crate::arguments::ArgumentPolicy;
use crate::catalog::{Catalog, Disclosure, Instance, LiveSkills, SkillTable, validate_all};
use crate::session::{Access, Backend, SessionStore};
use crate::skill::{Definition, Environment, IntoSkillSpec, Section, SkillError, SkillSpec};
use crate::task;
use crate::tool::{RateLimit, Services, ToolError, error_of};
use crate::util::panic::{Panic, catch_async};
use crate::util::sync::BoxFuture;

type Step = Box<dyn FnOnce(AgentBuilder, &Environment) -> AgentBuilder + Send>;
type OpenStore = Box<dyn FnOnce() -> io::Result<Backend> + Send>;
/// A service that is being made, and then the services that hold only it.
type SlowService = BoxFuture<'static, Result<Services, String>>;

/// Gives a builder the store that `SKILLBASE_REDIS_URL` names. The feature `redis` registers one with `inventory::submit!`.
#[derive(Debug)]
pub struct OpenRedis(pub fn(AgentBuilder, String) -> io::Result<AgentBuilder>);

inventory::collect!(OpenRedis);

/// Builds an [`Agent`]. End it with [`build`](Self::build), or with `run` for a command line.
///
/// ```
/// use std::time::Duration;
///
/// use skillbase::prelude::*;
///
/// /// Answers at once.
/// #[skill(name = "pinger_built", undocumented_params)]
/// fn ping() -> &'static str {
///     "pong"
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("helper")
///     .prompt("You keep your answers short.")
///     .add_skill("pinger_built")
///     .timeout(Duration::from_secs(10))
///     .after_call(|call, outcome| println!("{}: {outcome:?}", call.tool().name()))
///     .build()
///     .await?;
/// assert_eq!(agent.call("ping", "{}").await?.text(), "pong");
/// # Ok(()) }
/// ```
#[must_use = "an agent does nothing until `.build().await` or `.run().await`"]
pub struct AgentBuilder {
    pub(crate) settings: Settings,
    pub(crate) specs: Vec<SkillSpec>,
    /// Holds each skill from its setup on, so that a build that is cut short can clean up.
    pub(crate) skills: Arc<LiveSkills>,
    store: Option<Backend>,
    /// Opens the store of an agent that has tasks and was given none.
    pub(crate) task_store: Option<OpenStore>,
    ranking: Option<Ranking>,
    /// The sections that were added after a skill, each with the number of skills before it.
    later_sections: Vec<(usize, Section)>,
    slow_services: Vec<SlowService>,
    deferred: Vec<Step>,
}

impl Agent {
    /// Starts to describe an agent.
    pub fn builder(name: impl Into<String>) -> AgentBuilder {
        AgentBuilder {
            settings: Settings::new(name.into()),
            specs: Vec::new(),
            skills: Arc::default(),
            store: None,
            task_store: None,
            ranking: None,
            later_sections: Vec::new(),
            slow_services: Vec::new(),
            deferred: Vec::new(),
        }
    }
}

impl AgentBuilder {
    /// The program's version, such as `env!("CARGO_PKG_VERSION")`. `--version` prints it, and hosts report it.
    pub fn version(mut self, version: impl Into<String>) -> Self {
        self.settings.version = Some(version.into());
        self
    }

    /// The plain text that the prompt starts with. Skills' sections follow it.
    pub fn prompt(mut self, text: impl Into<String>) -> Self {
        self.settings.presentation.prompt.text = text.into();
        self
    }

    /// Adds a section to the prompt. It comes after those of the skills that have been added so far, and before the others'.
    pub fn section(mut self, section: Section) -> Self {
        match self.specs.len() {
            0 => self.settings.presentation.prompt.sections.push(section),
            skills => self.later_sections.push((skills, section)),
        }
        self
    }

    /// Adds words that speech recognition should expect.
    pub fn hints(mut self, hints: impl IntoIterator<Item: Into<String>>) -> Self {
        self.settings
            .presentation
            .hints
            .extend(hints.into_iter().map(Into::into));
        self
    }

    /// Adds a skill: a value, a name or a [`SkillSpec`].
    pub fn add_skill(mut self, skill: impl IntoSkillSpec) -> Self {
        self.specs.push(skill.into_skill_spec());
        self
    }

    /// Adds a skill with its configuration.
    pub fn add_skill_with(self, skill: impl IntoSkillSpec, config: Value) -> Self {
        self.add_skill(SkillSpec::new(skill).config(config))
    }

    /// Provides a service for `#[inject]`. One given as `Arc<T>` or `Box<T>` also serves as `&T`.
    pub fn provide<T: Send + Sync + 'static>(mut self, service: T) -> Self {
        self.settings.services.add(service);
        self
    }

    /// Provides a service that takes time to make, such as a pool of connections. It is made when the agent is built.
    pub fn provide_with<T, E>(
        mut self,
        service: impl Future<Output = Result<T, E>> + Send + 'static,
    ) -> Self
    where
        T: Send + Sync + 'static,
        E: fmt::Display + fmt::Debug + 'static,
    {
        self.slow_services.push(Box::pin(async {
            let failed = |error: E| {
                let name = std::any::type_name::<T>();
                format!(
                    "the service `{name}` could not be made: {}",
                    error_of(error).in_full()
                )
            };
            let mut made = Services::default();
            made.add(service.await.map_err(failed)?);
            Ok(made)
        }));
        self
    }

    /// Says that each session provides a `T`, so that skills that need one can be added without it.
    pub fn provided_per_session<T: ?Sized + 'static>(mut self) -> Self {
        self.settings.at_call_time.push(TypeId::of::<T>());
        self
    }

    /// The environment variables that skills and hosts see, in place of the process's.
    pub fn environment(mut self, environment: Environment) -> Self {
        self.settings.environment = environment;
        self
    }

    /// Goes on building once the environment variables are known, those of `--env-file` among them.
    ///
    /// ```
    /// # struct Archive(Option<String>);
    /// let builder = skillbase::Agent::builder("desk")
    ///     .on_environment(|builder, variables| builder.provide(Archive(variables.var("ARCHIVE_URL"))));
    /// ```
    pub fn on_environment(
        mut self,
        step: impl FnOnce(Self, &Environment) -> Self + Send + 'static,
    ) -> Self {
        self.deferred.push(Box::new(step));
        self
    }

    /// Takes the steps of [`on_environment`](Self::on_environment) now, and not when the agent is built.
    pub fn take_deferred_steps(mut self) -> Self {
        while !self.deferred.is_empty() {
            let (step, environment) = (self.deferred.remove(0), self.settings.environment.clone());
            self = step(self, &environment);
        }
        self
    }

    /// How much of its skills the agent shows a model from the start. It is all of them unless set.
    pub fn disclosure(mut self, disclosure: Disclosure) -> Self {
        self.settings.presentation.disclosure = disclosure;
        self
    }

    /// Cuts each result of more than `bytes` into pages, which a model reads with `read_result_page`.
    ///
    /// The text, the data and any text files count. There is no limit unless one is set, except in a chat, where it is
    /// 40,000. A limit under 1,000 counts as 1,000, and [a tool's own](crate::Tool::max_result_bytes) comes first.
    pub fn max_result_bytes(mut self, bytes: usize) -> Self {
        self.settings.presentation.max_result_bytes = Some(bytes);
        self
    }

    /// Shows a model a tool from the start, as [`Tool::pinned`](crate::Tool::pinned) does, by its final name.
    pub fn pin_tool(mut self, name: impl Into<String>) -> Self {
        self.settings.presentation.pinned.push(name.into());
        self
    }

    /// Gives `search_tools` a ranking of the application's own, such as one by embeddings.
    ///
    /// It gets the caller's catalog and the query, and gives the names of tools, best first. Any that the caller may not
    /// use is left out. If it fails, that is logged and [`Catalog::search`] is used.
    pub fn search_ranking<Ranked>(
        mut self,
        ranking: impl Fn(Catalog, String) -> Ranked + Send + Sync + 'static,
    ) -> Self
    where
        Ranked: Future<Output = Result<Vec<String>, ToolError>> + Send + 'static,
    {
        self.ranking = Some(Arc::new(move |catalog, query| {
            Box::pin(ranking(catalog, query))
        }));
        self
    }

    /// The skills that have been added so far.
    pub fn specs(&self) -> &[SkillSpec] {
        &self.specs
    }

    /// How forgiving the agent is of arguments, and its limits on them.
    pub fn arguments(mut self, policy: ArgumentPolicy) -> Self {
        self.settings.arguments = policy;
        self
    }

    /// The access level of a caller who is given none. It is [`Access::User`] unless set.
    pub fn default_access(mut self, access: Access) -> Self {
        self.settings.default_access = access;
        self
    }

    /// How long a call may take, from `on_session` and the hooks to the tool, unless the tool has a
    /// `timeout` of its own. It also bounds the hosts' hooks. It is 60 seconds unless set.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.settings.timeout = timeout;
        self
    }

    /// How long [`Agent::shutdown`] waits for running calls, and then for each cleanup. It is 10 seconds unless set.
    pub fn shutdown_deadline(mut self, deadline: Duration) -> Self {
        self.settings.shutdown_deadline = deadline;
        self
    }

    /// How many calls may be under way at once before more are refused. It is 10,000 unless set. A caller with an ID
    /// may have three quarters of those that other callers leave.
    pub fn max_in_flight(mut self, calls: usize) -> Self {
        self.settings.max_in_flight = calls;
        self
    }

    /// The [rate limit](crate::Tool::rate_limit) of each tool that has none of its own. Each tool is counted by itself.
    pub fn rate_limit(mut self, calls: u32, period: Duration) -> Self {
        self.settings.rate_limit = Some(RateLimit { calls, period });
        self
    }

    /// How soon a server notices a [task](crate::Tool::task) whose process has died. It is 15 seconds unless set. A replica
    /// that cannot reach the store for half of this time may lose its tasks to another.
    pub fn task_recovery(mut self, within: Duration) -> Self {
        self.settings.task_recovery =
            within.clamp(Duration::from_millis(100), Duration::from_secs(3600));
        self
    }

    /// Records each tool's arguments and result in its span, with secrets redacted. They often hold personal data, so
    /// this is off unless it is called or `OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT` is `true`.
    pub fn trace_content(mut self) -> Self {
        self.settings.traces_content = true;
        self
    }

    /// Where every host keeps its sessions and open questions, so that replicas share them. Unless it is set, they are
    /// in the Redis of `SKILLBASE_REDIS_URL`, or else in this process's memory.
    ///
    /// With a store that is given here, the calls of one session that are not `read_only` run one at a time.
    pub fn session_store(mut self, store: impl SessionStore) -> Self {
        self.store = Some(Backend::shared(store));
        self
    }

    /// Makes the services, checks every skill, and then sets each up.
    ///
    /// # Errors
    ///
    /// With all that is missing or misconfigured, or else the first setup that fails. Skills that were set up by
    /// then are cleaned up, as they are if the future is dropped.
    pub async fn build(self) -> Result<Agent, SkillError> {
        let Self {
            mut settings,
            mut specs,
            skills,
            store,
            task_store,
            ranking,
            later_sections,
            slow_services,
            ..
        } = self.take_deferred_steps().with_store_of_environment()?;
        settings.read_task_wait()?;
        settings
            .rate_limit
            .map(RateLimit::check)
            .transpose()
            .map_err(|problem| SkillError::new([problem]))?;
        specs.splice(
            0..0,
            meta_tools::skill(settings.presentation.disclosure, ranking).map(SkillSpec::new),
        );
        settings.services.add(settings.environment.clone());
        settings.traces_content |= settings
            .environment
            .is_on("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT");
        for service in slow_services {
            let made = match catch_async(|| service).await {
                Ok(made) => made,
                Err(Panic(text)) => Err(format!("making a service panicked: {text}")),
            };
            let made = made.map_err(|problem| SkillError::new([problem]))?;
            settings.services = settings.services.under(&made);
        }

        let context = settings.load_context(&settings.services);
        let mut table = SkillTable::default();
        let specs = validate_all(specs, context)?;
        let follow_ups = task::tools(settings.task_wait)
            .into_iter()
            .fold(pager::skill(), Definition::tool);
        let follow_ups = skills
            .set_up(
                validate_all(vec![SkillSpec::new(follow_ups)], context)?,
                context,
                |_| Ok(()),
            )
            .await?;
        let follow_up_tools = follow_ups.instances().first().cloned();
        follow_ups.keep();
        skills
            .set_up(specs, context, |instance| table.add(instance))
            .await?
            .keep();
        let store = match (store, task_store.filter(|_| table.has_tasks)) {
            (None, Some(open)) => open().map_err(|error| SkillError::new([error.to_string()])),
            (store, _) => Ok(store.unwrap_or_else(Backend::private)),
        };
        let store = match store {
            Ok(store) => store,
            Err(error) => {
                skills.clean_up_all(settings.shutdown_deadline, false).await;
                return Err(error);
            }
        };
        let first_live_serial = table
            .instances
            .last()
            .map(Instance::serial)
            .map_or(0, |last| last + 1);
        let serials = Vec::from_iter(
            table
                .instances
                .iter()
                .filter(|one| !one.is_meta())
                .map(Instance::serial),
        );
        let placed = later_sections.into_iter().map(|(skills, section)| {
            (
                serials.get(skills - 1).copied().unwrap_or(u64::MAX),
                section,
            )
        });
        settings.presentation.later_sections = placed.collect();
        // A missing tool is no error, since it may be a session's own, or be added later.
        for name in settings
            .presentation
            .pinned
            .iter()
            .filter(|name| table.find(name).is_none())
        {
            tracing::warn!("the agent has no tool `{name}` to pin; check its name");
        }
        skills.start_with(table);

        settings.presentation.follow_ups = follow_up_tools;
        Ok(Agent::of(Arc::new(AgentInner::new(
            settings,
            skills,
            store,
            first_live_serial,
        ))))
    }

    /// The caller's tools that are known with nothing set up, under the names that they will have.
    pub fn declared_tools(&self) -> Vec<crate::tool::ToolInfo> {
        let meta =
            meta_tools::skill(self.settings.presentation.disclosure, None).map(SkillSpec::new);
        self.specs
            .iter()
            .chain(&meta)
            .flat_map(|spec| spec.declared().tools)
            .filter(|tool| tool.access() <= self.settings.default_access)
            .collect()
    }

    fn with_store_of_environment(self) -> Result<Self, SkillError> {
        let url = self.settings.environment.var("SKILLBASE_REDIS_URL");
        let Some(url) = url.filter(|_| self.store.is_none()) else {
            return Ok(self);
        };
        let Some(OpenRedis(open)) = inventory::iter::<OpenRedis>().next() else {
            return Err(SkillError::new([
                "SKILLBASE_REDIS_URL is set, but this program lacks skillbase's feature `redis`; add it",
            ]));
        };
        open(self, url).map_err(|error| SkillError::new([format!("SKILLBASE_REDIS_URL: {error}")]))
    }
}

impl fmt::Debug for AgentBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AgentBuilder")
            .field("name", &self.settings.name)
            .field("skills", &self.specs)
            .finish_non_exhaustive()
    }
}
