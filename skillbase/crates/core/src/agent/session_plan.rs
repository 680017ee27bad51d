//! The choices that `on_session` makes, and the setting up of what it chose.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::Agent;
use crate::catalog::{Instance, SessionOverlay, SkillTable, validate_all};
use crate::session::Caller;
use crate::skill::{IntoSkillSpec, Section, SkillError, SkillSpec};
use crate::tool::{CallError, CallErrorKind, ToolError};
use crate::util::panic::catch_async;
use crate::util::sync::BoxFuture;
use crate::util::text::suggest;

pub(super) type SessionHook =
    Box<dyn Fn(SessionPlan) -> BoxFuture<'static, Result<SessionPlan, ToolError>> + Send + Sync>;

/// The choices that [`on_session`](crate::AgentBuilder::on_session) makes for one session.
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
    overlay: SessionOverlay,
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
        self.overlay.hidden.push(key.into());
        self
    }

    /// Replaces the plain text of the agent's prompt.
    pub fn replace_prompt(mut self, text: impl Into<String>) -> Self {
        self.overlay.prompt = text.into();
        self
    }

    /// Adds a section to the prompt, after those of the agent and of the skills that have been added so far.
    pub fn section(mut self, section: Section) -> Self {
        self.overlay.sections.push((self.specs.len(), section));
        self
    }

    /// Provides a service for this session, over any of the agent's of that type.
    pub fn provide<T: Send + Sync + 'static>(mut self, service: T) -> Self {
        self.overlay.services.add(service);
        self
    }

    async fn apply(self) -> Result<SessionOverlay, SkillError> {
        let Self {
            agent,
            specs,
            mut overlay,
            ..
        } = self;
        let skills = agent.live_skills();
        let shared = skills.table();
        // A misspelt name must not leave a tenant with a skill that they were to go without.
        if let Some(unknown) = overlay.hidden.iter().find(|name| !skills.has_known(name)) {
            let fix = suggest(
                unknown,
                shared.instances.iter().map(Instance::key),
                "skills",
            );
            return Err(SkillError::new([format!(
                "`without_skill` names `{unknown}`, which the agent does not have; {fix}"
            )]));
        }
        if specs.is_empty() {
            return Ok(overlay);
        }
        // A clash with a skill that came later is no mistake of the hook's, and the session's own wins.
        let rivals = shared
            .filtered(|one| one.serial() < agent.inner.first_live_serial && !overlay.hides(one));
        let services = agent.settings().services.under(&overlay.services);
        let context = agent.settings().load_context(&services);
        let mut own = SkillTable::default();
        let accept =
            |instance: &Instance| rivals.check_fits(instance).and_then(|()| own.add(instance));
        overlay.owned = Some(
            skills
                .set_up(validate_all(specs, context)?, context, accept)
                .await?,
        );
        overlay.table = Arc::new(own);
        Ok(overlay)
    }
}

/// Runs the `on_session` hooks for a caller, and sets up what they chose.
pub(super) async fn plan(agent: &Agent, caller: Caller) -> Result<SessionOverlay, CallError> {
    let mut plan = SessionPlan {
        agent: agent.clone(),
        caller,
        specs: Vec::new(),
        overlay: SessionOverlay::default(),
    };
    for hook in &agent.settings().on_session {
        let planned = catch_async(|| hook(plan))
            .await
            .map_err(|panic| CallError::panicked("on_session", &panic))?;
        plan = planned
            .map_err(|error| CallError::of_tool(CallErrorKind::Refused, &error, String::new))?;
    }
    plan.apply().await.map_err(|error| {
        tracing::error!(%error, "a session's skills could not be set up");
        CallError::new(
            CallErrorKind::Unavailable,
            "The session could not be set up.",
        )
    })
}

impl fmt::Debug for SessionPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionPlan")
            .field("caller", &self.caller)
            .field("skills", &self.specs)
            .finish_non_exhaustive()
    }
}
