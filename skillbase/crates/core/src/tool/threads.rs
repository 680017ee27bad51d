//! A tool's share of the runtime's blocking threads.

use std::sync::Arc;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::session::Caller;

/// Tokio has 512 by default, which name lookups and files need too.
const OF_TOOL: usize = 64;
const OF_CALLER: usize = 48;
/// Callers are told apart by their hash. Two that collide have one share between them.
const CALLER_SLOTS: usize = 32;

pub(crate) struct Threads {
    of_tool: Arc<Semaphore>,
    of_callers: [Arc<Semaphore>; CALLER_SLOTS],
}

impl Threads {
    pub(super) fn new() -> Self {
        Self {
            of_tool: Arc::new(Semaphore::new(OF_TOOL)),
            of_callers: std::array::from_fn(|_| Arc::new(Semaphore::new(OF_CALLER))),
        }
    }

    /// Waits for a thread, which counts as taken until what this gives is dropped.
    pub(crate) async fn take(&self, caller: &Caller) -> [Option<OwnedSemaphorePermit>; 2] {
        let of_caller = match caller.share() {
            Some(hash) => self.of_callers[hash % CALLER_SLOTS]
                .clone()
                .acquire_owned()
                .await
                .ok(),
            None => None,
        };
        [of_caller, self.of_tool.clone().acquire_owned().await.ok()]
    }
}
