//! SIGINT and SIGTERM.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use super::output::Failure;
use crate::sync::BoxFuture;

/// The request to stop. It gives the exit status of a command that it cuts short.
pub(super) struct Stop(BoxFuture<'static, u8>);

impl Stop {
    #[cfg(unix)]
    pub(super) fn listen() -> Self {
        use tokio::signal::unix::{SignalKind, signal};

        // Registered now, so that a signal is caught even before anything waits for it.
        let kinds = [
            (SignalKind::interrupt(), 130),
            (SignalKind::terminate(), 143),
        ];
        let mut signals: Vec<_> = kinds
            .into_iter()
            .filter_map(|(kind, status)| Some((signal(kind).ok()?, status)))
            .collect();
        Self(Box::pin(poll_fn(move |context| {
            let heard = signals.iter_mut().find_map(|(signal, status)| {
                signal.poll_recv(context).is_ready().then_some(*status)
            });
            heard.map_or(Poll::Pending, Poll::Ready)
        })))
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
    #[cfg(feature = "mcp")]
    pub(super) async fn heard(&mut self) {
        self.0.as_mut().await;
    }

    /// The result of `work`, unless a signal comes first.
    pub(super) async fn or<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Failure> {
        let mut work = pin!(work);
        poll_fn(|context| match work.as_mut().poll(context) {
            Poll::Ready(result) => Poll::Ready(Ok(result)),
            Poll::Pending => self
                .0
                .as_mut()
                .poll(context)
                .map(|status| Err(Failure::plain(status, "Stopped."))),
        })
        .await
    }
}
