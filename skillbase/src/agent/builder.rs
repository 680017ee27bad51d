//! Records what an agent is to have. Nothing is set up before it is built.

use std::any::TypeId;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::handle::Settings;
use super::hooks::{Hooks, boxed};
use super::load::{self, Surroundings};
use super::roster::Roster;
use super::{Agent, Approval, CallError, CallInfo, Disclosure, Session, SessionPlan, guard};
use crate::arguments::ArgumentPolicy;
use crate::skill::{Environment, IntoSkillSpec, Prompt, Section, SkillError, SkillSpec};
use crate::sync::BoxFuture;
use crate::tool::{Access, CallContext, Reply, Services, ToolError};

type Addition = Box<dyn FnOnce(&mut Services) + Send>;
type Step = Box<dyn FnOnce(AgentBuilder, &Environment) -> AgentBuilder + Send>;
type Provider = BoxFuture<'static, Result<Addition, String>>;

/// Builds an [`Agent`].
#[must_use = "an agent does nothing until `.build().await` or `.run().await`"]
pub struct AgentBuilder {
    pub(crate) settings: Settings,
    pub(crate) specs: Vec<SkillSpec>,
    providers: Vec<Provider>,
    deferred: Vec<Step>,
}

impl AgentBuilder {
    pub(super) fn new(name: String) -> Self {
        let settings = Settings {
            name,
            prompt: Prompt::default(),
            hints: Vec::new(),
            environment: Environment::process(),
            services: Services::default(),
            at_call_time: vec![
                TypeId::of::<CallContext>(),
                TypeId::of::<Agent>(),
                TypeId::of::<Session>(),
            ],
            arguments: ArgumentPolicy::new(),
            default_access: Access::User,
            timeout: Duration::from_secs(60),
            shutdown_deadline: Duration::from_secs(10),
            max_in_flight: 10_000,
            disclosure: Disclosure::Full,
            hooks: Hooks::default(),
        };
        Self {
            settings,
            specs: Vec::new(),
            providers: Vec::new(),
            deferred: Vec::new(),
        }
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// The plain text that the prompt starts with. Skills' sections follow it.
    pub fn prompt(self, text: impl Into<String>) -> Self {
        self.with(|settings| settings.prompt.text = text.into())
    }

    /// Adds a section to the prompt, ahead of the skills'.
    pub fn section(self, section: Section) -> Self {
        self.with(|settings| settings.prompt.sections.push(section))
    }

    /// Adds words that speech recognition should expect.
    pub fn hints(self, hints: impl IntoIterator<Item: Into<String>>) -> Self {
        self.with(|settings| settings.hints.extend(hints.into_iter().map(Into::into)))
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
    pub fn provide<T: Send + Sync + 'static>(self, service: T) -> Self {
        self.with(|settings| settings.services.add(service))
    }

    /// Provides a service that takes time to make, such as a pool of connections. It is made when the agent is built.
    pub fn provide_with<T, E>(
        mut self,
        service: impl Future<Output = Result<T, E>> + Send + 'static,
    ) -> Self
    where
        T: Send + Sync + 'static,
        E: fmt::Display + 'static,
    {
        self.providers.push(Box::pin(async {
            let failed = |error: E| {
                format!(
                    "the service `{}` could not be made: {}",
                    std::any::type_name::<T>(),
                    crate::tool::error_of(error).in_full()
                )
            };
            let service = service.await.map_err(failed)?;
            Ok(Box::new(|services: &mut Services| services.add(service)) as Addition)
        }));
        self
    }

    /// Says that each session provides a `T`, so that skills that need one can be added without it.
    pub fn provided_per_session<T: ?Sized + 'static>(self) -> Self {
        self.with(|settings| settings.at_call_time.push(TypeId::of::<T>()))
    }

    /// The variables that skills and hosts see, in place of the process's.
    pub fn environment(self, environment: Environment) -> Self {
        self.with(|settings| settings.environment = environment)
    }

    /// Goes on building once the variables are known, those of `--env-file` among them.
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

    pub(crate) fn take_deferred_steps(mut self) -> Self {
        while !self.deferred.is_empty() {
            let (step, environment) = (self.deferred.remove(0), self.settings.environment.clone());
            self = step(self, &environment);
        }
        self
    }

    /// How much of its skills the agent shows a model from the start. It is all of them unless set.
    pub fn disclosure(self, disclosure: Disclosure) -> Self {
        self.with(|settings| settings.disclosure = disclosure)
    }

    /// The skills that have been added so far.
    pub fn specs(&self) -> &[SkillSpec] {
        &self.specs
    }

    /// How forgiving the agent is of arguments, and its limits on them.
    pub fn arguments(self, policy: ArgumentPolicy) -> Self {
        self.with(|settings| settings.arguments = policy)
    }

    /// The level of a caller who is given none. It is [`Access::User`] unless set.
    pub fn default_access(self, access: Access) -> Self {
        self.with(|settings| settings.default_access = access)
    }

    /// How long a tool without a `timeout` of its own may take. It is 60 seconds unless set.
    pub fn timeout(self, timeout: Duration) -> Self {
        self.with(|settings| settings.timeout = timeout)
    }

    /// How long [`Agent::shutdown`] waits for running calls, and then for each cleanup. It is 10 seconds unless set.
    pub fn shutdown_deadline(self, deadline: Duration) -> Self {
        self.with(|settings| settings.shutdown_deadline = deadline)
    }

    /// How many calls may be waiting on something at once before more are refused. It is 10,000 unless set.
    pub fn max_in_flight(self, calls: usize) -> Self {
        self.with(|settings| settings.max_in_flight = calls)
    }

    /// Chooses each session's skills, prompt and services, before its first use. An error refuses the session.
    pub fn on_session<Planned>(
        self,
        hook: impl Fn(SessionPlan) -> Planned + Send + Sync + 'static,
    ) -> Self
    where
        Planned: Future<Output = Result<SessionPlan, ToolError>> + Send + 'static,
    {
        self.with(|settings| settings.hooks.on_session.push(boxed(hook)))
    }

    /// Sees each call once its arguments are repaired. An error refuses the call, and the model reads it.
    pub fn before_call<Checked>(
        self,
        hook: impl Fn(CallInfo) -> Checked + Send + Sync + 'static,
    ) -> Self
    where
        Checked: Future<Output = Result<(), ToolError>> + Send + 'static,
    {
        self.with(|settings| settings.hooks.before_call.push(boxed(hook)))
    }

    /// Sees the outcome of each call to a tool that exists.
    pub fn after_call(
        self,
        hook: impl Fn(&CallInfo, &Result<Reply, CallError>) + Send + Sync + 'static,
    ) -> Self {
        self.with(|settings| settings.hooks.after_call.push(Box::new(hook)))
    }

    /// Decides the calls to `approval` tools. Without one, each is deferred.
    pub fn approver<Decided>(
        self,
        approver: impl Fn(CallInfo) -> Decided + Send + Sync + 'static,
    ) -> Self
    where
        Decided: Future<Output = Approval> + Send + 'static,
    {
        self.with(|settings| settings.hooks.approver = Some(boxed(approver)))
    }

    /// Makes the services, checks every skill, and then sets each up.
    ///
    /// # Errors
    ///
    /// With all that is missing or misconfigured, or else the first setup that fails. Skills that were set up by
    /// then are cleaned up.
    pub async fn build(self) -> Result<Agent, SkillError> {
        let Self {
            mut settings,
            mut specs,
            providers,
            ..
        } = self.take_deferred_steps();
        specs.splice(0..0, settings.disclosure.skill().map(SkillSpec::new));
        settings.services.add(settings.environment.clone());
        for provider in providers {
            let made = guard::guarded(|| provider)
                .await
                .unwrap_or_else(|panic| Err(format!("making a service panicked: {}", panic.0)));
            made.map_err(|problem| SkillError::new([problem]))?(&mut settings.services);
        }
        let around: Surroundings<'_> = settings.surroundings();
        let mut roster = Roster::default();
        load::set_up_all(load::check_all(specs, around)?, around, |instance| {
            roster.add(instance)
        })
        .await?;
        Ok(Agent::new(settings, Arc::new(roster)))
    }

    /// The caller's tools that are known with nothing set up, under the names that they will have.
    #[cfg(feature = "cli")]
    pub(crate) fn declared_tools(&self) -> Vec<crate::tool::ToolInfo> {
        let declared = |spec: &SkillSpec| {
            let skill = spec.info().ok()?;
            let common = crate::skill::CommonSettings {
                tool_name: spec.config["tool_name"].as_str().map(Into::into),
                ..Default::default()
            };
            let naming = super::naming::Naming {
                skill: &skill,
                spec,
                common: &common,
                own_prefix: None,
            };
            Some(naming.apply(skill.tools().ok()?.to_vec(), &mut Vec::new()))
        };
        self.specs
            .iter()
            .chain(&self.settings.disclosure.skill().map(SkillSpec::new))
            .filter_map(declared)
            .flatten()
            .filter(|tool| tool.access() <= self.settings.default_access)
            .collect()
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
