//! rmcp's workers for the protocol sessions of clients before 2026-07-28.
//!
//! The session itself is in the agent's store, with the client's handshake. A worker takes far more
//! memory, so only the latest are kept, and rmcp makes another from the handshake when it is needed.
//! rmcp is never given an ID that a client sent, so nobody can reach another caller's streams.
//!
//! A session has a worker for each access level that its requests' credentials give. So a stream carries only what its
//! own credentials may hear.

use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::SessionManager;
use rmcp::transport::streamable_http_server::session::store::{
    SessionState, SessionStore, SessionStoreError,
};
use serde::Deserialize;
use serde_json::{Value, json};
use skillbase::hosting::random_id;
use skillbase::{Access, Cancellation, Session};
use tokio::time::Instant;

use super::manager::Manager;

/// How many workers are kept besides those that are in use.
const MAX_IDLE_WORKERS: usize = 1000;
/// A worker keeps the whole `initialize` request, and the store the part of it that a worker needs.
const MAX_INITIALIZE_BYTES: usize = 256 << 10;
const MAX_HANDSHAKE_BYTES: usize = 8 << 10;

tokio::task_local! {
    /// The handshake of the session that the request in this task is of.
    pub(super) static HANDSHAKE: Value;
}

/// What a worker needs of an `initialize` request, in rmcp's form.
pub(super) fn handshake(request: &[u8]) -> Result<Value, String> {
    let too_large =
        |what: &str, limit: usize| format!("{what} over the limit of {} KiB", limit >> 10);
    if request.len() > MAX_INITIALIZE_BYTES {
        return Err(too_large(
            "The `initialize` request is",
            MAX_INITIALIZE_BYTES,
        ));
    }
    let request: Value = serde_json::from_slice(request).unwrap_or_default();
    let (params, client) = (&request["params"], &request["params"]["clientInfo"]);
    let handshake = json!({ "initialize_params": {
        "protocolVersion": params["protocolVersion"],
        "capabilities": params["capabilities"],
        "clientInfo": { "name": client["name"], "version": client["version"] },
    } });
    if handshake.to_string().len() > MAX_HANDSHAKE_BYTES {
        return Err(too_large(
            "The client's name and capabilities are",
            MAX_HANDSHAKE_BYTES,
        ));
    }
    Ok(handshake)
}

/// Hands rmcp the handshake that came with the request's session. The agent's store does the keeping.
pub(super) struct Handshakes;

#[async_trait::async_trait]
impl SessionStore for Handshakes {
    async fn load(&self, _: &str) -> Result<Option<SessionState>, SessionStoreError> {
        let found = HANDSHAKE.try_with(|handshake| SessionState::deserialize(handshake).ok());
        Ok(found.ok().flatten())
    }

    async fn store(&self, _: &str, _: &SessionState) -> Result<(), SessionStoreError> {
        Ok(())
    }

    async fn delete(&self, _: &str) -> Result<(), SessionStoreError> {
        Ok(())
    }
}

pub(super) struct Workers {
    pub(super) manager: Arc<Manager>,
    by_session: Mutex<HashMap<Key, Worker>>,
}

/// A session's owner and ID, and the access level of the worker's requests.
type Key = (String, String, Access);

struct Worker {
    id: Arc<str>,
    ended: Cancellation,
    last_use: Instant,
}

impl Workers {
    pub(super) fn new() -> Self {
        Self {
            manager: Arc::new(Manager::new()),
            by_session: Mutex::default(),
        }
    }

    /// rmcp's ID for a session's worker, and the signal of its end. The ID is a new one if there is no
    /// worker, so that rmcp makes one.
    pub(super) fn id_for(&self, session: &Session) -> io::Result<(Arc<str>, Cancellation)> {
        let mut workers = self.by_session.lock();
        if let Some(worker) = workers.get_mut(&key(session, session.own_access())) {
            worker.last_use = Instant::now();
            return Ok((worker.id.clone(), worker.ended.clone()));
        }
        let id: Arc<str> = random_id()?.into();
        let ended = Cancellation::new();
        self.insert(&mut workers, session, id.clone(), ended.clone());
        Ok((id, ended))
    }

    /// Notes the worker that rmcp made for an `initialize` request.
    pub(super) fn adopt(&self, session: &Session, id: &str) {
        self.insert(
            &mut self.by_session.lock(),
            session,
            id.into(),
            Cancellation::new(),
        );
    }

    fn insert(
        &self,
        workers: &mut HashMap<Key, Worker>,
        session: &Session,
        id: Arc<str>,
        ended: Cancellation,
    ) {
        workers.insert(
            key(session, session.own_access()),
            Worker {
                id,
                ended,
                last_use: Instant::now(),
            },
        );
        while workers.len() > MAX_IDLE_WORKERS {
            let idle = || {
                workers
                    .iter()
                    .filter(|(_, worker)| Arc::strong_count(&worker.id) == 1)
            };
            let oldest = idle().min_by_key(|(_, worker)| worker.last_use);
            let Some((oldest, _)) = oldest.filter(|_| idle().count() > MAX_IDLE_WORKERS) else {
                return;
            };
            self.stop(workers.remove(&oldest.clone()));
        }
    }

    /// The session's worker with the ID `asker`, unless its requests had better credentials than this one has.
    pub(super) fn find(&self, session: &Session, asker: &str) -> Option<(Arc<str>, Cancellation)> {
        let workers = self.by_session.lock();
        let levels = Access::ALL
            .into_iter()
            .filter(|level| *level <= session.own_access());
        let mut allowed = levels.filter_map(|level| workers.get(&key(session, level)));
        let worker = allowed.find(|worker| *worker.id == *asker)?;
        Some((worker.id.clone(), worker.ended.clone()))
    }

    /// Stops the workers of a session that has ended.
    pub(super) fn end(&self, session: &Session) {
        for level in Access::ALL {
            self.stop(self.by_session.lock().remove(&key(session, level)));
        }
    }

    fn stop(&self, worker: Option<Worker>) {
        if let Some(Worker { id, ended, .. }) = worker {
            ended.cancel();
            let manager = self.manager.clone();
            tokio::spawn(async move { manager.close_session(&id).await });
        }
    }
}

fn key(session: &Session, level: Access) -> Key {
    (
        session.caller().identity_key(),
        session.id().unwrap_or_default().to_owned(),
        level,
    )
}
