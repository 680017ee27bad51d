//! The one path of every call: find, authorise, decode, approve, run, reply.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::disclosure::{Disclosure, LoadedSkills, RUN};
use super::guard::{Guarded, guard, guarded};
use super::hooks::{CallFacts, CallInfo};
use super::instance::Lease;
use super::roster::instance_named;
use super::session_plan::Extras;
use super::{
    Agent, Approval, CallError, CallErrorKind, CallOptions, Catalog, Instance, PendingCall, Session,
};
use crate::arguments::{Arguments, Mismatch};
use crate::skill::{Content, ResourceInfo};
use crate::sync::{BoxFuture, lock};
use crate::text::{excerpt, same_name, sentence, suggest};
use crate::tool::{
    Access, CallContext, Caller, Cancellation, ContextParts, ContextSource, Conversation, Invocation, Reply,
    ToolError, ToolInfo,
};

/// An agent as one caller has it.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub(super) agent: &'a Agent,
    pub(super) session: Option<&'a Session>,
    pub(super) extras: Option<&'a Extras>,
}

impl<'a> Scope<'a> {
    #[inline]
    pub(super) fn of_agent(agent: &'a Agent) -> Self {
        Self { agent, session: None, extras: None }
    }

    fn caller(self) -> Caller {
        self.session
            .map_or_else(|| Caller::default().with_access(self.agent.default_access()), Session::caller)
    }

    #[inline]
    fn access(self) -> Access {
        self.session
            .map_or(self.agent.default_access(), |session| lock(&session.inner.conversation.caller).access())
    }

    #[inline]
    fn find(self, name: &str) -> Option<(Arc<Lease>, usize)> {
        let shared = || self.agent.0.shared.read(|leased| leased.find(name));
        let Some(extras) = self.extras else { return shared() };
        match extras.roster.find(name) {
            Some((instance, index)) => Some((self.lease(&extras.roster.instances[instance])?, index)),
            None => shared().filter(|(lease, _)| !extras.hides(&lease.instance)),
        }
    }

    fn lease(self, instance: &Instance) -> Option<Arc<Lease>> {
        if !self
            .extras
            .is_some_and(|extras| extras.roster.instances.iter().any(|own| Arc::ptr_eq(&own.0, &instance.0)))
        {
            return self.agent.0.shared.read(|leased| leased.lease(instance));
        }
        // Taken before the check, so that a shutdown either waits for this call or is seen by it.
        Some(instance.lease()).filter(|_| !self.agent.is_closed())
    }

    pub(super) fn tool(self, name: &str) -> Option<ToolInfo> {
        self.find(name).map(|(lease, index)| lease.instance.tools()[index].clone())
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
        let discloser =
            self.agent.roster().instances.iter().find(|instance| instance.is_discloser()).cloned();
        let stored = self
            .session
            .zip(discloser.as_ref())
            .and_then(|(session, one)| session.inner.conversation.read(one.namespace()).ok());
        let LoadedSkills { loaded } =
            stored.filter(|_| settings.disclosure == Disclosure::ProgressiveWithTools).unwrap_or_default();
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

    #[cold]
    fn unknown(self, problem: impl FnOnce() -> String) -> CallError {
        match self.agent.is_closed() {
            true => {
                CallError::new(CallErrorKind::Unavailable, "The agent is shutting down. Try again shortly.")
            }
            false => CallError::new(CallErrorKind::Unknown, sentence(&problem())),
        }
    }

    #[cold]
    fn unknown_tool(self, name: &str, options: &CallOptions) -> CallError {
        self.unknown(|| {
            let tools = self.catalog().tools(options.request.as_ref().map_or("", |request| request.host()));
            format!(
                "There is no tool `{}`; {}",
                excerpt(name),
                suggest(name, tools.iter().map(ToolInfo::name), "tools")
            )
        })
    }

    pub(super) async fn call(
        self,
        name: &str,
        text: &str,
        options: &CallOptions,
    ) -> Result<Reply, CallError> {
        let is_offered =
            |tool: &ToolInfo| options.request.as_ref().is_none_or(|request| tool.is_for(request.host()));
        let Some((lease, index)) =
            self.find(name).filter(|(lease, index)| is_offered(&lease.instance.tools()[*index]))
        else {
            return Err(self.unknown_tool(name, options));
        };
        if lease.instance.is_discloser() && lease.instance.tools()[index].name() == RUN {
            return self.run_script(&lease.instance.tools()[index], text, options).await;
        }
        let call = Call {
            scope: self,
            lease: &lease,
            tool: &lease.instance.tools()[index],
            options,
            context: OnceLock::new(),
        };
        let span = tracing::info_span!(
            "call",
            skill = lease.instance.key(),
            tool = call.tool.name(),
            outcome = Empty,
            duration_us = Empty
        );
        if span.is_disabled() && self.agent.0.settings.hooks.after_call.is_empty() {
            call.answer(text, &mut None).await
        } else {
            Box::pin(call.answer_observed(text).instrument(span)).await
        }
    }

    /// The named tool takes the whole path as if it had been called itself.
    fn run_script<'c>(
        self,
        runner: &'c ToolInfo,
        text: &'c str,
        options: &'c CallOptions,
    ) -> BoxFuture<'c, Result<Reply, CallError>>
    where
        'a: 'c,
    {
        Box::pin(async move {
            let (tool, arguments) = self.script_call(runner, text, options)?;
            self.call(tool.name(), &arguments, options).await
        })
    }

    pub(super) async fn read(self, skill: &str, name: &str) -> Result<(ResourceInfo, Content), CallError> {
        let readable: Vec<Instance> =
            self.catalog().instances.into_iter().filter(|one| one.access() <= self.access()).collect();
        let instance = instance_named(&readable, skill)
            .map_err(|problem| self.unknown(|| format!("Cannot read it: {problem}")))?;
        let resources = instance.resources();
        let exact = resources.iter().find(|resource| resource.name() == name);
        let resource = exact.or_else(|| resources.iter().find(|resource| same_name(resource.name(), name)));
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
        let call =
            Call { scope: self, lease: &lease, tool: &resource.reader, options, context: OnceLock::new() };
        let mut repaired = None;
        let (text, prepared) = call.decode("{}", &mut repaired)?;
        let span = tracing::info_span!("read", skill = instance.key(), resource = resource.name());
        Ok((resource.clone(), Content::of_reply(&call.run(text, prepared).instrument(span).await?)))
    }
}

pub(super) type Prepared<'a> = Guarded<'a, Result<Reply, ToolError>>;

/// A call to a tool that has been found.
pub(super) struct Call<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) lease: &'a Arc<Lease>,
    pub(super) tool: &'a ToolInfo,
    pub(super) options: &'a CallOptions,
    pub(super) context: OnceLock<CallContext>,
}

impl Call<'_> {
    /// `repaired` receives the arguments if they had to be repaired, and outlives the handler that borrows them.
    #[inline]
    async fn answer(&self, text: &str, repaired: &mut Option<String>) -> Result<Reply, CallError> {
        if self.scope.access() < self.tool.access() {
            let message = format!("`{}` is not available to this caller.", self.tool.name());
            return Err(CallError::new(CallErrorKind::Forbidden, message));
        }
        let (text, prepared) = self.decode(text, repaired)?;
        if self.tool.needs_approval() || !self.scope.agent.0.settings.hooks.before_call.is_empty() {
            Box::pin(self.approve(text)).await?;
        }
        self.run(text, prepared).await
    }

    async fn answer_observed(&self, text: &str) -> Result<Reply, CallError> {
        let started = Instant::now();
        let mut repaired = None;
        let outcome = self.answer(text, &mut repaired).await;
        let span = Span::current();
        match &outcome {
            Ok(_) => span.record("outcome", "Ok"),
            Err(error) => span.record("outcome", tracing::field::debug(error.kind())),
        };
        span.record("duration_us", started.elapsed().as_micros());
        tracing::info!("answered");

        let observers = &self.scope.agent.0.settings.hooks.after_call;
        if !observers.is_empty() {
            let info = self.info(repaired.as_deref().unwrap_or(text));
            for panic in observers.iter().filter_map(|observer| guard(|| observer(&info, &outcome)).err()) {
                tracing::error!(panic = %panic.0, "an `after_call` hook panicked");
            }
        }
        outcome
    }

    #[inline]
    fn prepare<'c>(&'c self, text: &'c str) -> Result<Result<Prepared<'c>, Mismatch>, CallError> {
        prepare(self.scope.agent, self.lease, self.tool, text, self)
    }

    #[inline]
    fn decode<'c>(
        &'c self,
        text: &'c str,
        repaired: &'c mut Option<String>,
    ) -> Result<(&'c str, Prepared<'c>), CallError> {
        let policy = &self.scope.agent.0.settings.arguments;
        if text.len() <= policy.max_bytes
            && let Ok(prepared) = self.prepare(text)?
        {
            return Ok((text, prepared));
        }
        let arguments = self.tool.signature().conform(text, policy, self.options.null_is_absent);
        let text = repaired
            .insert(arguments.map_err(|faults| CallError::invalid(self.tool.name(), faults))?.to_string());
        Ok((text, self.prepare(text)?.map_err(|mismatch| mismatch_error(self.tool, mismatch))?))
    }

    async fn approve(&self, text: &str) -> Result<(), CallError> {
        let hooks = &self.scope.agent.0.settings.hooks;
        let info = self.info(text);
        let panicked = |panic| CallError::panicked(self.tool.name(), &panic);
        for hook in &hooks.before_call {
            let verdict = guarded(|| hook(info.clone())).await.map_err(panicked)?;
            verdict.map_err(|error| CallError::of_tool(CallErrorKind::Refused, &error))?;
        }
        let approval = match &hooks.approver {
            _ if !self.tool.needs_approval() || self.options.is_approved => Approval::Approve,
            Some(approver) => guarded(|| approver(info.clone())).await.map_err(panicked)?,
            None => Approval::Defer,
        };
        match approval {
            Approval::Approve => Ok(()),
            Approval::Deny(reason) => {
                let denial =
                    ToolError::new(sentence(&format!("`{}` was not approved: {reason}", self.tool.name())));
                Err(CallError::of_tool(CallErrorKind::Refused, &denial))
            }
            Approval::Defer => {
                Err(CallError::needs_approval(PendingCall::new(info.caller().id(), self.tool.name(), text)))
            }
        }
    }

    fn info(&self, text: &str) -> CallInfo {
        let is_within_limit = text.len() <= self.scope.agent.0.settings.arguments.max_bytes;
        CallInfo(Arc::new(CallFacts {
            tool: self.tool.clone(),
            instance: self.lease.instance.key().to_owned(),
            caller: self.scope.caller(),
            arguments: is_within_limit.then(|| serde_json::from_str(text).ok()).flatten().unwrap_or_default(),
            request: self.options.request.clone(),
        }))
    }
}

/// Decodes `text` for the tool's handler. The outer error is a panic.
#[inline]
pub(super) fn prepare<'c>(
    agent: &Agent,
    lease: &'c Lease,
    tool: &'c ToolInfo,
    text: &'c str,
    source: &'c dyn ContextSource,
) -> Result<Result<Prepared<'c>, Mismatch>, CallError> {
    let arguments =
        Arguments { text, signature: tool.signature(), max_depth: agent.0.settings.arguments.max_depth };
    let invocation = Invocation { arguments, owner: &lease.instance.0.owner, source };
    guard(|| tool.prepare(invocation).map(|run| Guarded::new(run.0)))
        .map_err(|panic| CallError::panicked(tool.name(), &panic))
}

/// Arguments that fit the schema can still be refused by their type, as a malformed UUID is.
pub(super) fn mismatch_error(tool: &ToolInfo, Mismatch(fault): Mismatch) -> CallError {
    CallError::invalid(tool.name(), (*fault).into())
}

impl ContextSource for Call<'_> {
    fn context(&self) -> &CallContext {
        self.context.get_or_init(|| {
            let Scope { agent, session, extras } = self.scope;
            let mut services = agent.0.settings.services.clone();
            if let Some(extras) = extras {
                services = services.under(&extras.services);
            }
            if let Some(session) = session {
                services = services.under(&session.services);
                services.add(session.clone());
            }
            services.add(agent.clone());
            let fresh = || Arc::new(Conversation::new(self.scope.caller(), serde_json::Map::new()));
            CallContext(Arc::new(ContextParts {
                owner: self.lease.instance.0.owner.clone(),
                conversation: session.map_or_else(fresh, |session| session.inner.conversation.clone()),
                services,
                request: self.options.request.clone(),
                progress: self.options.progress.clone(),
                cancellation: Cancellation::new(),
            }))
        })
    }
}

impl ContextSource for CallContext {
    fn context(&self) -> &CallContext {
        self
    }
}
