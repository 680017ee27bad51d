//! Runs an author's code so that its panic is an error like any other.

use std::any::Any;
use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::Once;
use std::task::{Context, Poll};

use crate::secret::redact;
use crate::util::sync::BoxFuture;

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Whether this thread is running an author's code, whose panic would be caught.
pub(crate) fn is_catching() -> bool {
    IS_CATCHING.get()
}

/// The redacted text of a caught panic. It is for the log, never for the model.
pub(crate) struct Panic(pub(crate) String);

impl Panic {
    fn new(payload: &(dyn Any + Send)) -> Self {
        Self(redact(message_of(payload)).into_owned())
    }
}

fn message_of(payload: &(dyn Any + Send)) -> &str {
    match payload.downcast_ref::<String>() {
        Some(text) => text,
        None => payload.downcast_ref().copied().unwrap_or("no message"),
    }
}

/// Keeps a caught panic that quotes a secret from the program's panic hook, which would print it as it is.
fn keep_secrets_from_hook() {
    let others = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let message = message_of(panic.payload());
        match panic.location() {
            // Whoever catches this panic logs its redacted text.
            Some(place) if is_catching() && redact(message) != message => {
                tracing::error!("a panic at {place}");
            }
            _ => others(panic),
        }
    }));
}

/// Sets a panic hook for a program whose log is its own. A tool's panic is only logged, and a panic that quotes a secret
/// goes to `report`, redacted. Any other goes to the hook that was set before.
pub fn report_panics_to(report: fn(&str)) {
    let others = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        let place = panic
            .location()
            .map(ToString::to_string)
            .unwrap_or_default();
        let message = message_of(panic.payload());
        if is_catching() {
            // The pipeline logs the text of a panic that it catches.
            tracing::error!("a panic at {place}");
        } else if redact(message) != message {
            report(&format!("a panic at {place}: {}\n", redact(message)));
        } else {
            others(panic);
        }
    }));
}

pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    // A thread that is panicking may not change the hook.
    if !std::thread::panicking() {
        HOOK.call_once(keep_secrets_from_hook);
    }
    let was_catching = IS_CATCHING.replace(true);
    let result = catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| Panic::new(&*payload))
}

/// Catches a panic in the making of a future, in its running, and in its drop.
pub(crate) async fn catch_async<'a, T>(
    make: impl FnOnce() -> BoxFuture<'a, T>,
) -> Result<T, Panic> {
    Catching::new(catch(make)?).await
}

/// Catches a panic in the running of a future, and in its drop.
pub(crate) struct Catching<'a, T>(Option<BoxFuture<'a, T>>);

impl<'a, T> Catching<'a, T> {
    pub(crate) fn new(future: BoxFuture<'a, T>) -> Self {
        Self(Some(future))
    }
}

impl<T> Future for Catching<'_, T> {
    type Output = Result<T, Panic>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let Some(future) = &mut self.0 else {
            return Poll::Pending;
        };
        match catch(|| future.as_mut().poll(context)) {
            Ok(polled) => polled.map(Ok),
            Err(panic) => Poll::Ready(Err(panic)),
        }
    }
}

impl<T> Drop for Catching<'_, T> {
    fn drop(&mut self) {
        if let Err(Panic(text)) = catch(|| self.0 = None) {
            tracing::error!(panic = %text, "a handler panicked as it was dropped");
        }
    }
}
