//! Notice that a catalog has changed.

use std::pin::pin;

use futures_util::future::select;
use tokio::sync::watch;

/// A subscription to changes in what an agent or a session offers.
#[derive(Debug)]
pub struct Changes {
    pub(super) of_agent: watch::Receiver<()>,
    pub(super) of_session: Option<watch::Receiver<()>>,
}

impl Changes {
    /// Whether a change has come that [`changed`](Self::changed) has not yet given.
    pub fn is_pending(&self) -> bool {
        let mut all = [&self.of_agent].into_iter().chain(&self.of_session);
        all.any(|changes| changes.has_changed().unwrap_or(false))
    }

    /// Waits for the next change; several may come as one. It gives `false` once the agent or the
    /// session is gone.
    pub async fn changed(&mut self) -> bool {
        let changed = match &mut self.of_session {
            None => self.of_agent.changed().await,
            Some(of_session) => {
                let changes = (pin!(self.of_agent.changed()), pin!(of_session.changed()));
                select(changes.0, changes.1).await.factor_first().0
            }
        };
        changed.is_ok()
    }
}
