//! Lets each pending call be answered only once.
//!
//! One that was sent to a client is recorded as open, and its answer takes the record. So a store that loses its data
//! refuses the answer. One that the application keeps must outlast a restart, so there the store remembers its use.

use std::time::Duration;

use super::pending::now_in_millis;
use super::store::LONGEST_LIFETIME;
use super::{Backend, Caller, PendingCall, SessionKey, StoreError};

/// A caller's open questions are spread over 16 records, by the first digit of their IDs, so that each stays small.
const MAX_OPEN_IN_RECORD: usize = 128;
/// How long a use is remembered past the deadline, since the clocks of replicas differ.
const USED_MARGIN: Duration = Duration::from_secs(3600);
/// How long the use of a pending call in format 1 is remembered. It has no deadline.
const USED_WITHOUT_DEADLINE: Duration = Duration::from_secs(7 * 86_400);

/// The ID and the deadline of each open question, oldest first.
type Open = Vec<(String, u64)>;

/// The name of the record that holds `pending` while it is open. Its host's questions last at most `lifetime`.
pub(crate) fn open_record(
    agent: &str,
    caller: &Caller,
    pending: &PendingCall,
    lifetime: Duration,
) -> SessionKey {
    let digit = pending.id().get(..1).unwrap_or_default();
    SessionKey::of_record(agent, caller, &format!("open:{digit}"), lifetime)
}

impl Backend {
    /// If the record is full, the caller's oldest question in it is closed.
    pub(crate) async fn record_as_open(
        &self,
        key: &SessionKey,
        pending: &PendingCall,
    ) -> Result<(), StoreError> {
        let deadline = pending.dialogue().map_or(0, |dialogue| dialogue.expiry);
        self.update(key, |open: &mut Open| {
            let now = now_in_millis();
            open.retain(|(id, deadline)| *deadline > now && id != pending.id());
            open.drain(..open.len().saturating_sub(MAX_OPEN_IN_RECORD - 1));
            open.push((pending.id().to_owned(), deadline));
        })
        .await
    }

    /// Closes a question, and tells whether it was open until now.
    pub(crate) async fn take_open(
        &self,
        key: &SessionKey,
        pending: &PendingCall,
    ) -> Result<bool, StoreError> {
        self.update(key, |open: &mut Open| {
            let found = open.iter().position(|(id, _)| id == pending.id());
            found.map(|at| open.remove(at)).is_some()
        })
        .await
    }

    /// Uses up a pending call that the application keeps, and tells whether it was unused until now.
    pub(crate) async fn use_kept(
        &self,
        caller: &Caller,
        pending: &PendingCall,
    ) -> Result<bool, StoreError> {
        Ok(!self.spare.is_used(pending.id()) && self.mark_kept(caller, pending).await?)
    }

    /// Has the store remember that a pending call may not run, and tells whether it could until now.
    pub(crate) async fn mark_kept(
        &self,
        caller: &Caller,
        pending: &PendingCall,
    ) -> Result<bool, StoreError> {
        self.use_once(caller, pending.id(), remembered_for(pending))
            .await
    }

    /// Keeps a pending call from running on this replica, with no wait for the store.
    pub(crate) fn mark_kept_here(&self, caller: &Caller, pending: &PendingCall) {
        let marked = self
            .spare
            .mark_used(caller, pending.id(), remembered_for(pending));
        _ = marked.map_err(StoreError::logged);
    }
}

fn remembered_for(pending: &PendingCall) -> Duration {
    pending.time_left().map_or(USED_WITHOUT_DEADLINE, |left| {
        left.min(LONGEST_LIFETIME) + USED_MARGIN
    })
}
