//! A connection for each of our sessions, so that what one leaves on the server never reaches another.

use std::cmp::Reverse;
use std::collections::{HashMap, VecDeque};
use std::hash::BuildHasher;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use skillbase::{CallContext, Cancellation, Environment, Session, ToolError};
use tokio::sync::{OnceCell, Semaphore};
use tokio::time::Instant;

use super::connection::{Connection, Server, connect, not_answering, run_until};
use super::settings::Settings;
use super::share::{Holder, has_room, holder};

/// How many sessions are remembered as having lost their connection. The oldest is forgotten first.
const MAX_LOSSES: usize = 100_000;

pub(super) struct Sessions {
    /// The connection that the lists and the health check use. It carries calls only if the server may be shared.
    pub(super) server: Server,
    settings: Settings,
    environment: Environment,
    table: Arc<Mutex<Table>>,
    /// A connection holds a permit until it has quite ended, which for a process can take seconds.
    running: Arc<Semaphore>,
}

/// A session's own connection is not ended while a lease on it exists.
#[derive(Clone)]
pub(super) struct Lease {
    pub(super) connection: Connection,
    own: Option<Arc<Own>>,
}

impl Lease {
    pub(super) fn is_own(&self) -> bool {
        self.own.is_some()
    }
}

#[derive(Default)]
struct Own {
    /// The cell is empty until a call has connected. Calls that come meanwhile wait for that one.
    connection: OnceCell<Connection>,
    stop: Cancellation,
}

#[derive(Default)]
struct Table {
    /// Each entry is under the key of its session.
    entries: HashMap<String, Entry>,
    losses: VecDeque<Loss>,
}

/// Dropping it ends the connection.
struct Entry {
    own: Arc<Own>,
    holder: Holder,
    last_used: Instant,
}

/// A session whose connection has ended, and whose model does not know yet.
struct Loss {
    key_hash: u64,
    /// The methods that have been refused for it.
    told: Vec<String>,
}

impl Sessions {
    pub(super) async fn open(
        settings: Settings,
        environment: Environment,
    ) -> Result<Self, ToolError> {
        let server = Server::open(settings.clone(), environment.clone()).await?;
        let table = Arc::<Mutex<Table>>::default();
        let (swept, idle_timeout) = (Arc::downgrade(&table), settings.idle_timeout());
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(idle_timeout / 10).await;
                let Some(table) = swept.upgrade() else { break };
                lock(&table).end_idle(idle_timeout);
            }
        });
        let running = Arc::new(Semaphore::new(settings.max_sessions() as usize));
        Ok(Self {
            server,
            settings,
            environment,
            table,
            running,
        })
    }

    /// The connection for a call's session, which is opened if need be.
    pub(super) async fn lease(&self, call: &CallContext, method: &str) -> Result<Lease, ToolError> {
        if self.settings.shared || self.settings.gateway_url.is_some() {
            let connection = self.server.connection().await?;
            // From 2026-07-28 on, HTTP has no sessions to keep apart. A process still has its memory.
            if self.settings.shared || !connection.is_legacy() {
                return Ok(Lease {
                    connection,
                    own: None,
                });
            }
        }
        let (key, limit) = (
            call.service::<Session>()?.key(),
            self.settings.max_sessions(),
        );
        let own = lock(&self.table).take(key, holder(&call.caller()), method, limit as usize)?;
        let connected = own
            .connection
            .get_or_try_init(|| self.connect(own.stop.clone()))
            .await;
        let connection = connected
            .map_err(|error| not_answering().with_detail(format!("{error:?}")))?
            .clone();
        Ok(Lease {
            connection,
            own: Some(own),
        })
    }

    async fn connect(&self, stop: Cancellation) -> Result<Connection, ToolError> {
        let permit = self.running.clone().acquire_owned().await?;
        let running = connect(&self.settings, &self.environment, Some(&self.server)).await?;
        let connection = Connection::of(&running);
        tokio::spawn(async move {
            run_until(running, &stop).await;
            drop(permit);
        });
        Ok(connection)
    }

    /// Ends every connection, and waits for that.
    pub(super) async fn close(&self) {
        lock(&self.table).entries.clear();
        let all = self.running.acquire_many(self.settings.max_sessions());
        let _all = tokio::join!(all, self.server.close());
        self.running.close();
    }
}

fn lock(table: &Mutex<Table>) -> MutexGuard<'_, Table> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Table {
    fn take(
        &mut self,
        key: String,
        holder: Holder,
        method: &str,
        limit: usize,
    ) -> Result<Arc<Own>, ToolError> {
        if self.entries.get(&key).is_some_and(Entry::is_over) {
            self.end(&key);
        }
        self.tell_of_loss(&key, method)?;
        if !self.entries.contains_key(&key) {
            self.make_room(&holder, limit)?;
        }
        let last_used = Instant::now();
        let entry = self.entries.entry(key).or_insert_with(|| Entry {
            own: Arc::default(),
            holder,
            last_used,
        });
        entry.last_used = last_used;
        Ok(entry.own.clone())
    }

    /// Ends an idle connection if there is no room. It is the caller's own, or that of one who has more than they do.
    fn make_room(&mut self, holder: &Holder, limit: usize) -> Result<(), ToolError> {
        if has_room(
            holder,
            self.entries.values().map(|entry| &entry.holder),
            limit,
        ) {
            return Ok(());
        }
        let mut held = HashMap::<&Holder, usize>::new();
        for entry in self.entries.values() {
            *held.entry(&entry.holder).or_default() += 1;
        }
        let own = held.get(holder).copied().unwrap_or(0);
        let may_end = |entry: &Entry| entry.holder == *holder || held[&entry.holder] > own;
        let idle = self
            .entries
            .iter()
            .filter(|(_, entry)| !entry.is_in_use() && may_end(entry));
        let (key, _) = idle
            .max_by_key(|(_, entry)| (held[&entry.holder], Reverse(entry.last_used)))
            .ok_or(ToolError::new("Too many conversations are using the server of this tool, so nothing was sent to it. Try again later, or have the gateway's `max_sessions` raised."))?;
        self.end(&key.clone());
        Ok(())
    }

    fn end_idle(&mut self, idle_timeout: Duration) {
        let mut idle = Vec::new();
        for (key, entry) in &mut self.entries {
            if entry.is_in_use() {
                entry.last_used = Instant::now();
            } else if entry.last_used.elapsed() >= idle_timeout {
                idle.push(key.clone());
            }
        }
        idle.iter().for_each(|key| self.end(key));
    }

    fn end(&mut self, key: &str) {
        if self
            .entries
            .remove(key)
            .is_some_and(|entry| entry.own.connection.initialized())
        {
            let key_hash = self.entries.hasher().hash_one(key);
            self.losses.retain(|loss| loss.key_hash != key_hash);
            self.losses.truncate(MAX_LOSSES - 1);
            self.losses.push_front(Loss {
                key_hash,
                told: Vec::new(),
            });
        }
    }

    /// Refuses the first request of each method after a loss, until a tool's call has been refused. That is the only
    /// one that a model is sure to see.
    fn tell_of_loss(&mut self, key: &str, method: &str) -> Result<(), ToolError> {
        let key_hash = self.entries.hasher().hash_one(key);
        let is_untold =
            |loss: &Loss| loss.key_hash == key_hash && !loss.told.iter().any(|told| told == method);
        let Some(at) = self.losses.iter().position(is_untold) else {
            return Ok(());
        };
        if method == "tools/call" {
            self.losses.remove(at);
        } else {
            self.losses[at].told.push(method.to_owned());
        }
        Err(ToolError::new(
            "This conversation's session on the server has ended, so whatever earlier calls left in it is gone. Nothing was sent. Set up again what you need, and then repeat this call.",
        ))
    }
}

impl Entry {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.own) > 1
    }

    fn is_over(&self) -> bool {
        self.own.connection.get().is_some_and(|connection| {
            !connection.is_open() || (connection.client.is_spent() && !self.is_in_use())
        })
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        self.own.stop.cancel();
    }
}
