//! Runs an author's code so that its panic is an error like any other.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};

use crate::secret::Secret;
use crate::sync::BoxFuture;

thread_local!(static IS_INSIDE: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is running an author's code under a guard.
pub(crate) fn is_inside_guard() -> bool {
    IS_INSIDE.get()
}

/// The text of a caught panic, with secrets redacted. It is for the log, never for the model.
pub(super) struct Panic(pub(super) Box<str>);

impl Panic {
    fn new(payload: &(dyn Any + Send)) -> Self {
        let text = payload
            .downcast_ref::<&str>()
            .copied()
            .or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        Self(Secret::redact(text.unwrap_or("no message")).into())
    }
}

pub(super) fn guard<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    let was_inside = IS_INSIDE.replace(true);
    let result = catch_unwind(AssertUnwindSafe(work));
    IS_INSIDE.set(was_inside);
    result.map_err(|payload| Panic::new(&*payload))
}

/// A future that is polled and dropped under a guard.
pub(super) struct Guarded<'a, T>(Option<BoxFuture<'a, T>>);

impl<'a, T> Guarded<'a, T> {
    pub(super) fn new(future: BoxFuture<'a, T>) -> Self {
        Self(Some(future))
    }
}

/// Guards both the making of a future and its running.
pub(super) async fn guarded<'a, T>(make: impl FnOnce() -> BoxFuture<'a, T>) -> Result<T, Panic> {
    let future = guard(make)?;
    Guarded::new(future).await
}

impl<T> Future for Guarded<'_, T> {
    type Output = Result<T, Panic>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let slot = &mut self.0;
        let polled = guard(|| {
            let polled = slot
                .as_mut()
                .map_or(Poll::Pending, |future| future.as_mut().poll(context));
            if polled.is_ready() {
                *slot = None;
            }
            polled
        });
        polled.map_or_else(|panic| Poll::Ready(Err(panic)), |polled| polled.map(Ok))
    }
}

impl<T> Drop for Guarded<'_, T> {
    fn drop(&mut self) {
        if let Some(future) = self.0.take()
            && let Err(Panic(text)) = guard(|| drop(future))
        {
            tracing::error!(panic = %text, "a handler panicked as it was dropped");
        }
    }
}
