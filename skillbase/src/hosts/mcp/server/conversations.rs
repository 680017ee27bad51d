//! The sessions of HTTP clients, kept between their requests: in memory, or in Redis.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rmcp::ErrorData;
use tokio::sync::watch;
use tokio::time::Instant;

use crate::sync::lock;
use crate::{Agent, Caller, SavedSession, Session};

const MAX_CONVERSATIONS: usize = 10_000;
pub(super) const IDLE_LIMIT: Duration = Duration::from_secs(3600);

/// Caller and protocol session together, so that knowing another's session id gives nothing of theirs.
pub(super) type Key = (String, String);

#[derive(Clone)]
pub(super) struct Conversation {
    pub(super) session: Session,
    /// Tells those who listen that a call has changed what this caller is offered.
    pub(super) changed: Arc<watch::Sender<()>>,
}

impl Conversation {
    pub(super) fn new(session: Session) -> Self {
        Self {
            session,
            changed: Arc::new(watch::Sender::new(())),
        }
    }
}

struct Entry {
    conversation: Conversation,
    /// The caller as the application last identified them.
    identified: Caller,
    used: Instant,
}

pub(super) struct Conversations {
    agent: Agent,
    memory: Mutex<HashMap<Key, Entry>>,
    #[cfg(feature = "redis")]
    pub(super) redis: Option<Arc<super::redis::Redis>>,
}

/// Clients that share one token and have no session cannot be told apart, so they have no key and nothing of theirs lasts.
fn key(caller: &Caller, session_id: &str) -> Option<Key> {
    (!caller.id().is_empty() || !session_id.is_empty())
        .then(|| (who(caller), session_id.to_owned()))
}

/// Two tenants may each have a caller of one id, so the claims count too, in whatever order they were given.
fn who(caller: &Caller) -> String {
    let mut who = serde_json::json!([caller.id(), caller.claims()]);
    who.sort_all_objects();
    who.to_string()
}

/// The application's word is newer than any level that a tool gave, and may be a demotion.
pub(super) fn reidentified(agent: &Agent, saved: &SavedSession, caller: &Caller) -> Session {
    agent.restore(SavedSession::new(caller.clone(), saved.data().clone()))
}

impl Conversations {
    pub(super) fn in_memory(agent: &Agent) -> Self {
        Self {
            agent: agent.clone(),
            memory: Mutex::default(),
            #[cfg(feature = "redis")]
            redis: None,
        }
    }

    #[cfg(feature = "redis")]
    pub(super) fn in_redis(agent: &Agent, url: &crate::Secret) -> std::io::Result<Self> {
        Ok(Self {
            redis: Some(Arc::new(super::redis::Redis::new(agent, url)?)),
            ..Self::in_memory(agent)
        })
    }

    /// A conversation to look at.
    pub(super) async fn get(
        &self,
        caller: &Caller,
        session_id: &str,
    ) -> Result<Conversation, ErrorData> {
        let key = key(caller, session_id);
        let local = self.local(caller, key.as_ref());
        #[cfg(feature = "redis")]
        if let Some((redis, key)) = self.redis.as_ref().zip(key) {
            return Ok(Conversation {
                session: Box::pin(redis.session(&key, caller)).await?,
                ..local
            });
        }
        Ok(local)
    }

    /// Runs a call that may change a conversation.
    pub(super) async fn update<Call: Future>(
        &self,
        caller: &Caller,
        session_id: &str,
        call: impl FnOnce(Conversation) -> Call,
    ) -> Result<Call::Output, ErrorData> {
        let key = key(caller, session_id);
        let local = self.local(caller, key.as_ref());
        #[cfg(feature = "redis")]
        if let Some((redis, key)) = self.redis.as_ref().zip(key) {
            return Box::pin(redis.update(&key, caller, |session| {
                call(Conversation { session, ..local })
            }))
            .await;
        }
        Ok(call(local).await)
    }

    pub(super) async fn end(&self, caller: &Caller, session_id: &str) {
        let Some(key) = key(caller, session_id) else {
            return;
        };
        lock(&self.memory).remove(&key);
        #[cfg(feature = "redis")]
        if let Some(redis) = &self.redis {
            // What cannot be deleted now expires.
            _ = redis.end(&key).await;
        }
    }

    fn local(&self, caller: &Caller, key: Option<&Key>) -> Conversation {
        let agent = &self.agent;
        let Some(key) = key else {
            return Conversation::new(agent.session(caller.clone()));
        };
        let (mut all, now) = (lock(&self.memory), Instant::now());
        if all
            .get(key)
            .is_none_or(|entry| now - entry.used > IDLE_LIMIT)
        {
            all.remove(key);
            make_room(&mut all, now);
        }
        let fresh = || Entry {
            conversation: Conversation::new(agent.session(caller.clone())),
            identified: caller.clone(),
            used: now,
        };
        let entry = all.entry(key.clone()).or_insert_with(fresh);
        entry.used = now;
        if entry.identified != *caller {
            entry.conversation.session =
                reidentified(agent, &entry.conversation.session.save(), caller);
            entry.identified = caller.clone();
        }
        entry.conversation.clone()
    }
}

/// Drops what has been idle too long, and when full the tenth that has been idle longest.
fn make_room(all: &mut HashMap<Key, Entry>, now: Instant) {
    all.retain(|_, entry| now - entry.used <= IDLE_LIMIT);
    if all.len() >= MAX_CONVERSATIONS {
        let mut times: Vec<Instant> = all.values().map(|entry| entry.used).collect();
        let cutoff = *times.select_nth_unstable(MAX_CONVERSATIONS / 10).1;
        all.retain(|_, entry| entry.used > cutoff);
    }
}
