//! The sessions of HTTP clients, kept in memory between their requests.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::Instant;

use crate::sync::lock;
use crate::{Agent, Caller, SavedSession, Session};

const MAX_CONVERSATIONS: usize = 10_000;
const IDLE_LIMIT: Duration = Duration::from_secs(3600);

#[derive(Clone)]
pub(super) struct Conversation {
    pub(super) session: Session,
    /// Tells those who listen that a call has changed what this caller is offered.
    pub(super) changed: Arc<watch::Sender<()>>,
}

impl Conversation {
    pub(super) fn new(session: Session) -> Self {
        Self { session, changed: Arc::new(watch::Sender::new(())) }
    }
}

struct Entry {
    conversation: Conversation,
    /// The caller as the application last identified them.
    identified: Caller,
    used: Instant,
}

/// By caller and protocol session together, so that knowing another's session id gives nothing of theirs.
#[derive(Default)]
pub(super) struct Conversations(Mutex<HashMap<(String, String), Entry>>);

impl Conversations {
    pub(super) fn get(&self, agent: &Agent, caller: &Caller, session_id: &str) -> Conversation {
        // Clients that share one token and have no session cannot be told apart, so nothing of theirs may last.
        if caller.id().is_empty() && session_id.is_empty() {
            return Conversation::new(agent.session(caller.clone()));
        }
        let (mut all, now, key) =
            (lock(&self.0), Instant::now(), (caller.id().to_owned(), session_id.to_owned()));
        if all.get(&key).is_none_or(|entry| now - entry.used > IDLE_LIMIT) {
            all.remove(&key);
            make_room(&mut all, now);
        }
        let fresh = || Entry {
            conversation: Conversation::new(agent.session(caller.clone())),
            identified: caller.clone(),
            used: now,
        };
        let entry = all.entry(key).or_insert_with(fresh);
        entry.used = now;
        // The application's word is newer than any level that a tool gave, and may be a demotion.
        if entry.identified != *caller {
            let data = entry.conversation.session.save().data().clone();
            entry.conversation.session = agent.restore(SavedSession::new(caller.clone(), data));
            entry.identified = caller.clone();
        }
        entry.conversation.clone()
    }

    pub(super) fn end(&self, caller: &Caller, session_id: &str) {
        lock(&self.0).remove(&(caller.id().to_owned(), session_id.to_owned()));
    }
}

/// Drops what has been idle too long, and when full the tenth that has been idle longest.
fn make_room(all: &mut HashMap<(String, String), Entry>, now: Instant) {
    all.retain(|_, entry| now - entry.used <= IDLE_LIMIT);
    if all.len() >= MAX_CONVERSATIONS {
        let mut times: Vec<Instant> = all.values().map(|entry| entry.used).collect();
        let cutoff = *times.select_nth_unstable(MAX_CONVERSATIONS / 10).1;
        all.retain(|_, entry| entry.used > cutoff);
    }
}
