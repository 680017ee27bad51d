//! What this replica keeps of each session between its requests, beside what the store keeps.

use std::sync::{Arc, Mutex, MutexGuard, Weak};
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::OnceCell;

use crate::catalog::SessionOverlay;
use crate::session::{Access, Backend, Caller, FairTable, SessionKey, SessionState, StoredSession};
use crate::util::sync::lock;

const SWEEP_INTERVAL: Duration = Duration::from_secs(60);

/// What `on_session` has set up for one session, by the access level that it was shown.
#[derive(Default)]
pub(crate) struct Overlays([OnceCell<SessionOverlay>; 3]);

impl Overlays {
    pub(crate) fn at(&self, access: Access) -> &OnceCell<SessionOverlay> {
        let [guest, user, admin] = &self.0;
        match access {
            Access::Guest => guest,
            Access::User => user,
            Access::Admin => admin,
        }
    }
}

/// An agent's sessions.
pub(crate) struct Sessions {
    backend: Backend,
    default_access: Access,
    live: Mutex<Live>,
}

struct Live {
    table: FairTable<Entry>,
    is_being_swept: bool,
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub(crate) state: SessionState,
    pub(crate) stored: Arc<StoredSession>,
    /// What `on_session` has set up for the caller of `state`.
    pub(crate) overlays: Arc<Overlays>,
}

impl Entry {
    fn is_in_use(&self) -> bool {
        Arc::strong_count(&self.stored) > 1 || Arc::strong_count(&self.overlays) > 1
    }
}

impl Sessions {
    pub(crate) fn new(backend: Backend, default_access: Access) -> Arc<Self> {
        let live = Live {
            table: FairTable::new(Entry::is_in_use),
            is_being_swept: false,
        };
        Arc::new(Self {
            backend,
            default_access,
            live: live.into(),
        })
    }

    /// The session's entry, which is made if there is none.
    pub(crate) fn entry(self: &Arc<Self>, key: SessionKey, caller: Caller) -> Entry {
        let mut live = lock(&self.live);
        let (entry, removed) = match live.table.get(&key) {
            Some(entry) if *entry.state.identified() == caller => return entry.clone(),
            Some(entry) => {
                // `on_session` may choose otherwise for another language. What it chose is kept for each access level.
                let is_alike = entry.state.identified().language() == caller.language();
                let overlays = if is_alike {
                    entry.overlays.clone()
                } else {
                    Arc::default()
                };
                let state = entry.state.for_caller(caller);
                let new = Entry {
                    state,
                    stored: entry.stored.clone(),
                    overlays,
                };
                (new.clone(), Some(std::mem::replace(entry, new)))
            }
            None => {
                let stored =
                    StoredSession::new(self.backend.clone(), key.clone(), self.default_access);
                let new = Entry {
                    state: SessionState::new(caller),
                    stored: Arc::new(stored),
                    overlays: Arc::default(),
                };
                (new.clone(), live.table.insert(key, new))
            }
        };
        self.keep_swept(live);
        // An overlay holds the application's services, whose `Drop` must not run under our lock.
        drop(removed);
        entry
    }

    /// Gives an entry to a session that began without one.
    pub(crate) fn adopt(self: &Arc<Self>, state: &SessionState, stored: &Arc<StoredSession>) {
        let mut live = lock(&self.live);
        if live.table.get(stored.key()).is_none() {
            let entry = Entry {
                state: state.clone(),
                stored: stored.clone(),
                overlays: Arc::default(),
            };
            let _removed = live.table.insert(stored.key().clone(), entry);
            self.keep_swept(live);
        }
    }

    fn keep_swept(self: &Arc<Self>, mut live: MutexGuard<'_, Live>) {
        if let (false, Ok(runtime)) = (live.is_being_swept, Handle::try_current()) {
            live.is_being_swept = true;
            runtime.spawn(sweep(Arc::downgrade(self)));
        }
    }

    pub(crate) fn forget(&self, key: &SessionKey) {
        let _removed = lock(&self.live).table.remove(key);
    }
}

/// Drops the entries that are idle, which cleans up their skills, until there are none.
async fn sweep(sessions: Weak<Sessions>) {
    loop {
        tokio::time::sleep(SWEEP_INTERVAL).await;
        let Some(sessions) = sessions.upgrade() else {
            return;
        };
        let _expired = lock(&sessions.live).table.remove_expired();
        let mut live = lock(&sessions.live);
        if live.table.is_empty() {
            live.is_being_swept = false;
            return;
        }
    }
}
