//! What a call starts from.

use std::sync::Arc;

use super::Pipeline;
use super::hooks::SentArguments;
use super::limits::Limits;
use crate::catalog::{Catalog, SessionOverlay, SkillView};
use crate::permits::Permit;
use crate::session::{Backend, Checkout, SessionState, Target};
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
    pub(crate) _in_flight: (tokio_util::task::task_tracker::TaskTrackerToken, Permit),
}

/// The session that a call is in, as far as the pipeline needs it.
pub(crate) trait Home: Send + Sync {
    fn pipeline(&self) -> &Pipeline;

    /// Where pages, and the rounds that have been answered, are kept.
    fn store(&self) -> &Backend;

    /// The services that come before the overlay's and the agent's.
    fn services(&self) -> &Services;
}

/// An agent as one session has it.
#[derive(Clone)]
pub(crate) struct Scope {
    pub(crate) home: Arc<dyn Home>,
    pub(crate) overlay: Option<Arc<SessionOverlay>>,
    pub(crate) session: SessionState,
    /// For a call that a tool makes: how deep it is, and what the caller sent to the outermost.
    pub(crate) nesting: Option<(usize, SentArguments)>,
}

impl Scope {
    pub(super) fn skills(&self) -> SkillView<'_> {
        SkillView {
            shared: self.home.pipeline().skills.glance(),
            overlay: self.overlay.as_deref(),
        }
    }

    pub(super) fn catalog(&self) -> Catalog {
        self.skills()
            .catalog(&self.home.pipeline().settings.presentation, &self.session)
    }
}
