//! What one session has that its agent does not.

use std::sync::Arc;

use serde_json::Value;

use super::guard::guarded;
use super::load::{self, Surroundings};
use super::roster::Roster;
use super::{Agent, CallError, CallErrorKind, Instance};
use crate::skill::{IntoSkillSpec, Prompt, Section, SkillError, SkillSpec};
use crate::tool::{Caller, Services};

/// The choices that [`on_session`](super::AgentBuilder::on_session) makes for one conversation.
///
/// ```
/// use skillbase::{Agent, SessionPlan, ToolError};
///
/// struct Tenant(String);
///
/// let builder = Agent::builder("desk").provided_per_session::<Tenant>().on_session(|plan: SessionPlan| async move {
///     let name: String = plan.caller().claim("tenant").ok_or(ToolError::new("No tenant was named."))?;
///     Ok(plan.replace_prompt(format!("You answer for {name}.")).provide(Tenant(name)))
/// });
/// ```
#[must_use = "return the plan from the hook"]
pub struct SessionPlan {
    agent: Agent,
    caller: Caller,
    specs: Vec<SkillSpec>,
    extras: Extras,
}

/// A plan that has been carried out.
#[derive(Default)]
pub(super) struct Extras {
    pub(super) roster: Arc<Roster>,
    /// The keys or names of the agent's skills that the session goes without.
    hidden: Vec<String>,
    pub(super) prompt: Prompt,
    pub(super) services: Services,
}

impl Extras {
    pub(super) fn hides(&self, instance: &Instance) -> bool {
        self.hidden.iter().any(|name| instance.is_named(name))
    }
}

impl SessionPlan {
    /// The agent.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// Whom the session is for.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Adds a skill for this session alone. It is cleaned up when the session ends.
    pub fn add_skill(mut self, skill: impl IntoSkillSpec) -> Self {
        self.specs.push(skill.into_skill_spec());
        self
    }

    /// Adds a skill with its configuration.
    pub fn add_skill_with(self, skill: impl IntoSkillSpec, config: Value) -> Self {
        self.add_skill(SkillSpec::new(skill).config(config))
    }

    /// Leaves out one of the agent's skills, by key or name.
    pub fn without_skill(mut self, key: impl Into<String>) -> Self {
        self.extras.hidden.push(key.into());
        self
    }

    /// Replaces the plain text of the agent's prompt.
    pub fn replace_prompt(mut self, text: impl Into<String>) -> Self {
        self.extras.prompt.text = text.into();
        self
    }

    /// Adds a section to the prompt.
    pub fn section(mut self, section: Section) -> Self {
        self.extras.prompt.sections.push(section);
        self
    }

    /// Provides a service for this session, over any of the agent's of that type.
    pub fn provide<T: Send + Sync + 'static>(mut self, service: T) -> Self {
        self.extras.services.add(service);
        self
    }

    /// Runs the agent's hooks for `caller`, and sets up what they chose.
    pub(super) async fn carry_out(agent: &Agent, caller: Caller) -> Result<Extras, CallError> {
        let mut plan = Self {
            agent: agent.clone(),
            caller,
            specs: Vec::new(),
            extras: Extras::default(),
        };
        for hook in &agent.0.settings.hooks.on_session {
            let planned = guarded(|| hook(plan))
                .await
                .map_err(|panic| CallError::panicked("on_session", &panic))?;
            plan = planned.map_err(|error| CallError::of_tool(CallErrorKind::Refused, &error))?;
        }
        plan.set_up().await.map_err(|error| {
            tracing::error!(%error, "a session's skills could not be set up");
            CallError::new(
                CallErrorKind::Unavailable,
                "The session could not be set up.",
            )
        })
    }

    async fn set_up(self) -> Result<Extras, SkillError> {
        let Self {
            agent,
            specs,
            mut extras,
            ..
        } = self;
        let shared = agent.roster();
        // A misspelt name must not leave a tenant with a skill that they were to go without.
        if let Some(unknown) = extras
            .hidden
            .iter()
            .find(|name| !shared.instances.iter().any(|one| one.is_named(name)))
        {
            let fix = crate::text::suggest(
                unknown,
                shared.instances.iter().map(Instance::key),
                "skills",
            );
            return Err(SkillError::new([format!(
                "`without_skill` names `{unknown}`, which the agent does not have; {fix}"
            )]));
        }
        if specs.is_empty() {
            return Ok(extras);
        }
        let visible = shared.filtered(|instance| !extras.hides(instance));
        let services = agent.0.settings.services.under(&extras.services);
        let around = Surroundings {
            services: &services,
            ..agent.0.settings.surroundings()
        };
        let mut own = Roster::default();
        let admit = |instance: &Instance| {
            visible
                .check_fits(instance)
                .and_then(|()| own.add(instance))
        };
        load::set_up_all(load::check_all(specs, around)?, around, admit).await?;
        agent.adopt(&own.instances);
        extras.roster = Arc::new(own);
        Ok(extras)
    }
}

impl std::fmt::Debug for SessionPlan {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SessionPlan")
            .field("caller", &self.caller)
            .field("skills", &self.specs)
            .finish_non_exhaustive()
    }
}
