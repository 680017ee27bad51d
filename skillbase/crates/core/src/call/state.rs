//! One call, and what keeps it from ending.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use serde_json::Value;
use tokio::task::JoinHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;
use tracing::Span;

use super::capacity::CallPermit;
use super::find::{Found, unknown_tool};
use super::interruption::Interruption;
use super::limits::Limits;
use super::{CallKind, Request, span};
use crate::agent::{Session, Settings};
use crate::catalog::Instance;
use crate::secret::Credentials;
use crate::session::{Answer, Checkout, Question, Target};
use crate::task::Running;
use crate::tool::{CallError, CallErrorKind, CallOptions, Outcome, Services, ToolInfo};
use crate::util::random::random_id;
use crate::util::sync::lock;

/// A call to a tool, a resource or a prompt. A `CallContext` is the handler's view of it, and may outlast it.
pub(crate) struct Call {
    pub(crate) session: Session,
    pub(crate) kind: CallKind,
    pub(crate) instance: Instance,
    pub(crate) tool: ToolInfo,
    pub(crate) options: CallOptions,
    /// The call's deadline and cancellation, and the call that made this one, if one did.
    pub(crate) limits: Limits,
    pub(super) span: Span,
    /// The tool's arguments, before any repair.
    pub(super) arguments: Box<str>,
    /// Only the outermost call of a stored session has one.
    pub(super) checkout: Option<Box<Checkout>>,
    holds: Mutex<Holds>,
    services: OnceLock<Services>,
    rare: OnceLock<Box<Mutex<Rare>>>,
}

/// What most calls never need, and so do not allocate.
#[derive(Default)]
pub(crate) struct Rare {
    id: Option<String>,
    /// What a later round finds the call by, unless it is to a tool.
    pub(super) target: Option<Target<'static>>,
    /// What the caller sent, if the tool's arguments were taken out of that or out of a URI.
    sent: Option<String>,
    pub(super) repaired: Option<Arc<str>>,
    /// The arguments that middleware last gave.
    pub(super) changed: Option<Arc<str>>,
    /// Handlers that were left to finish.
    pub(super) abandoned: Vec<JoinHandle<Outcome>>,
    /// Whether a run has taken the user's yes, which is good for only one.
    pub(crate) has_taken_yes: bool,
    /// Whether it has been counted against a rate limit.
    pub(super) is_counted: bool,
    /// The forms whose answers came before they were asked.
    pub(super) answered_unasked: Vec<(Question, Answer)>,
    /// The checked answers to the tool's declared questions. A declined one is null.
    pub(crate) declared: BTreeMap<String, Value>,
    pub(crate) remembered: BTreeMap<String, String>,
}

impl Call {
    /// Gives the first hold on the call of a request that has been let in.
    pub(super) fn start(
        session: Session,
        found: Found<'_>,
        request: Request<'_>,
        limits: Limits,
        entry: Entry,
        checkout: Option<Box<Checkout>>,
    ) -> Result<Hold, CallError> {
        let Some(skill_in_use) = found.instance.enter() else {
            // The tool's skill was removed since the lookup.
            return Err(unknown_tool(&session, found.tool.name(), &request.options));
        };
        if let Some(own) = found.tool.timeout() {
            limits.restart_clock(own);
        }
        let held = Some((entry, skill_in_use));
        let call = Arc::new(Self::new(session, found, request, limits, checkout, held));
        Ok(Hold { call })
    }

    #[inline]
    pub(super) fn new(
        session: Session,
        found: Found<'_>,
        request: Request<'_>,
        limits: Limits,
        checkout: Option<Box<Checkout>>,
        held: Option<(Entry, TaskTrackerToken)>,
    ) -> Self {
        let rare = OnceLock::new();
        let target = request.target.unless_tool();
        let sent = (found.arguments != request.arguments).then(|| request.arguments.to_owned());
        if target.is_some() || sent.is_some() {
            _ = rare.set(Box::new(Mutex::new(Rare {
                target,
                sent,
                ..Rare::default()
            })));
        }
        Self {
            span: span::open(
                found.kind,
                found.instance.key(),
                found.tool.name(),
                &request.options,
            ),
            session,
            kind: found.kind,
            instance: found.instance,
            tool: found.tool,
            options: request.options,
            limits,
            arguments: found.arguments.into(),
            checkout,
            holds: Mutex::new(Holds {
                count: held.is_some().into(),
                held,
            }),
            services: OnceLock::new(),
            rare,
        }
    }

    pub(crate) fn settings(&self) -> &Settings {
        self.session.agent.settings()
    }

    pub(crate) fn rare(&self) -> MutexGuard<'_, Rare> {
        lock(self.rare.get_or_init(Box::default))
    }

    pub(super) fn has_abandoned_handlers(&self) -> bool {
        self.rare
            .get()
            .is_some_and(|rare| !lock(rare).abandoned.is_empty())
    }

    /// This call, and then each call that it is inside.
    pub(super) fn and_parents(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |call| call.limits.parent.as_deref())
    }

    pub(super) fn is_nested(&self) -> bool {
        self.limits.parent.is_some()
    }

    /// The task that this call is. A call that a task makes is none.
    pub(crate) fn task(&self) -> Option<&Arc<Running>> {
        self.options.get().task.as_ref()
    }

    /// Whether it is part of a task that was interrupted and has been started again.
    pub(crate) fn is_run_again(&self) -> bool {
        self.outermost()
            .task()
            .is_some_and(|task| task.call_id().is_some())
    }

    pub(crate) fn credentials(&self) -> &Credentials {
        &self.session.state.identified().credentials
    }

    fn outermost(&self) -> &Self {
        self.and_parents().last().unwrap_or(self)
    }

    /// The session as it was read from its store. Nested calls share it.
    pub(super) fn checkout(&self) -> Option<&Checkout> {
        self.outermost().checkout.as_deref()
    }

    /// The services that its tool is given, nearest first.
    pub(crate) fn services(&self) -> [Option<&Services>; 4] {
        let [_, planned, of_agent] = self.session.services();
        let own = self
            .services
            .get_or_init(|| self.session.services_in_call());
        [
            Some(&self.options.get().services),
            Some(own),
            planned,
            of_agent,
        ]
    }

    pub(super) fn authorize(&self) -> Result<(), CallError> {
        if self.session.access() < self.tool.access() {
            let message = format!("`{}` is not available to this caller.", self.tool.name());
            return Err(CallError::new(CallErrorKind::Forbidden, message));
        }
        Ok(())
    }

    /// Interrupts the call as cancelled, and gives its error.
    pub(super) fn cancel(&self) -> CallError {
        self.limits
            .interrupt(self.tool.name(), Interruption::Cancelled)
    }

    /// What hooks know the call by. It is the same in each round.
    pub(crate) fn id(&self) -> String {
        let earlier = self.dialogue().map(|earlier| earlier.call_id.as_str());
        match earlier.or_else(|| self.task()?.call_id()) {
            Some(earlier) => earlier.to_owned(),
            None => self
                .rare()
                .id
                .get_or_insert_with(|| random_id().unwrap_or_default())
                .clone(),
        }
    }

    /// The arguments after repair, and before any middleware.
    pub(crate) fn checked_arguments(&self) -> Arc<str> {
        let repaired = self.rare().repaired.clone();
        repaired.unwrap_or_else(|| (*self.arguments).into())
    }

    /// All that the caller sent, in each spelling that a tool may repeat. A short secret in it is not redacted from an
    /// error, since that would confirm a guess.
    pub(crate) fn sent_text(&self) -> String {
        let call = self.outermost();
        let checked: Value = serde_json::from_str(&call.checked_arguments()).unwrap_or_default();
        format!(
            "{} {checked}",
            call.rare().sent.as_deref().unwrap_or(&call.arguments)
        )
    }

    /// Keeps the call from releasing what it holds, unless it has done so already.
    pub(super) fn hold(self: &Arc<Self>) -> Result<Hold, CallError> {
        let mut holds = lock(&self.holds);
        if holds.count == 0 {
            let message = format!("The call to `{}` has ended.", self.tool.name());
            return Err(CallError::new(CallErrorKind::Cancelled, message));
        }
        holds.count += 1;
        Ok(Hold { call: self.clone() })
    }
}

/// Whatever may still run for a call has one of these: the pipeline, a handler in a task of its own, and a nested call.
/// When the last is dropped, the call releases its permit, its skill and its session's lock.
pub(super) struct Hold {
    pub(super) call: Arc<Call>,
}

struct Holds {
    count: usize,
    /// The token keeps the skill from being cleaned up.
    held: Option<(Entry, TaskTrackerToken)>,
}

/// What a call was admitted on. A nested call needs no permit of its own, and tasks have their own limits.
pub(super) enum Entry {
    Outermost { _permit: CallPermit },
    Nested { _parent: Hold },
    Task,
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut holds = lock(&self.call.holds);
        holds.count -= 1;
        if holds.count == 0 {
            let _held = holds.held.take();
            drop(holds);
            if let Some(checkout) = &self.call.checkout {
                checkout.release();
            }
        }
    }
}
