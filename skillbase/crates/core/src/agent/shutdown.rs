//! How an agent stops: it refuses new calls, waits for those under way, and runs each cleanup.

use std::time::Duration;

use futures_util::{FutureExt, select_biased};
use tokio::time::{sleep, timeout};

use super::Agent;
use crate::util::sync::run_detached;

/// How long a call that can be stopped is still given, when the agent is in a hurry.
const LAST_MOMENT: Duration = Duration::from_millis(50);
/// How long a shutdown waits for notices of change to reach the store.
const LAST_NOTICES_TIMEOUT: Duration = Duration::from_secs(2);

impl Agent {
    /// Whether [`shutdown`](Self::shutdown) has begun.
    pub fn is_closed(&self) -> bool {
        self.capacity().in_flight.is_closed()
    }

    /// Refuses new calls, waits for running ones up to the deadline, and runs every cleanup, last added first.
    ///
    /// It tells whether every call finished in time. Inside a tool it gives `false` at once, and the rest happens when
    /// that call has ended too.
    pub async fn shutdown(&self) -> bool {
        self.capacity().in_flight.close();
        self.live_skills().close();
        self.worker().begin_shutdown();
        if !self.is_inside_call() {
            return self.drain_and_clean_up().await;
        }
        let agent = self.clone();
        run_detached(async move { agent.drain_and_clean_up().await });
        false
    }

    async fn drain_and_clean_up(&self) -> bool {
        let (calls, deadline) = (&self.capacity().in_flight, self.shutdown_deadline());
        let is_drained = self.wait_for_calls(calls.wait()).await;
        if !is_drained {
            tracing::warn!("calls were still running; cleaning up anyway");
        }
        self.worker().retire().await;
        self.live_skills()
            .clean_up_all(deadline, self.capacity().hurry.is_cancelled())
            .await;
        _ = timeout(LAST_NOTICES_TIMEOUT, self.inner.notices.sent()).await;
        is_drained
    }

    /// Says that the process is about to be killed. A shutdown then waits only for calls that cannot be stopped, and no
    /// cleanup waits long for the one before it.
    pub fn hurry(&self) {
        self.capacity().hurry.cancel();
    }

    /// Waits for calls to end for as long as a shutdown does, and tells whether `ended` came in time.
    pub async fn wait_for_calls(&self, ended: impl Future<Output = ()>) -> bool {
        let hurried = async {
            self.capacity().hurry.cancelled().await;
            self.capacity().unstoppable.wait().await;
            sleep(LAST_MOMENT).await;
        };
        select_biased! {
            () = ended.fuse() => true,
            () = sleep(self.shutdown_deadline()).fuse() => false,
            () = hurried.fuse() => false,
        }
    }
}
