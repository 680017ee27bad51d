//! Small tools for code that runs at the same time as other code.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

pub(crate) use futures_util::future::BoxFuture;
use tokio::runtime::Handle;
use tokio_util::task::task_tracker::{TaskTracker, TaskTrackerToken};
use tracing::instrument::WithSubscriber;

/// Locks past a panic. A tool may panic at any time, and what our locks guard is always left whole.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` here and now until it first waits, and the rest in a task. With no runtime, the rest is dropped.
pub(crate) fn run_detached<T: Send + 'static>(work: impl Future<Output = T> + Send + 'static) {
    let mut work = Box::pin(work);
    let polled = work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
    if let (Poll::Pending, Ok(runtime)) = (polled, Handle::try_current()) {
        runtime.spawn(work);
    }
}

/// Runs `work` on a thread for blocking code until it first waits, which a plain function never does, and the rest here.
/// It gives `None` if the runtime has shut down.
pub(crate) async fn start_on_thread<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> Option<T> {
    let Ok(runtime) = Handle::try_current() else {
        return Some(work.await);
    };
    let mut work = Box::pin(work.with_current_subscriber());
    let started = runtime.spawn_blocking(move || {
        let polled = work.as_mut().poll(&mut Context::from_waker(Waker::noop()));
        (polled, work)
    });
    match started.await.ok()? {
        (Poll::Ready(done), _) => Some(done),
        (Poll::Pending, rest) => Some(rest.await),
    }
}

/// Counts a piece of work as under way, unless the tracker is closed.
pub(crate) fn enter(tracker: &TaskTracker) -> Option<TaskTrackerToken> {
    // The token comes before the check, so that whoever closes the tracker either waits for it or is seen by it.
    let token = tracker.token();
    (!tracker.is_closed()).then_some(token)
}

/// Holds a value, and hands it to a function if it is dropped before [`disarm`](Self::disarm).
pub(crate) struct OnDrop<T, F: FnOnce(T)>(Option<(T, F)>);

impl<T, F: FnOnce(T)> OnDrop<T, F> {
    pub(crate) fn new(value: T, on_drop: F) -> Self {
        Self(Some((value, on_drop)))
    }

    pub(crate) fn disarm(mut self) {
        self.0 = None;
    }
}

impl<T, F: FnOnce(T)> Drop for OnDrop<T, F> {
    fn drop(&mut self) {
        if let Some((value, on_drop)) = self.0.take() {
            on_drop(value);
        }
    }
}

/// Waits for `future`. If the wait is dropped first, `on_drop` is given the unfinished future.
pub(crate) async fn wait_or_hand_over<F: Future + Unpin>(
    future: F,
    on_drop: impl FnOnce(F),
) -> F::Output {
    let mut guard = OnDrop::new(future, on_drop);
    let output = match &mut guard.0 {
        Some((future, _)) => future.await,
        None => std::future::pending().await,
    };
    guard.disarm();
    output
}
