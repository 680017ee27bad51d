//! SIGINT and SIGTERM.

use super::output::Failure;
use crate::sync::BoxFuture;

/// The request to stop. It gives the exit status of a command that it cuts short.
pub(super) struct Stop(BoxFuture<'static, u8>);

impl Stop {
    #[cfg(unix)]
    pub(super) fn listen() -> Self {
        use tokio::signal::unix::{SignalKind, signal};

        // Registered now, so that a signal is caught even before anything waits for it.
        let signals = (
            signal(SignalKind::interrupt()),
            signal(SignalKind::terminate()),
        );
        let (Ok(mut interrupt), Ok(mut terminate)) = signals else {
            return Self(Box::pin(std::future::pending()));
        };
        Self(Box::pin(async move {
            tokio::select! {
                _ = interrupt.recv() => 130,
                _ = terminate.recv() => 143,
            }
        }))
    }

    #[cfg(not(unix))]
    pub(super) fn listen() -> Self {
        Self(Box::pin(async {
            if tokio::signal::ctrl_c().await.is_err() {
                std::future::pending::<()>().await;
            }
            130
        }))
    }

    /// Waits for a signal, which for a server is the ordinary way to end.
    #[cfg(any(feature = "swaig", feature = "mcp"))]
    pub(super) async fn heard(&mut self) {
        self.0.as_mut().await;
    }

    /// The outcome of `work`, unless a signal comes first.
    pub(super) async fn or<T>(
        &mut self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::select! {
            biased;
            outcome = work => outcome,
            status = &mut self.0 => Err(Failure::plain(status, "Stopped.")),
        }
    }
}
