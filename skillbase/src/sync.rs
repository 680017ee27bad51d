//! Small tools for code that runs at the same time as other code.

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

pub(crate) type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Locks past a panic. A tool may panic at any time, and what our locks guard is always left whole.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Counts work that is under way, so that it can be waited for.
#[derive(Default)]
pub(crate) struct Tracker {
    is_closed: watch::Sender<bool>,
}

/// Counts as work under way until it is dropped.
#[derive(Clone)]
pub(crate) struct Tracked {
    _counted: watch::Receiver<bool>,
}

impl Tracker {
    /// Begins a piece of work, unless the tracker is closed.
    pub(crate) fn enter(&self) -> Option<Tracked> {
        // Counted before the check, so that whoever closes either waits for it or is seen by it.
        let counted = self.is_closed.subscribe();
        (!self.is_closed()).then_some(Tracked { _counted: counted })
    }

    pub(crate) fn close(&self) {
        self.is_closed.send_replace(true);
    }

    pub(crate) fn is_closed(&self) -> bool {
        *self.is_closed.borrow()
    }

    /// Waits until no work is under way.
    pub(crate) async fn idle(&self) {
        self.is_closed.closed().await;
    }
}
