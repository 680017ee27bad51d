//! SIGINT and SIGTERM.

#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};

use super::output::Failure;

/// The exit status after SIGINT, which Ctrl-C sends.
pub(super) const INTERRUPTED: u8 = 130;
#[cfg(unix)]
const TERMINATED: u8 = 143;

/// Requests to stop.
pub(super) struct Stop {
    #[cfg(unix)]
    signals: Option<(Signal, Signal)>,
}

impl Stop {
    /// From now on a signal is caught, even before anything waits for it.
    pub(super) fn listen() -> Self {
        Self {
            #[cfg(unix)]
            signals: signal(SignalKind::interrupt())
                .ok()
                .zip(signal(SignalKind::terminate()).ok()),
        }
    }

    /// Waits for the next signal, and gives the exit status of a command that it cuts short.
    #[cfg(unix)]
    pub(super) async fn heard(&mut self) -> u8 {
        let Some((interrupt, terminate)) = &mut self.signals else {
            return std::future::pending().await;
        };
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = terminate.recv() => TERMINATED,
        }
    }

    #[cfg(not(unix))]
    pub(super) async fn heard(&mut self) -> u8 {
        if tokio::signal::ctrl_c().await.is_err() {
            std::future::pending::<()>().await;
        }
        INTERRUPTED
    }

    /// The outcome of `work`, unless a signal comes first.
    pub(super) async fn or<T>(
        &mut self,
        work: impl Future<Output = Result<T, Failure>>,
    ) -> Result<T, Failure> {
        tokio::select! {
            biased;
            outcome = work => outcome,
            status = self.heard() => Err(Failure::stopped(status)),
        }
    }
}
