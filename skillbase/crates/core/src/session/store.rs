//! What a store of sessions must do.

use std::hash::{Hash, Hasher};
use std::time::Duration;
use std::{fmt, io};

use super::Caller;
use crate::util::sync::BoxFuture;

/// How long an agent waits for an answer from its store.
pub const STORE_TIMEOUT: Duration = Duration::from_secs(2);
/// How long a session lasts with no request.
pub const IDLE_LIMIT: Duration = Duration::from_secs(3600);
/// How many sessions are kept in one process's memory.
pub(crate) const MAX_SESSIONS: usize = 10_000;

/// Redis refuses an expiry that is too far off.
pub(super) const LONGEST_LIFETIME: Duration = Duration::from_secs(3650 * 86_400);

/// How many of an agent's notices a store keeps.
pub const KEPT_NOTICES: usize = 1000;

/// How long the pages of a large result are kept.
pub(crate) const PAGE_LIFETIME: Duration = Duration::from_secs(3600);
/// How many bytes of one caller's large results a store keeps.
pub const KEPT_BYTES_A_CALLER: usize = 128 << 20;
/// How many of one caller's large results a store keeps.
pub const KEPT_RESULTS_A_CALLER: usize = 1000;

/// Where sessions are kept between requests. Give one to
/// [`AgentBuilder::session_store`](crate::AgentBuilder::session_store).
///
/// [`MemoryStore`](crate::MemoryStore) and `RedisStore` implement it. To keep sessions in a
/// database of your own, implement it with `async fn`s. A store only keeps text: the agent decides
/// whose a session is and when it is saved, and keeps its open questions as records too. Each method but `lock` is given up after 2 seconds, and
/// an error goes to the log, never to the caller.
pub trait SessionStore: Send + Sync + 'static {
    /// Holds a session's lock, and releases it when it is dropped.
    type Lock: Send + 'static;

    /// The session's record exactly as it was saved, if it has one that has not expired.
    /// This counts as a use of it.
    fn load(
        &self,
        key: &SessionKey,
    ) -> impl Future<Output = io::Result<Option<SessionRecord>>> + Send;

    /// Stores `record`, but only if its revision is one above the stored one's, and tells whether
    /// it did. A session with no record is at revision 0.
    fn save(
        &self,
        key: &SessionKey,
        record: SessionRecord,
    ) -> impl Future<Output = io::Result<bool>> + Send;

    /// As [`save`](Self::save), but only if the stored record is still exactly `old`. A store that loses a session counts
    /// its revisions from 1 again, so they alone cannot show a change. Implement it to do that in one request.
    fn replace(
        &self,
        key: &SessionKey,
        old: &SessionRecord,
        new: SessionRecord,
    ) -> impl Future<Output = io::Result<bool>> + Send {
        async move { Ok(self.load(key).await?.as_ref() == Some(old) && self.save(key, new).await?) }
    }

    /// Deletes the session's record, if it has one.
    fn remove(&self, key: &SessionKey) -> impl Future<Output = io::Result<()>> + Send;

    /// Waits until no one else has the session's lock, and takes it. The wait may be dropped. A lock
    /// must not outlive a process that dies.
    fn lock(&self, key: &SessionKey) -> impl Future<Output = io::Result<Self::Lock>> + Send;

    /// Marks `id` as used for `lifetime`, and tells whether it was unused until now.
    fn use_once(
        &self,
        id: &str,
        lifetime: Duration,
    ) -> impl Future<Output = io::Result<bool>> + Send;

    /// As [`use_once`](Self::use_once), which it calls unless it is implemented. It is for a store of limited size,
    /// which can give each caller a share.
    fn use_once_for(
        &self,
        caller: &Caller,
        id: &str,
        lifetime: Duration,
    ) -> impl Future<Output = io::Result<bool>> + Send {
        _ = caller;
        self.use_once(id, lifetime)
    }

    /// Where the later pages of large results are kept. With none, they stay in the memory of the replica that made them.
    fn pages(&self) -> Option<&dyn PageStore> {
        None
    }

    /// How replicas tell each other of changed resources. With none, a subscriber hears only of its own replica's changes.
    fn notices(&self) -> Option<&dyn NoticeStore> {
        None
    }
}

/// What a method of a [`PageStore`] or a [`NoticeStore`] returns. Write its body as `Box::pin(async move { .. })`.
pub type StoreFuture<'a, T> = BoxFuture<'a, io::Result<T>>;

/// Keeps the pages of large results where every replica can read them. [`SessionStore::pages`] gives it.
pub trait PageStore: Send + Sync {
    /// Keeps the pages of a result for `lifetime`. The key's ID is the result's handle. To stay within its size, a
    /// store may drop the oldest results early.
    fn keep_pages<'a>(
        &'a self,
        key: &'a SessionKey,
        pages: &'a [String],
        lifetime: Duration,
    ) -> StoreFuture<'a, ()>;

    /// One of the pages that were kept under `key`, counting from 0, if there is one that has not expired.
    fn page<'a>(&'a self, key: &'a SessionKey, index: usize) -> StoreFuture<'a, Option<String>>;
}

/// Carries notices of changed resources between the replicas of an agent. [`SessionStore::notices`] gives it.
pub trait NoticeStore: Send + Sync {
    /// Adds a notice. Keep the latest 1,000, for a minute at least.
    fn add_notice<'a>(&'a self, agent: &'a str, notice: &'a str) -> StoreFuture<'a, ()>;

    /// The notices that were added after the one with the ID `after`, oldest first, each as its ID and its text.
    /// With no ID, they are all that are kept. A replica that has subscribers asks ten times a second.
    fn notices_after<'a>(
        &'a self,
        agent: &'a str,
        after: Option<&'a str>,
    ) -> StoreFuture<'a, Vec<(String, String)>>;
}

/// The name of a session in a store. It displays as text that no other session's does.
///
/// The caller is part of it, so another caller who knows a session's ID finds nothing under it.
#[derive(Clone, Debug)]
pub struct SessionKey {
    agent: String,
    owner: String,
    id: String,
    idle_limit: Duration,
}

impl SessionKey {
    /// The key of one of `caller`'s sessions with an agent. An empty `id` is that of the session
    /// that is known by its caller alone.
    pub fn new(agent: &str, caller: &Caller, id: &str) -> Self {
        Self {
            agent: agent.to_owned(),
            owner: caller.identity_key(),
            id: id.to_owned(),
            idle_limit: IDLE_LIMIT,
        }
    }

    /// The key of a record that is no session, and that lasts for `lifetime` after its last use. Its `id` has a colon.
    pub(crate) fn of_record(agent: &str, caller: &Caller, id: &str, lifetime: Duration) -> Self {
        Self::new(agent, caller, id).with_idle_limit(lifetime)
    }

    /// The key of a task, or of a record that serves tasks.
    pub(crate) fn of_task(agent: &str, owner: &str, id: &str, lifetime: Duration) -> Self {
        Self {
            agent: agent.to_owned(),
            owner: owner.to_owned(),
            id: format!("task:{id}"),
            idle_limit: lifetime,
        }
    }

    /// The key of the count of `caller`'s calls to a tool.
    pub(crate) fn of_counter(agent: &str, caller: &Caller, tool: &str, period: Duration) -> Self {
        // A store may round a lifetime down.
        Self::of_record(
            agent,
            caller,
            &format!("calls:{tool}"),
            period + Duration::from_secs(1),
        )
    }

    pub(crate) fn is_counter(&self) -> bool {
        self.id.starts_with("calls:")
    }

    pub(crate) fn is_task(&self) -> bool {
        self.id.starts_with("task:")
    }

    /// Makes a phone call an owner of its own, since the callers of many may look alike.
    pub(crate) fn in_conversation(mut self, conversation: Option<&str>) -> Self {
        if let Some(conversation) = conversation {
            self.owner = serde_json::json!([self.owner, conversation]).to_string();
        }
        self
    }

    pub(crate) fn with_idle_limit(self, idle_limit: Duration) -> Self {
        Self {
            idle_limit: idle_limit.clamp(Duration::from_secs(1), LONGEST_LIFETIME),
            ..self
        }
    }

    /// Whether it names a session, and not some other record, such as that of the open questions.
    pub(crate) fn is_session(&self) -> bool {
        !self.id.contains(':')
    }

    fn name(&self) -> [&str; 3] {
        [&self.agent, &self.owner, &self.id]
    }

    /// The agent's name.
    pub fn agent(&self) -> &str {
        &self.agent
    }

    /// The caller's ID and claims, as one text. A store that is full drops a session of the owner
    /// who has most.
    pub fn owner(&self) -> &str {
        &self.owner
    }

    /// The session's ID, which is empty if it is known by its caller alone.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// How long after its last load or save the record expires.
    pub fn idle_limit(&self) -> Duration {
        self.idle_limit
    }
}

/// Two keys are equal if they name the same record, whatever their idle limits.
impl PartialEq for SessionKey {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for SessionKey {}

impl Hash for SessionKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl fmt::Display for SessionKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        serde_json::json!([self.agent, [self.owner, self.id]]).fmt(f)
    }
}

/// A session as a store keeps it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SessionRecord {
    pub(crate) revision: u64,
    pub(crate) json: String,
}

impl SessionRecord {
    /// A record as it was saved.
    pub fn new(revision: u64, json: impl Into<String>) -> Self {
        Self {
            revision,
            json: json.into(),
        }
    }

    /// How many times the session has been saved.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The session, as a JSON object that has its own version.
    pub fn json(&self) -> &str {
        &self.json
    }
}
