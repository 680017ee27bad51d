//! The one path of every call: find, authorise, decode, approve, run, reply.

use std::future::poll_fn;
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};
use std::time::Instant;

use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::disclosure::RUN;
use super::guard::{Guarded, guard, guarded};
use super::hooks::{CallFacts, CallInfo};
use super::instance::Lease;
use super::run::{Outcome, Started};
use super::scope::Scope;
use super::{Agent, Approval, CallError, CallErrorKind, CallOptions, PendingCall};
use crate::arguments::{Arguments, Mismatch};
use crate::text::sentence;
use crate::tool::{
    CallContext, Cancellation, ContextParts, ContextSource, Conversation, Invocation, Reply,
    ToolError, ToolInfo,
};

impl Scope<'_> {
    pub(super) async fn call(self, name: &str, text: &str, options: &CallOptions) -> Outcome {
        let is_offered = |tool: &ToolInfo| {
            options
                .request
                .as_ref()
                .is_none_or(|request| tool.is_for(request.host()))
        };
        let Some((lease, index)) = self
            .find(name)
            .filter(|(lease, index)| is_offered(&lease.instance.tools()[*index]))
        else {
            return Err(self.unknown_tool(name, options));
        };
        let call = Call::new(self, &lease, &lease.instance.tools()[index], options);
        match poll_fn(|task| Poll::Ready(call.start(text, task))).await {
            Started::Done(outcome) => outcome,
            Started::Waiting(rest) => rest.await,
        }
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
    /// Kept here to outlive the handler that borrows it.
    repaired: OnceLock<String>,
}

impl<'a> Call<'a> {
    pub(super) fn new(
        scope: Scope<'a>,
        lease: &'a Arc<Lease>,
        tool: &'a ToolInfo,
        options: &'a CallOptions,
    ) -> Self {
        Self {
            scope,
            lease,
            tool,
            options,
            context: OnceLock::new(),
            repaired: OnceLock::new(),
        }
    }

    fn start<'c>(&'c self, text: &'c str, task: &mut Context<'_>) -> Started<'c> {
        let instance = &self.lease.instance;
        if instance.is_discloser() && self.tool.name() == RUN {
            return Started::later(self.run_script(text));
        }
        let span = tracing::info_span!(
            "call",
            skill = instance.key(),
            tool = self.tool.name(),
            outcome = Empty,
            duration_us = Empty
        );
        if span.is_disabled() && self.scope.agent.0.settings.hooks.after_call.is_empty() {
            self.answer(text, task)
        } else {
            Started::later(self.answer_observed(text).instrument(span))
        }
    }

    /// The named tool takes the whole path as if it had been called itself.
    async fn run_script(&self, text: &str) -> Outcome {
        let (tool, arguments) = self.scope.script_call(self.tool, text, self.options)?;
        self.scope.call(tool.name(), &arguments, self.options).await
    }

    fn answer<'c>(&'c self, text: &'c str, task: &mut Context<'_>) -> Started<'c> {
        let (text, prepared) = match self.authorise().and_then(|()| self.decode(text)) {
            Ok(decoded) => decoded,
            Err(error) => return Started::Done(Err(error)),
        };
        if self.tool.needs_approval() || !self.scope.agent.0.settings.hooks.before_call.is_empty() {
            return Started::later(async {
                self.approve(text).await?;
                self.run((text, prepared)).await
            });
        }
        self.start_run(text, prepared, task)
    }

    async fn answer_observed(&self, text: &str) -> Outcome {
        let started = Instant::now();
        let outcome = Started::finish(|task| self.answer(text, task)).await;
        let span = Span::current();
        match &outcome {
            Ok(_) => span.record("outcome", "Ok"),
            Err(error) => span.record("outcome", tracing::field::debug(error.kind())),
        };
        span.record("duration_us", started.elapsed().as_micros());
        tracing::info!("answered");

        let observers = &self.scope.agent.0.settings.hooks.after_call;
        if !observers.is_empty() {
            let info = self.info(self.repaired.get().map_or(text, String::as_str));
            for panic in observers
                .iter()
                .filter_map(|observer| guard(|| observer(&info, &outcome)).err())
            {
                tracing::error!(panic = %panic.0, "an `after_call` hook panicked");
            }
        }
        outcome
    }

    fn authorise(&self) -> Result<(), CallError> {
        if self.scope.access() < self.tool.access() {
            let message = format!("`{}` is not available to this caller.", self.tool.name());
            return Err(CallError::new(CallErrorKind::Forbidden, message));
        }
        Ok(())
    }

    fn prepare<'c>(&'c self, text: &'c str) -> Result<Result<Prepared<'c>, Mismatch>, CallError> {
        prepare(self.scope.agent, self.lease, self.tool, text, self)
    }

    /// The arguments, repaired if they had to be, and the handler that has decoded them.
    pub(super) fn decode<'c>(
        &'c self,
        text: &'c str,
    ) -> Result<(&'c str, Prepared<'c>), CallError> {
        if text.len() <= self.scope.agent.0.settings.arguments.max_bytes
            && let Ok(prepared) = self.prepare(text)?
        {
            return Ok((text, prepared));
        }
        let text = self.repair(text)?;
        Ok((
            text,
            self.prepare(text)?
                .map_err(|mismatch| mismatch_error(self.tool, mismatch))?,
        ))
    }

    fn repair(&self, text: &str) -> Result<&str, CallError> {
        let policy = &self.scope.agent.0.settings.arguments;
        let arguments = self
            .tool
            .signature()
            .repair(text, policy, self.options.null_is_absent);
        let arguments = arguments.map_err(|faults| CallError::invalid(self.tool.name(), faults))?;
        Ok(self
            .repaired
            .get_or_init(|| serde_json::to_string(&arguments).unwrap_or_default()))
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
                let denial = ToolError::new(sentence(&format!(
                    "`{}` was not approved: {reason}",
                    self.tool.name()
                )));
                Err(CallError::of_tool(CallErrorKind::Refused, &denial))
            }
            Approval::Defer => Err(CallError::needs_approval(PendingCall::new(
                info.caller(),
                self.tool.name(),
                text,
            ))),
        }
    }

    fn info(&self, text: &str) -> CallInfo {
        let is_within_limit = text.len() <= self.scope.agent.0.settings.arguments.max_bytes;
        CallInfo(Arc::new(CallFacts {
            tool: self.tool.clone(),
            instance: self.lease.instance.key().to_owned(),
            caller: self.scope.caller(),
            arguments: is_within_limit
                .then(|| serde_json::from_str(text).ok())
                .flatten()
                .unwrap_or_default(),
            request: self.options.request.clone(),
        }))
    }
}

/// Decodes `text` for the tool's handler. The outer error is a panic.
pub(super) fn prepare<'c>(
    agent: &Agent,
    lease: &'c Lease,
    tool: &'c ToolInfo,
    text: &'c str,
    source: &'c dyn ContextSource,
) -> Result<Result<Prepared<'c>, Mismatch>, CallError> {
    let arguments = Arguments {
        text,
        signature: tool.signature(),
        max_depth: agent.0.settings.arguments.max_depth,
    };
    let invocation = Invocation {
        arguments,
        owner: &lease.instance.0.owner,
        source,
    };
    guard(|| tool.prepare(invocation).map(|run| Guarded::new(run.0)))
        .map_err(|panic| CallError::panicked(tool.name(), &panic))
}

/// Arguments that fit the schema can still be refused by their type, as a malformed UUID is.
pub(super) fn mismatch_error(tool: &ToolInfo, mismatch: Mismatch) -> CallError {
    CallError::invalid(tool.name(), mismatch.to_fault().into())
}

impl ContextSource for Call<'_> {
    fn context(&self) -> &CallContext {
        self.context.get_or_init(|| {
            let Scope {
                agent,
                session,
                extras,
            } = self.scope;
            let mut services = agent.0.settings.services.clone();
            if let Some(extras) = extras {
                services = services.under(&extras.services);
            }
            if let Some(session) = session {
                services = services.under(&session.services);
                services.add(session.clone());
            }
            services.add(agent.clone());
            let fresh = || {
                Arc::new(Conversation::new(
                    self.scope.caller(),
                    serde_json::Map::new(),
                ))
            };
            CallContext(Arc::new(ContextParts {
                owner: self.lease.instance.0.owner.clone(),
                conversation: session
                    .map_or_else(fresh, |session| session.inner.conversation.clone()),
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
