//! One call, and its first steps: find, authorize and decode.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, LazyLock, Mutex, OnceLock, Weak};

use serde_json::Value;
use tokio::task::JoinHandle;
use tracing::Span;

use super::find::{find, unknown_tool};
use super::hooks::{Facts, SentArguments};
use super::limits::Limits;
use super::{Admission, CallInfo, CallKind, CallSettings, Request, Scope, span};
use crate::arguments::{Arguments, Mismatch};
use crate::catalog::Instance;
use crate::panic::catch;
use crate::random::random_id;
use crate::session::{Answer, Question, Target};
use crate::sync::lock;
use crate::tool::{
    CallContext, CallError, CallErrorKind, CallOptions, Invocation, Outcome, Run, ToolInfo,
};

/// A call to a tool, a resource or a prompt that has been found. `CallContext` and `CallInfo` are views of it.
pub(super) struct Call {
    pub(super) scope: Scope,
    pub(super) target: Target,
    pub(super) kind: CallKind,
    pub(super) instance: Instance,
    pub(super) tool: ToolInfo,
    pub(super) options: CallOptions,
    pub(super) limits: Arc<Limits>,
    pub(super) sent: SentArguments,
    pub(super) span: Span,
    /// As they came.
    arguments: Arc<str>,
    /// As repair or middleware last left them.
    pub(super) changed_arguments: Mutex<Option<Arc<str>>>,
    /// Whether a run has taken the user's yes, which is good for only one.
    pub(super) has_taken_yes: AtomicBool,
    /// Most calls ask nothing, so it is made on first use.
    pub(super) exchange: LazyLock<Box<Mutex<Exchange>>>,
    /// Handlers that were left to finish.
    pub(super) abandoned: Mutex<Vec<JoinHandle<Outcome>>>,
    id: OnceLock<String>,
    /// Weak, since a tool may keep its context for longer than the call lasts.
    ticket: OnceLock<Weak<Ticket>>,
}

/// Arguments that have passed their check.
pub(super) struct Decoded<'a> {
    pub(super) text: Arc<str>,
    /// The handler that the check decoded them for. Without it, the run step decodes `text` again.
    pub(super) handler: Option<Run<'a>>,
}

impl Decoded<'_> {
    pub(super) fn text(text: Arc<str>) -> Self {
        Self {
            text,
            handler: None,
        }
    }
}

/// What this round of a call has learnt from its user, or keeps for the next.
#[derive(Default)]
pub(super) struct Exchange {
    /// The forms whose answers came before they were asked.
    pub(super) answered_unasked: Vec<(Question, Answer)>,
    /// The checked answers to the tool's declared questions.
    pub(super) declared: BTreeMap<String, Value>,
    pub(super) remembered: BTreeMap<String, String>,
}

/// What a call holds until it has ended.
pub(super) struct Ticket {
    pub(super) admission: Arc<Admission>,
    /// Keeps the skill from being cleaned up.
    _skill_in_use: tokio_util::task::task_tracker::TaskTrackerToken,
    limits: Arc<Limits>,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.limits.end();
    }
}

impl Call {
    pub(super) fn find(
        scope: Scope,
        request: Request,
        limits: Arc<Limits>,
        admission: Arc<Admission>,
    ) -> Result<(Arc<Self>, Arc<Ticket>), CallError> {
        let call = Self::look_up(scope, request, limits)?;
        let Some(in_use) = call.instance.enter() else {
            // Its skill was removed since the lookup.
            return Err(unknown_tool(&call.scope, call.tool.name(), &call.options));
        };
        if let Some(own) = call.tool.timeout() {
            call.limits.restart_clock(own);
        }
        let ticket = Arc::new(Ticket {
            admission,
            _skill_in_use: in_use,
            limits: call.limits.clone(),
        });
        call.ticket.get_or_init(|| Arc::downgrade(&ticket));
        Ok((call, ticket))
    }

    pub(super) fn look_up(
        scope: Scope,
        request: Request,
        limits: Arc<Limits>,
    ) -> Result<Arc<Self>, CallError> {
        let Request {
            target,
            mut arguments,
            options,
        } = request;
        let sent = match &scope.nesting {
            Some((_, sent)) => sent.clone(),
            None => SentArguments {
                raw: arguments.clone(),
                checked: OnceLock::new(),
            },
        };
        let (kind, instance, tool) = find(&scope, &target, &mut arguments, &options)?;
        Ok(Arc::new(Self {
            span: span::open(kind, instance.key(), tool.name(), &options),
            scope,
            target,
            kind,
            instance,
            tool,
            options,
            limits,
            sent,
            arguments,
            changed_arguments: Mutex::default(),
            has_taken_yes: AtomicBool::new(false),
            exchange: LazyLock::new(Box::default),
            abandoned: Mutex::default(),
            id: OnceLock::new(),
            ticket: OnceLock::new(),
        }))
    }

    pub(super) fn settings(&self) -> &CallSettings {
        &self.scope.home.pipeline().settings
    }

    /// How many calls this one is inside.
    pub(super) fn depth(&self) -> usize {
        self.scope.nesting.as_ref().map_or(0, |(depth, _)| *depth)
    }

    pub(super) fn ticket(&self) -> Result<Arc<Ticket>, CallError> {
        let ended = || {
            CallError::new(
                CallErrorKind::Cancelled,
                format!("The call to `{}` has ended.", self.tool.name()),
            )
        };
        self.ticket.get().and_then(Weak::upgrade).ok_or_else(ended)
    }

    pub(super) fn authorize(&self) -> Result<(), CallError> {
        let name = self.tool.name();
        if self.scope.session.access() < self.tool.access() {
            let message = format!("`{name}` is not available to this caller.");
            return Err(CallError::new(CallErrorKind::Forbidden, message));
        }
        Ok(())
    }

    /// The arguments that came, checked, and repaired if they had to be.
    pub(super) fn decode<'a>(&'a self, context: &'a CallContext) -> Result<Decoded<'a>, CallError> {
        let decoded = self.check(&self.arguments, context)?;
        self.sent.checked.get_or_init(|| decoded.text.clone());
        Ok(decoded)
    }

    pub(super) fn check<'a>(
        &'a self,
        text: &'a Arc<str>,
        context: &'a CallContext,
    ) -> Result<Decoded<'a>, CallError> {
        if text.len() <= self.settings().arguments.max_bytes
            && let Ok(handler) = self.prepare(text, context)?
        {
            return Ok(Decoded {
                text: text.clone(),
                handler: Some(handler),
            });
        }
        let repaired: Arc<str> = self.repair(text, context)?.into();
        *lock(&self.changed_arguments) = Some(repaired.clone());
        Ok(Decoded::text(repaired))
    }

    /// As the latest step had them.
    pub(super) fn latest_arguments(&self) -> Arc<str> {
        let changed = lock(&self.changed_arguments).clone();
        changed.unwrap_or_else(|| self.arguments.clone())
    }

    fn repair(&self, text: &str, context: &CallContext) -> Result<String, CallError> {
        let (signature, policy) = (self.tool.signature(), &self.settings().arguments);
        let invalid = |faults| CallError::invalid(self.tool.name(), faults);
        let repaired = signature.repair(text, policy, self.options.null_is_absent);
        let text = repaired.map_err(invalid)?.to_string();
        if self.prepare(&text, context)?.is_ok() {
            return Ok(text);
        }
        // What fits the schema can still be refused by its type, as an empty date is.
        let (arguments, malformed) = signature
            .repair_formats(&text, policy, self.options.null_is_absent)
            .map_err(invalid)?;
        let text = arguments.to_string();
        let refusal = self.prepare(&text, context)?.err();
        match refusal {
            Some(mismatch) => Err(invalid(mismatch.explained_by(malformed))),
            None => Ok(text),
        }
    }

    /// Decodes `text` for the handler, which does not run until it is polled. The outer error is a panic.
    pub(super) fn prepare<'a>(
        &'a self,
        text: &'a str,
        context: &'a CallContext,
    ) -> Result<Result<Run<'a>, Mismatch>, CallError> {
        let arguments = Arguments {
            text,
            signature: self.tool.signature(),
            policy: &self.settings().arguments,
            null_is_absent: self.options.null_is_absent,
        };
        catch(|| self.tool.prepare(Invocation { arguments, context }))
            .map_err(|panic| CallError::panicked(self.tool.name(), &panic))
    }

    /// Arguments that fit the schema can still be refused by their type, as a malformed UUID is.
    pub(super) fn invalid(&self, mismatch: &Mismatch) -> CallError {
        CallError::invalid(self.tool.name(), mismatch.to_fault().into())
    }

    /// The same in each round.
    pub(super) fn id(&self) -> &str {
        match self
            .options
            .resumed
            .as_ref()
            .and_then(|pending| pending.dialogue())
        {
            Some(earlier) => &earlier.call_id,
            None => self.id.get_or_init(|| random_id().unwrap_or_default()),
        }
    }

    pub(super) fn info(&self, arguments: Arc<str>) -> CallInfo {
        CallInfo(Arc::new(Facts {
            id: self.id().to_owned(),
            kind: self.kind,
            tool: self.tool.clone(),
            instance: self.instance.key().to_owned(),
            caller: self.scope.session.caller(),
            arguments: (arguments.len() <= self.settings().arguments.max_bytes)
                .then_some(arguments),
            parsed: OnceLock::new(),
            request: self.options.request.clone(),
            duration: self.limits.elapsed(),
            sent: self.sent.clone(),
        }))
    }
}
