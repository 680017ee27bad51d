use std::fmt;
use std::sync::Arc;

use crate::tool::{Cancellation, HostRequest, Progress, ProgressSink};

/// What a host knows of a call besides its tool and arguments.
#[derive(Clone, Default)]
pub struct CallOptions {
    pub(super) request: Option<HostRequest>,
    pub(super) progress: Option<ProgressSink>,
    pub(super) cancellation: Option<Cancellation>,
    pub(super) null_is_absent: bool,
    pub(super) is_approved: bool,
}

impl CallOptions {
    /// No options.
    pub const fn new() -> Self {
        Self {
            request: None,
            progress: None,
            cancellation: None,
            null_is_absent: false,
            is_approved: false,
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

    /// Ends the call when the signal is given. Dropping the call's future does so too.
    #[must_use]
    pub fn cancellation(mut self, cancellation: Cancellation) -> Self {
        self.cancellation = Some(cancellation);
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
