//! What one caller can find of an agent's tools and resources.

use std::sync::Arc;

use tracing::Instrument;

use super::call::Call;
use super::disclosure::{Disclosure, LoadedSkills};
use super::instance::Lease;
use super::roster::instance_named;
use super::session_plan::Extras;
use super::{Agent, CallError, CallErrorKind, CallOptions, Catalog, Instance, Session};
use crate::skill::{Content, ResourceInfo};
use crate::sync::lock;
use crate::text::{excerpt, same_name, sentence, suggest};
use crate::tool::{Access, Caller, ToolInfo};

/// An agent as one caller has it.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) agent: &'a Agent,
    pub(super) session: Option<&'a Session>,
    pub(super) extras: Option<&'a Extras>,
}

impl<'a> Scope<'a> {
    pub(super) fn of_agent(agent: &'a Agent) -> Self {
        Self {
            agent,
            session: None,
            extras: None,
        }
    }

    pub(super) fn caller(self) -> Caller {
        self.session.map_or_else(
            || Caller::default().with_access(self.agent.default_access()),
            Session::caller,
        )
    }

    pub(super) fn access(self) -> Access {
        self.session.map_or(self.agent.default_access(), |session| {
            lock(&session.inner.conversation.caller).access()
        })
    }

    pub(super) fn find(self, name: &str) -> Option<(Arc<Lease>, usize)> {
        let shared = || self.agent.0.shared.read(|leased| leased.find(name));
        let Some(extras) = self.extras else {
            return shared();
        };
        match extras.roster.find(name) {
            Some((instance, index)) => {
                Some((self.lease(&extras.roster.instances[instance])?, index))
            }
            None => shared().filter(|(lease, _)| !extras.hides(&lease.instance)),
        }
    }

    fn lease(self, instance: &Instance) -> Option<Arc<Lease>> {
        if !self.extras.is_some_and(|extras| {
            extras
                .roster
                .instances
                .iter()
                .any(|own| Arc::ptr_eq(&own.0, &instance.0))
        }) {
            return self.agent.0.shared.read(|leased| leased.lease(instance));
        }
        // Taken before the check, so that a shutdown either waits for this call or is seen by it.
        Some(instance.lease()).filter(|_| !self.agent.is_closed())
    }

    pub(super) fn tool(self, name: &str) -> Option<ToolInfo> {
        self.find(name)
            .map(|(lease, index)| lease.instance.tools()[index].clone())
    }

    pub(super) fn catalog(self) -> Catalog {
        let settings = &self.agent.0.settings;
        let (mut instances, mut prompt) = (self.agent.skills(), settings.prompt.clone());
        if let Some(extras) = self.extras {
            instances.retain(|instance| !extras.hides(instance));
            instances.extend_from_slice(&extras.roster.instances);
            prompt.sections.extend_from_slice(&extras.prompt.sections);
            if !extras.prompt.text.is_empty() {
                prompt.text.clone_from(&extras.prompt.text);
            }
        }
        let discloser = self
            .agent
            .roster()
            .instances
            .iter()
            .find(|instance| instance.is_discloser())
            .cloned();
        let stored = self
            .session
            .zip(discloser.as_ref())
            .and_then(|(session, one)| session.inner.conversation.read(one.namespace()).ok());
        let LoadedSkills { loaded } = stored
            .filter(|_| settings.disclosure == Disclosure::ProgressiveWithTools)
            .unwrap_or_default();
        let caller = self.caller();
        Catalog {
            instances,
            access: caller.access(),
            language: caller.language().map(Into::into),
            prompt,
            hints: settings.hints.clone(),
            disclosure: settings.disclosure,
            discloser,
            loaded,
        }
    }

    fn unknown(self, problem: impl FnOnce() -> String) -> CallError {
        match self.agent.is_closed() {
            true => CallError::new(
                CallErrorKind::Unavailable,
                "The agent is shutting down. Try again shortly.",
            ),
            false => CallError::new(CallErrorKind::Unknown, sentence(&problem())),
        }
    }

    pub(super) fn unknown_tool(self, name: &str, options: &CallOptions) -> CallError {
        self.unknown(|| {
            let tools = self.catalog().tools(
                options
                    .request
                    .as_ref()
                    .map_or("", |request| request.host()),
            );
            format!(
                "There is no tool `{}`; {}",
                excerpt(name),
                suggest(name, tools.iter().map(ToolInfo::name), "tools")
            )
        })
    }

    pub(super) async fn read(
        self,
        skill: &str,
        name: &str,
    ) -> Result<(ResourceInfo, Content), CallError> {
        let readable: Vec<Instance> = self
            .catalog()
            .instances
            .into_iter()
            .filter(|one| one.access() <= self.access())
            .collect();
        let instance = instance_named(&readable, skill)
            .map_err(|problem| self.unknown(|| format!("Cannot read it: {problem}")))?;
        let resources = instance.resources();
        let exact = resources.iter().find(|resource| resource.name() == name);
        let resource = exact.or_else(|| {
            resources
                .iter()
                .find(|resource| same_name(resource.name(), name))
        });
        let Some((resource, lease)) = resource.zip(self.lease(instance)) else {
            let known = resources.iter().map(ResourceInfo::name);
            return Err(self.unknown(|| {
                format!(
                    "`{skill}` has no resource `{}`; {}",
                    excerpt(name),
                    suggest(name, known, "resources")
                )
            }));
        };
        let options = &CallOptions::new();
        let call = Call::new(self, &lease, &resource.reader, options);
        let span = tracing::info_span!("read", skill = instance.key(), resource = resource.name());
        Ok((
            resource.clone(),
            Content::of_reply(&call.run(call.decode("{}")?).instrument(span).await?),
        ))
    }
}
