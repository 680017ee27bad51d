//! How much of a limit one caller may take.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use serde_json::json;
use skillbase::{Caller, ToolError};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

/// Whom something is counted for. Anonymous callers have no name, since they may be many people.
pub(super) type Holder = Option<String>;

/// Two tenants may each have a caller of one ID, so the claims count too.
pub(super) fn holder(caller: &Caller) -> Holder {
    let mut identity = json!([caller.id(), caller.claims()]);
    identity.sort_all_objects();
    (!caller.id().is_empty()).then(|| identity.to_string())
}

/// Whether `holder` may take one more. A caller may have three quarters of what the others leave, and at least one.
pub(super) fn has_room<'a>(
    holder: &Holder,
    taken: impl ExactSizeIterator<Item = &'a Holder>,
    limit: usize,
) -> bool {
    let free = limit.saturating_sub(taken.len());
    let held = taken.filter(|by| by.is_some() && *by == holder).count();
    free > 0 && (held == 0 || held < 3 * (free - 1))
}

/// Permits to send the server a call. A caller with a name may have three quarters of them.
pub(super) struct Permits {
    all: Semaphore,
    share: usize,
    by_caller: Mutex<HashMap<String, Weak<Semaphore>>>,
}

pub(super) struct Permit<'a> {
    _of_all: SemaphorePermit<'a>,
    _of_share: Option<OwnedSemaphorePermit>,
}

impl Permits {
    pub(super) fn new(limit: usize) -> Self {
        Self {
            all: Semaphore::new(limit),
            share: (limit - limit.div_ceil(4)).max(1),
            by_caller: Mutex::default(),
        }
    }

    /// Waits within the caller's share first, so that their backlog does not queue ahead of others.
    pub(super) async fn acquire(&self, caller: &Caller) -> Result<Permit<'_>, ToolError> {
        let of_share = match holder(caller) {
            Some(name) => Some(self.share_of(name)?.acquire_owned().await?),
            None => None,
        };
        Ok(Permit {
            _of_all: self.all.acquire().await?,
            _of_share: of_share,
        })
    }

    fn share_of(&self, name: String) -> Result<Arc<Semaphore>, ToolError> {
        let mut by_caller = self.by_caller.lock()?;
        if let Some(share) = by_caller.get(&name).and_then(Weak::upgrade) {
            return Ok(share);
        }
        by_caller.retain(|_, share| share.strong_count() > 0);
        let share = Arc::new(Semaphore::new(self.share));
        by_caller.insert(name, Arc::downgrade(&share));
        Ok(share)
    }
}
