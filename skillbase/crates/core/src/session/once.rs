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

/// The name of the record that holds `pending` while it is open, if it was sent to a client.
fn open_record(agent: &str, caller: &Caller, pending: &PendingCall) -> Option<SessionKey> {
    let (sent, digit) = (pending.sent()?, pending.id().get(..1).unwrap_or_default());
    let key = SessionKey::of_record(agent, caller, &format!("open:{digit}"), sent.lifetime);
    Some(key.in_conversation(sent.conversation.as_deref()))
}

impl Backend {
    /// Lets a new pending call be answered. If its record is full, the caller's oldest question in it is closed.
    pub(crate) async fn open(
        &self,
        agent: &str,
        caller: &Caller,
        pending: &PendingCall,
    ) -> Result<(), StoreError> {
        let (Some(key), Some(dialogue)) = (open_record(agent, caller, pending), pending.dialogue())
        else {
            return Ok(());
        };
        self.update(&key, |open: &mut Open| {
            let now = now_in_millis();
            open.retain(|(id, deadline)| *deadline > now && id != pending.id());
            open.drain(..open.len().saturating_sub(MAX_OPEN_IN_RECORD - 1));
            open.push((pending.id().to_owned(), dialogue.expiry));
        })
        .await
    }

    /// Uses a pending call up, and tells whether the store had it as open until now.
    pub(crate) async fn close(
        &self,
        agent: &str,
        caller: &Caller,
        pending: &PendingCall,
    ) -> Result<bool, StoreError> {
        let Some(key) = open_record(agent, caller, pending) else {
            return self
                .use_once(caller, pending.id(), remembered_for(pending))
                .await;
        };
        self.update(&key, |open: &mut Open| {
            let found = open.iter().position(|(id, _)| id == pending.id());
            found.map(|at| open.remove(at)).is_some()
        })
        .await
    }

    /// Keeps a pending call from running on this replica, with no wait for the store.
    pub(crate) fn close_here(&self, caller: &Caller, pending: &PendingCall) {
        if self.is_shared {
            _ = self
                .spare
                .mark_used(caller, pending.id(), remembered_for(pending))
                .map_err(StoreError::logged);
        }
    }

    pub(crate) fn is_closed_here(&self, pending: &PendingCall) -> bool {
        self.spare.is_used(pending.id())
    }
}

fn remembered_for(pending: &PendingCall) -> Duration {
    pending.time_left().map_or(USED_WITHOUT_DEADLINE, |left| {
        left.min(LONGEST_LIFETIME) + USED_MARGIN
    })
}
