//! What a call starts from.

use std::ops::Deref;
use std::sync::Arc;

use super::Pipeline;
use super::hooks::SentArguments;
use super::limits::Limits;
use crate::catalog::{Catalog, SessionOverlay, SkillView};
use crate::session::{Backend, Checkout, SessionState, Target};
use crate::sync::Tracked;
use crate::tool::{CallError, CallOptions, Services};

pub(crate) struct Request {
    pub(crate) target: Target,
    pub(crate) arguments: Arc<str>,
    pub(crate) options: CallOptions,
}

/// Where a call comes from: a session, or another call.
pub(crate) trait Origin: Send + Sync + 'static {
    fn limits(&self, options: &CallOptions) -> Limits;

    fn admit(&self) -> impl Future<Output = Result<Arc<Admission>, CallError>> + Send;

    /// Without an admission, it is as far as that is known with no waiting.
    fn into_scope(self, admission: Option<&Admission>) -> Scope;
}

/// What a call holds while it is in flight. The calls that it makes share it.
pub(crate) struct Admission {
    pub(crate) checkout: Checkout,
    pub(crate) _place: Tracked,
}

/// An agent as one session has it.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) pipeline: Arc<Pipeline>,
    pub(crate) overlay: Option<Arc<SessionOverlay>>,
    pub(crate) session: SessionState,
    /// Where the rounds that have been answered are noted.
    pub(crate) store: Backend,
    /// The services that come before the overlay's and the agent's. They are made when a tool first asks.
    pub(crate) services: Arc<dyn Deref<Target = Services> + Send + Sync>,
    /// For a call that a tool makes: how deep it is, and what the caller sent to the outermost.
    pub(crate) nesting: Option<(usize, SentArguments)>,
}

impl Scope {
    pub(super) fn skills(&self) -> SkillView<'_> {
        SkillView {
            shared: self.pipeline.skills.table(),
            overlay: self.overlay.as_deref(),
        }
    }

    pub(super) fn catalog(&self) -> Catalog {
        self.skills()
            .catalog(&self.pipeline.settings.presentation, &self.session)
    }
}
