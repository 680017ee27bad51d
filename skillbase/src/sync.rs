//! Small tools for code that runs at the same time as other code.

use std::pin::Pin;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use tokio::runtime::Handle;
use tokio::sync::Notify;
use tracing::instrument::WithSubscriber;

pub(crate) type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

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

/// Counts work that is under way, so that it can be waited for.
#[derive(Default)]
pub(crate) struct Tracker(Arc<Count>);

#[derive(Default)]
struct Count {
    under_way: AtomicUsize,
    is_closed: AtomicBool,
    /// Whether anyone has ever waited for it to go idle. Until then, there is nobody to wake.
    is_awaited: AtomicBool,
    went_idle: Notify,
}

/// Counts as work under way until it is dropped.
pub(crate) struct Tracked(Arc<Count>);

impl Tracker {
    /// Begins a piece of work, unless the tracker is closed.
    pub(crate) fn enter(&self) -> Option<Tracked> {
        // Counted before the check, so that whoever closes either waits for it or is seen by it.
        self.0.under_way.fetch_add(1, SeqCst);
        let counted = Tracked(self.0.clone());
        (!self.is_closed()).then_some(counted)
    }

    pub(crate) fn close(&self) {
        self.0.is_closed.store(true, SeqCst);
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.0.is_closed.load(SeqCst)
    }

    /// Waits until no work is under way.
    pub(crate) async fn idle(&self) {
        self.0.is_awaited.store(true, SeqCst);
        loop {
            let went_idle = self.0.went_idle.notified();
            if self.0.under_way.load(SeqCst) == 0 {
                return;
            }
            went_idle.await;
        }
    }
}

impl Drop for Tracked {
    fn drop(&mut self) {
        if self.0.under_way.fetch_sub(1, SeqCst) == 1 && self.0.is_awaited.load(SeqCst) {
            self.0.went_idle.notify_waiters();
        }
    }
}
