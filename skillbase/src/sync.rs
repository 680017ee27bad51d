//! Locks that outlive a panic. A tool may panic at any time, and what these locks guard is always left whole.

use std::pin::Pin;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
