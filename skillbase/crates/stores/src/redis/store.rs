//! The [`SessionStore`] on Redis.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use skillbase::hosting::random_id;
use skillbase::hosting::stores::OpenRedis;
use skillbase::{
    NoticeStore, PageStore, Secret, SessionKey, SessionRecord, SessionStore, StoreFuture,
};

use super::connection::Connection;
use super::{first_release, keys};
use crate::lease::{self, Claims};

/// Sessions in Redis 6.2 or later, which replicas share. It follows a failover, and works with a cluster.
///
/// Needs the feature `redis`.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_stores::*; }
/// use skillbase::{Agent, RedisStore};
///
/// let builder = Agent::builder("desk").session_store(RedisStore::new("redis://127.0.0.1:6379")?);
/// # Ok::<_, std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct RedisStore(Arc<Connection>);

inventory::submit!(OpenRedis(|builder, url| Ok(
    builder.session_store(RedisStore::new(url)?)
)));

impl RedisStore {
    /// The store at `url`, which for a cluster is that of any node. It connects on first use. A `rediss://` URL uses
    /// TLS, and trusts the system's certificates or those of `SSL_CERT_FILE`.
    ///
    /// # Errors
    ///
    /// If the URL is malformed.
    pub fn new(url: impl Into<Secret>) -> io::Result<Self> {
        Connection::new(url.into()).map(Self)
    }

    async fn read(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        let value: Option<String> = self.0.run(keys::load(key)).await?;
        Ok(value.map(keys::parse))
    }
}

impl SessionStore for RedisStore {
    type Lock = Box<dyn Send>;

    async fn load(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        let record = self.read(key).await?;
        if !first_release::is_its_id(key.id())
            || record.as_ref().is_some_and(|record| record.revision() > 0)
        {
            return Ok(record);
        }
        first_release::migrate(&self.0, key, record).await?;
        self.read(key).await
    }

    async fn save(&self, key: &SessionKey, record: SessionRecord) -> io::Result<bool> {
        self.0.run(keys::save(key, &record)).await
    }

    async fn replace(
        &self,
        key: &SessionKey,
        old: &SessionRecord,
        new: SessionRecord,
    ) -> io::Result<bool> {
        self.0.run(keys::replace(key, old, &new)).await
    }

    async fn remove(&self, key: &SessionKey) -> io::Result<()> {
        self.0.run(keys::delete(&keys::record_name(key))).await
    }

    async fn lock(&self, key: &SessionKey) -> io::Result<Self::Lock> {
        lease::lock(self.clone(), keys::lease_name(key), &self.0.runtime).await
    }

    async fn use_once(&self, id: &str, lifetime: Duration) -> io::Result<bool> {
        self.0
            .run(keys::claim(&keys::used_name(id), &random_id()?, lifetime))
            .await
    }

    fn pages(&self) -> Option<&dyn PageStore> {
        Some(self)
    }

    fn notices(&self) -> Option<&dyn NoticeStore> {
        Some(self)
    }
}

impl PageStore for RedisStore {
    fn keep_pages<'a>(
        &'a self,
        key: &'a SessionKey,
        pages: &'a [String],
        lifetime: Duration,
    ) -> StoreFuture<'a, ()> {
        Box::pin(self.0.run(keys::keep_pages(key, pages, lifetime)))
    }

    fn page<'a>(&'a self, key: &'a SessionKey, index: usize) -> StoreFuture<'a, Option<String>> {
        Box::pin(self.0.run(keys::page(key, index)))
    }
}

impl NoticeStore for RedisStore {
    fn add_notice<'a>(&'a self, agent: &'a str, notice: &'a str) -> StoreFuture<'a, ()> {
        Box::pin(self.0.run(keys::add_notice(agent, notice)))
    }

    fn notices_after<'a>(
        &'a self,
        agent: &'a str,
        after: Option<&'a str>,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        Box::pin(async move {
            let entries: Vec<(String, (String, String))> =
                self.0.run(keys::notices(agent, after)).await?;
            Ok(entries
                .into_iter()
                .map(|(id, (_field, notice))| (id, notice))
                .collect())
        })
    }
}

impl Claims for RedisStore {
    async fn claim(&self, name: &str, holder: &str, lifetime: Duration) -> io::Result<bool> {
        self.0.run(keys::claim(name, holder, lifetime)).await
    }

    async fn release(&self, name: &str, holder: &str) -> io::Result<()> {
        self.0.run(keys::release(name, holder)).await
    }
}

impl fmt::Debug for RedisStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RedisStore").finish_non_exhaustive()
    }
}
