//! The [`SessionStore`] on SQLite.

use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

use rusqlite::{OptionalExtension, TransactionBehavior, params};
use skillbase::hosting::random_id;
use skillbase::hosting::stores::{
    IDLE_LIMIT, KEPT_BYTES_A_CALLER, KEPT_NOTICES, KEPT_RESULTS_A_CALLER,
};
use skillbase::{NoticeStore, PageStore, SessionKey, SessionRecord, SessionStore, StoreFuture};
use tokio::runtime::Handle;

use super::database::{Database, millis};
use crate::lease::{self, Claims};

/// Tasks, sessions and open questions in an SQLite file, which the processes of one machine can share. It is the store of a
/// program that has [tasks](skillbase::Tool::task), calls `run()` and names no other.
///
/// Needs the feature `tasks`.
///
/// ```no_run
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_stores::*; }
/// use skillbase::{Agent, SqliteStore};
///
/// let builder = Agent::builder("desk").session_store(SqliteStore::open("data/desk.sqlite3")?);
/// # Ok::<_, std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct SqliteStore(Database);

impl SqliteStore {
    /// Opens the file, or makes it and its folders for this user alone. It must be on a local disk.
    ///
    /// # Errors
    ///
    /// If it cannot be made, or is locked, damaged, another program's or of a later version.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        Database::open(path.as_ref()).map(Self)
    }
}

/// The least and the most time for which a record is kept after its use. The gap spares most reads a write.
fn lifetimes(key: &SessionKey) -> (i64, i64) {
    let least = millis(key.idle_limit());
    (least, least + least / 100)
}

impl SessionStore for SqliteStore {
    type Lock = Box<dyn Send>;

    async fn load(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        let ((least, most), key) = (lifetimes(key), key.to_string());
        self.0
            .run(move |database, now| {
                let mut select = database.prepare_cached(
                    "SELECT revision, json, expiry FROM records WHERE key = ?1 AND expiry > ?2",
                )?;
                let row = select.query_row(params![key, now], |row| {
                    Ok((
                        row.get::<_, i64>(0)?,
                        row.get::<_, String>(1)?,
                        row.get::<_, i64>(2)?,
                    ))
                });
                let Some((revision, json, expiry)) = row.optional()? else {
                    return Ok(None);
                };
                if !(now + least..=now + most).contains(&expiry) {
                    // A full disk must not keep a result from being read.
                    _ = database.execute(
                        "UPDATE records SET expiry = ?2 WHERE key = ?1",
                        params![key, now + most],
                    );
                }
                Ok(Some(SessionRecord::new(revision as u64, json)))
            })
            .await
    }

    async fn save(&self, key: &SessionKey, record: SessionRecord) -> io::Result<bool> {
        let ((_, most), key) = (lifetimes(key), key.to_string());
        self.0.run(move |database, now| {
            let mut save = database.prepare_cached(
                "REPLACE INTO records SELECT ?1, ?2, ?3, ?4
                 WHERE ?2 = 1 + coalesce((SELECT revision FROM records WHERE key = ?1 AND expiry > ?5), 0)",
            )?;
            Ok(save.execute(params![key, record.revision() as i64, now + most, record.json(), now])? > 0)
        }).await
    }

    async fn remove(&self, key: &SessionKey) -> io::Result<()> {
        let key = key.to_string();
        self.0
            .run(|database, _| {
                database
                    .execute("DELETE FROM records WHERE key = ?1", [key])
                    .map(drop)
            })
            .await
    }

    async fn lock(&self, key: &SessionKey) -> io::Result<Self::Lock> {
        lease::lock(self.clone(), format!("lock:{key}"), &Handle::current()).await
    }

    async fn use_once(&self, id: &str, lifetime: Duration) -> io::Result<bool> {
        self.claim(&format!("used:{id}"), &random_id()?, lifetime)
            .await
    }

    fn pages(&self) -> Option<&dyn PageStore> {
        Some(self)
    }

    fn notices(&self) -> Option<&dyn NoticeStore> {
        Some(self)
    }
}

impl Claims for SqliteStore {
    async fn claim(&self, name: &str, holder: &str, lifetime: Duration) -> io::Result<bool> {
        let (name, holder) = (name.to_owned(), holder.to_owned());
        self.0.run(move |database, now| {
            let mut claim = database.prepare_cached(
                "INSERT INTO claims VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET holder = ?2, expiry = ?3 WHERE holder = ?2 OR expiry <= ?4",
            )?;
            Ok(claim.execute(params![name, holder, now.saturating_add(millis(lifetime)), now])? > 0)
        }).await
    }

    async fn release(&self, name: &str, holder: &str) -> io::Result<()> {
        let claim = [name.to_owned(), holder.to_owned()];
        self.0
            .run(|database, _| {
                database
                    .execute("DELETE FROM claims WHERE name = ?1 AND holder = ?2", claim)
                    .map(drop)
            })
            .await
    }
}

impl PageStore for SqliteStore {
    fn keep_pages<'a>(
        &'a self,
        key: &'a SessionKey,
        pages: &'a [String],
        lifetime: Duration,
    ) -> StoreFuture<'a, ()> {
        let (owner, key, pages) = (key.owner().to_owned(), key.to_string(), pages.to_vec());
        Box::pin(self.0.run(move |database, now| {
            let keeping = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let bytes = pages.iter().map(String::len).sum::<usize>() as i64;
            keeping.execute("INSERT INTO results VALUES (NULL, ?1, ?2, ?3, ?4)", params![key, owner, bytes, now.saturating_add(millis(lifetime))])?;
            let result = keeping.last_insert_rowid();
            for (number, page) in (0_i64..).zip(&pages) {
                keeping.execute("INSERT INTO pages VALUES (?1, ?2, ?3)", params![result, number, page])?;
            }
            // The caller's oldest results go, as far as they are over the limits.
            keeping.execute(
                "DELETE FROM results WHERE id IN (
                     SELECT id FROM (SELECT id, sum(bytes) OVER newer AS bytes, count(*) OVER newer AS count
                                     FROM results WHERE owner = ?1 WINDOW newer AS (ORDER BY id DESC))
                     WHERE bytes > ?2 OR count > ?3)",
                params![owner, KEPT_BYTES_A_CALLER as i64, KEPT_RESULTS_A_CALLER as i64],
            )?;
            keeping.commit()
        }))
    }

    fn page<'a>(&'a self, key: &'a SessionKey, index: usize) -> StoreFuture<'a, Option<String>> {
        let (key, number) = (key.to_string(), i64::try_from(index).unwrap_or(i64::MAX));
        Box::pin(self.0.run(move |database, now| {
            let select = "SELECT text FROM pages JOIN results ON id = result WHERE key = ?1 AND number = ?2 AND expiry > ?3";
            database.query_row(select, params![key, number, now], |row| row.get(0)).optional()
        }))
    }
}

impl NoticeStore for SqliteStore {
    fn add_notice<'a>(&'a self, agent: &'a str, notice: &'a str) -> StoreFuture<'a, ()> {
        let (agent, notice) = (agent.to_owned(), notice.to_owned());
        Box::pin(self.0.run(move |database, now| {
            let adding = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
            adding.execute("INSERT INTO notices VALUES (NULL, ?1, ?2, ?3)", params![agent, notice, now + millis(IDLE_LIMIT)])?;
            let oldest = "DELETE FROM notices WHERE id IN (SELECT id FROM notices WHERE agent = ?1 ORDER BY id DESC LIMIT -1 OFFSET ?2)";
            adding.execute(oldest, params![agent, KEPT_NOTICES as i64])?;
            adding.commit()
        }))
    }

    fn notices_after<'a>(
        &'a self,
        agent: &'a str,
        after: Option<&'a str>,
    ) -> StoreFuture<'a, Vec<(String, String)>> {
        let (agent, after) = (
            agent.to_owned(),
            after.and_then(|id| id.parse().ok()).unwrap_or(0_i64),
        );
        Box::pin(self.0.run(move |database, _| {
            let mut select = database.prepare_cached(
                "SELECT id, text FROM notices WHERE agent = ?1 AND id > ?2 ORDER BY id",
            )?;
            select
                .query_map(params![agent, after], |row| {
                    Ok((row.get::<_, i64>(0)?.to_string(), row.get(1)?))
                })?
                .collect()
        }))
    }
}

impl fmt::Debug for SqliteStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SqliteStore").field(&self.0.path).finish()
    }
}
