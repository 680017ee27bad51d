//! What a host asks of the pipeline.

use std::fmt;
use std::sync::Arc;

use super::{Cancellation, HostRequest, Progress};
use crate::session::PendingCall;

/// What a call is to.
pub(crate) enum Target {
    Tool(String),
    Resource { skill: String, name: String },
}

impl Target {
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::Tool(name) | Self::Resource { name, .. } => name,
        }
    }
}

/// What a host knows of a call besides its tool and arguments.
#[derive(Clone, Default)]
pub struct CallOptions {
    pub(crate) request: Option<HostRequest>,
    pub(crate) progress: Option<Arc<dyn Fn(Progress) + Send + Sync>>,
    pub(crate) cancellation: Option<Cancellation>,
    /// Given when the host is shutting down and can wait no longer.
    pub(crate) shutdown: Option<Cancellation>,
    pub(crate) null_is_absent: bool,
    pub(crate) approved: Option<Arc<PendingCall>>,
}

impl CallOptions {
    /// No options.
    pub const fn new() -> Self {
        Self {
            request: None,
            progress: None,
            cancellation: None,
            shutdown: None,
            null_is_absent: false,
            approved: None,
        }
    }

    /// The request that the call came in.
    #[must_use]
    pub fn request(mut self, request: HostRequest) -> Self {
        self.request = Some(request);
        self
    }

    /// Hears each report of progress. It must not block.
    #[must_use]
    pub fn on_progress(mut self, listener: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.progress = Some(Arc::new(listener));
        self
    }

    /// Ends the call when it is cancelled. Dropping the call's future does so too.
    #[must_use]
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.cancellation = Some(cancellation);
        self
    }

    /// Ends the call when its host is shutting down and can wait no longer.
    #[allow(dead_code, reason = "only some hosts use it")]
    pub(crate) fn shutdown(mut self, shutdown: &Cancellation) -> Self {
        self.shutdown = Some(shutdown.clone());
        self
    }

    /// Reads null as an optional property left out even when repair is off, for a dialect that sends it so.
    #[must_use]
    pub fn null_is_absent(mut self) -> Self {
        self.null_is_absent = true;
        self
    }
}

impl fmt::Debug for CallOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CallOptions")
            .field("request", &self.request)
            .finish_non_exhaustive()
    }
}
