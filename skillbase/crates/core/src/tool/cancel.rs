//! Cancellation of a call.

use tokio_util::sync::CancellationToken;

/// A signal that a call's answer is not wanted any more. Clones share one signal.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(CancellationToken);

impl Cancellation {
    /// One that is not cancelled yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Cancels the call and wakes all waiters.
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }

    /// Waits until it is cancelled.
    pub async fn cancelled(&self) {
        self.0.cancelled().await;
    }
}

/// The cancellation shares the token's signal.
impl From<CancellationToken> for Cancellation {
    fn from(token: CancellationToken) -> Self {
        Self(token)
    }
}
