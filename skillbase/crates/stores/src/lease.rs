//! A session's lock as a lease that its holder renews, so that a process that dies holds nobody up for long.

use std::io;
use std::time::Duration;

use skillbase::hosting::random_id;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::{sleep, timeout};

const LEASE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(2);
const LONGEST_RETRY: Duration = Duration::from_millis(25);

/// Names that one holder at a time can have.
pub(crate) trait Claims: Send + Sync + 'static {
    /// Gives `name` to `holder` for `lifetime`, unless another has it, and tells whether it did.
    fn claim(
        &self,
        name: &str,
        holder: &str,
        lifetime: Duration,
    ) -> impl Future<Output = io::Result<bool>> + Send;

    fn release(&self, name: &str, holder: &str) -> impl Future<Output = io::Result<()>> + Send;
}

/// Waits for the lock `name`, which is held until what this gives is dropped. `runtime` renews it.
pub(crate) async fn lock(
    claims: impl Claims,
    name: String,
    runtime: &Handle,
) -> io::Result<Box<dyn Send>> {
    let lease = Lease {
        claims,
        name,
        holder: random_id()?,
    };
    let (tell, taken) = oneshot::channel();
    let (lock, dropped) = oneshot::channel();
    runtime.spawn(lease.hold(tell, dropped));
    taken.await.map_err(io::Error::other)??;
    Ok(Box::new(lock))
}

struct Lease<C> {
    claims: C,
    name: String,
    holder: String,
}

impl<C: Claims> Lease<C> {
    /// Takes the lease and renews it, until the lock or the wait for it is dropped.
    async fn hold(self, tell: oneshot::Sender<io::Result<()>>, mut dropped: oneshot::Receiver<()>) {
        if let Some(taken) = self.take(&mut dropped).await {
            _ = tell.send(taken);
            while timeout(LEASE / 4, &mut dropped).await.is_err() {
                // If the lease is lost for good, the revision keeps the save from overwriting another.
                _ = self.claim().await;
            }
            _ = self.claims.release(&self.name, &self.holder).await;
        }
    }

    async fn take(&self, dropped: &mut oneshot::Receiver<()>) -> Option<io::Result<()>> {
        let mut retry = FIRST_RETRY;
        loop {
            match self.claim().await {
                Ok(false) => retry = LONGEST_RETRY.min(retry * 3 / 2),
                taken => return Some(taken.map(drop)),
            }
            tokio::select! {
                () = sleep(retry) => {}
                _ = &mut *dropped => return None,
            }
        }
    }

    async fn claim(&self) -> io::Result<bool> {
        self.claims.claim(&self.name, &self.holder, LEASE).await
    }
}
