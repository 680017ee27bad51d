//! Opens the file, runs work on it off the runtime's workers, and removes what has expired.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use rusqlite::{Connection, ErrorCode, TransactionBehavior};
use skillbase::hosting::stores::STORE_TIMEOUT;
use tokio::sync::Mutex;

/// These two are in the file's header. The ID is `SKBS` in ASCII.
const APPLICATION_ID: i32 = 0x534b_4253;
const VERSION: i32 = 1;
const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// Each `expiry` is in milliseconds since 1970.
const SCHEMA: &str = "
    CREATE TABLE records (key TEXT PRIMARY KEY, revision INTEGER NOT NULL, expiry INTEGER NOT NULL, json TEXT NOT NULL);
    CREATE TABLE claims (name TEXT PRIMARY KEY, holder TEXT NOT NULL, expiry INTEGER NOT NULL);
    CREATE TABLE results (id INTEGER PRIMARY KEY, key TEXT UNIQUE, owner TEXT NOT NULL, bytes INTEGER NOT NULL, expiry INTEGER NOT NULL);
    CREATE TABLE pages (result INTEGER REFERENCES results ON DELETE CASCADE, number INTEGER, text TEXT NOT NULL, PRIMARY KEY (result, number));
    CREATE TABLE notices (id INTEGER PRIMARY KEY AUTOINCREMENT, agent TEXT NOT NULL, text TEXT NOT NULL, expiry INTEGER NOT NULL);
    CREATE INDEX records_by_expiry ON records (expiry);
    CREATE INDEX claims_by_expiry ON claims (expiry);
    CREATE INDEX results_by_owner ON results (owner);";

#[derive(Clone)]
pub(super) struct Database {
    pub(super) path: Arc<PathBuf>,
    open: Arc<Mutex<Open>>,
}

struct Open {
    connection: Connection,
    last_sweep: Option<Instant>,
}

pub(super) fn millis(duration: Duration) -> i64 {
    duration.as_millis().try_into().unwrap_or(i64::MAX)
}

impl Database {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let connection = create_privately(path).and_then(|()| connect(path));
        let failed = |error: io::Error| {
            io::Error::new(
                error.kind(),
                format!(
                    "cannot keep tasks and sessions in {}: {error}",
                    path.display()
                ),
            )
        };
        let open = Open {
            connection: connection.map_err(failed)?,
            last_sweep: None,
        };
        Ok(Self {
            path: path.to_owned().into(),
            open: Arc::new(open.into()),
        })
    }

    /// Runs `work` with the time now. Requests take turns, and one that is dropped while it waits is never run.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Connection, i64) -> rusqlite::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let mut open = self.open.clone().lock_owned().await;
        let done = tokio::task::spawn_blocking(move || {
            let now = millis(
                SystemTime::now()
                    .duration_since(UNIX_EPOCH)
                    .unwrap_or_default(),
            );
            if open
                .last_sweep
                .is_none_or(|last| last.elapsed() >= SWEEP_INTERVAL)
            {
                open.last_sweep = Some(Instant::now());
                // A file that cannot be written can still be read.
                _ = sweep(&open.connection, now).inspect_err(
                    |error| tracing::warn!(%error, "expired records could not be removed"),
                );
            }
            work(&mut open.connection, now)
        });
        done.await?.map_err(|error| {
            io::Error::other(format!("{}: {}", self.path.display(), explain(&error)))
        })
    }
}

fn sweep(connection: &Connection, now: i64) -> rusqlite::Result<()> {
    let remove = |table| {
        connection
            .execute(&format!("DELETE FROM {table} WHERE expiry <= ?1"), [now])
            .map(drop)
    };
    ["records", "claims", "results", "notices"]
        .into_iter()
        .try_for_each(remove)
}

/// SQLite gives its other files the permissions of this one. On Windows, the user's own folders are private already.
fn create_privately(path: &Path) -> io::Result<()> {
    let (mut folders, mut file) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    path.parent()
        .map_or(Ok(()), |folder| folders.recursive(true).create(folder))?;
    // Closing a file that SQLite has open in this process would release its locks, so one that exists is not opened.
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

fn connect(path: &Path) -> io::Result<Connection> {
    let began = Instant::now();
    loop {
        match set_up(path) {
            Ok((connection, (APPLICATION_ID, VERSION))) => return Ok(connection),
            Ok((_, (APPLICATION_ID, version))) => {
                return Err(io::Error::other(format!(
                    "it has format version {version}, and this program reads version {VERSION}; upgrade skillbase"
                )));
            }
            Ok(_) => {
                return Err(io::Error::other(
                    "it is another program's database; choose another file",
                ));
            }
            // Of two processes that set a new file up at once, one may be refused with no wait.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && began.elapsed() < STORE_TIMEOUT * 2 =>
            {
                std::thread::sleep(Duration::from_millis(20));
            }
            Err(error) => return Err(io::Error::other(explain(&error))),
        }
    }
}

/// Makes the tables in an empty file, and gives the file's ID and version. Any other file is left as it is.
fn set_up(path: &Path) -> rusqlite::Result<(Connection, (i32, i32))> {
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(STORE_TIMEOUT * 3 / 4)?;
    let is_empty = |connection: &Connection| {
        connection.query_row("SELECT count(*) = 0 FROM sqlite_schema", [], |row| {
            row.get::<_, bool>(0)
        })
    };
    if is_empty(&connection)? {
        // This gives the space of removed rows back to the disk, and must come before the first table.
        connection.pragma_update(None, "auto_vacuum", "FULL")?;
        let making = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if is_empty(&making)? {
            making.execute_batch(&format!("{SCHEMA} PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {VERSION};"))?;
        }
        making.commit()?;
    }
    let header = |name| connection.pragma_query_value(None, name, |row| row.get(0));
    let kind = (header("application_id")?, header("user_version")?);
    if kind == (APPLICATION_ID, VERSION) {
        // A write must survive a loss of power, or an approval could be used twice.
        connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA journal_size_limit = 4000000;")?;
    }
    Ok((connection, kind))
}

fn explain(error: &rusqlite::Error) -> String {
    let fix = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            "; close the program that holds it"
        }
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
            "; move it away to start afresh"
        }
        Some(ErrorCode::DiskFull) => "; free some space",
        _ => "",
    };
    format!("{error}{fix}")
}
