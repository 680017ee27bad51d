//! The signals that ask a program to stop.

#[cfg(unix)]
use futures_util::future::select_all;
#[cfg(unix)]
use tokio::signal::unix::{Signal, SignalKind, signal};
#[cfg(windows)]
use tokio::signal::windows::{CtrlBreak, CtrlC, CtrlClose, ctrl_break, ctrl_c, ctrl_close};

use super::output::Failure;

/// The exit status after SIGINT, which Ctrl-C sends.
pub(super) const INTERRUPTED: u8 = 130;
const TERMINATED: u8 = 143;
const HUNG_UP: u8 = 129;

/// Requests to stop.
pub(super) struct Stop {
    /// Each signal, with the exit status of a command that it cuts short.
    #[cfg(unix)]
    signals: Vec<(Signal, u8)>,
    #[cfg(windows)]
    signals: Option<(CtrlC, CtrlBreak, CtrlClose)>,
}

#[cfg(unix)]
impl Stop {
    /// From now on a signal is caught, even before anything waits for it.
    pub(super) fn listen() -> Self {
        let hangup = (!is_under_nohup()).then_some((SignalKind::hangup(), HUNG_UP));
        let kinds = [
            (SignalKind::interrupt(), INTERRUPTED),
            (SignalKind::terminate(), TERMINATED),
        ];
        let signals = kinds
            .into_iter()
            .chain(hangup)
            .filter_map(|(kind, status)| Some((signal(kind).ok()?, status)));
        Self {
            signals: signals.collect(),
        }
    }

    /// Waits for the next signal, and gives the exit status of a command that it cuts short.
    pub(super) async fn heard(&mut self) -> u8 {
        if self.signals.is_empty() {
            return std::future::pending().await;
        }
        let waits = self
            .signals
            .iter_mut()
            .map(|(signal, _)| Box::pin(signal.recv()));
        let (_, index, _) = select_all(waits).await;
        self.signals[index].1
    }
}

/// Whether SIGHUP is meant to be ignored, which catching it would undo. Only Linux says so. Elsewhere, `nohup` shows in
/// that it leaves no stream on the terminal.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    use std::io::{IsTerminal, stderr, stdin};

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status
        .lines()
        .find_map(|line| u64::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    ignored.map_or_else(
        || !stderr().is_terminal() && !stdin().is_terminal(),
        |signals| signals & 1 == 1,
    )
}

#[cfg(windows)]
impl Stop {
    pub(super) fn listen() -> Self {
        let all = || Some((ctrl_c().ok()?, ctrl_break().ok()?, ctrl_close().ok()?));
        Self { signals: all() }
    }

    pub(super) async fn heard(&mut self) -> u8 {
        let Some((interrupt, terminate, close)) = &mut self.signals else {
            return std::future::pending().await;
        };
        tokio::select! {
            _ = interrupt.recv() => INTERRUPTED,
            _ = terminate.recv() => TERMINATED,
            _ = close.recv() => HUNG_UP,
        }
    }
}

impl Stop {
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
