//! What lasts between the calls of one session.

use std::cell::Cell;
use std::sync::{Arc, Mutex, OnceLock};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::sync::watch;

use super::{Access, Caller, SavedSession};
use crate::secret::Credentials;
use crate::util::finite::check_finite;
use crate::util::sync::lock;

/// How the namespace of each skill instance's data starts.
pub const NAMESPACE_PREFIX: &str = "skill:";

/// A session's contents, as one request's caller has them. Clones share the contents.
#[derive(Clone)]
pub(crate) struct SessionState {
    /// The caller as the application identified them, before any tool changed their access level.
    identified: Arc<Caller>,
    shared: Arc<Shared>,
    /// If it is set, the access level is kept here for one request, and is no part of the contents.
    own_level: Option<Arc<Mutex<Access>>>,
}

#[derive(Default)]
struct Shared {
    contents: Mutex<Contents>,
    flags: Mutex<Flags>,
    /// This lock is held for the whole of an update, so that the contents stay readable from inside one.
    updating: Mutex<()>,
    catalog_changes: OnceLock<watch::Sender<()>>,
}

#[derive(Clone, Default)]
pub(super) struct Contents {
    pub(super) grant: Option<Grant>,
    /// Each skill instance's data, by its namespace.
    pub(super) data: Map<String, Value>,
    /// Only sessions that release 0.1 stored have any.
    pub(super) used_approvals: Vec<String>,
    /// What tells a session that has no ID from its caller's others.
    pub(super) name: Option<String>,
}

/// A change of the access level that a tool has made.
#[derive(Clone, Copy)]
pub(super) struct Grant {
    /// The level that the credentials of the tool's request gave.
    pub(super) from: Access,
    pub(super) to: Access,
}

impl Grant {
    /// The level of a request whose credentials give `own`. A lockout holds for any credentials, and a raised level
    /// only for those that are as good as the ones that earned it.
    fn level_for(self, own: Access) -> Access {
        if self.to < self.from {
            own.min(self.to)
        } else if own >= self.from {
            own.max(self.to)
        } else {
            own
        }
    }
}

#[derive(Default)]
struct Flags {
    /// Whether a call has changed the contents.
    is_unsaved: bool,
    has_new_catalog: bool,
    /// Whether nothing will save or send the contents again.
    is_closed: bool,
    /// Whether the contents are a task's copy, which may not be changed.
    is_snapshot: bool,
    has_refused_access: bool,
}

impl SessionState {
    pub(crate) fn new(identified: impl Into<Arc<Caller>>) -> Self {
        Self {
            identified: identified.into(),
            shared: Arc::default(),
            own_level: None,
        }
    }

    pub(crate) fn restore(saved: SavedSession) -> Self {
        let contents = Contents {
            grant: None,
            data: saved.data,
            used_approvals: saved.resumed,
            name: saved.name,
        };
        Self {
            identified: Arc::new(saved.caller),
            shared: Arc::new(Shared {
                contents: contents.into(),
                ..Shared::default()
            }),
            own_level: None,
        }
    }

    /// A copy that can only be read, at the access level that the caller has now.
    pub(crate) fn snapshot(&self, name: String) -> Self {
        let mut saved = self.save();
        saved.name = Some(name);
        saved.caller.credentials = self.identified.credentials.clone();
        let copy = Self::restore(saved);
        lock(&copy.shared.flags).is_snapshot = true;
        copy
    }

    /// Whether a tool has tried to change the access level of a snapshot.
    pub(crate) fn has_refused_access(&self) -> bool {
        lock(&self.shared.flags).has_refused_access
    }

    fn is_snapshot(&self) -> bool {
        lock(&self.shared.flags).is_snapshot
    }

    /// The same contents, for the caller of a later request.
    pub(crate) fn for_caller(&self, identified: Caller) -> Self {
        Self {
            identified: Arc::new(identified),
            shared: self.shared.clone(),
            own_level: None,
        }
    }

    /// The same contents, at an access level that lasts for this request alone.
    pub(crate) fn with_own_level(&self, level: Access) -> Self {
        Self {
            own_level: Some(Arc::new(level.into())),
            ..self.clone()
        }
    }

    /// The session's name. If it has none, it takes what `make` gives.
    pub(crate) fn name(&self, make: impl FnOnce() -> String) -> String {
        lock(&self.shared.contents)
            .name
            .get_or_insert_with(make)
            .clone()
    }

    /// The same caller and access level, with empty contents of their own.
    pub(super) fn detached(&self) -> Self {
        Self {
            shared: Arc::default(),
            ..self.clone()
        }
    }

    /// The same caller, as the application identified them, with empty contents of their own.
    pub(crate) fn afresh(&self) -> Self {
        Self::new(self.identified.clone())
    }

    pub(crate) fn identified(&self) -> &Caller {
        &self.identified
    }

    pub(crate) fn access(&self) -> Access {
        if let Some(level) = &self.own_level {
            return *lock(level);
        }
        let (own, grant) = (self.identified.access(), lock(&self.shared.contents).grant);
        grant.map_or(own, |grant| grant.level_for(own))
    }

    pub(crate) fn caller(&self) -> Caller {
        self.identified().clone().with_access(self.access())
    }

    pub(crate) fn set_access(&self, access: Access) {
        if self.is_snapshot() {
            return lock(&self.shared.flags).has_refused_access = true;
        }
        if let Some(level) = &self.own_level {
            return *lock(level) = access;
        }
        let (own, grant) = (self.identified.access(), lock(&self.shared.contents).grant);
        // A request with weak credentials may have that level already, and must still lower it for the others.
        if self.access() != access || grant.is_some_and(|grant| grant.to > access) {
            let earlier = grant.filter(|_| access <= own).map(|grant| grant.from);
            let from = own.max(earlier.unwrap_or(own));
            lock(&self.shared.contents).grant = Some(Grant { from, to: access });
            self.note_change("the access level");
            self.note_new_catalog();
        }
    }

    pub(crate) fn read<T: DeserializeOwned + Default>(&self, namespace: &str) -> Result<T, String> {
        let Some(stored) = lock(&self.shared.contents).data.get(namespace).cloned() else {
            return Ok(T::default());
        };
        serde_json::from_value(stored).map_err(|error| {
            let kind = std::any::type_name::<T>();
            format!("the data under `{namespace}` is not a `{kind}`: {error}")
        })
    }

    pub(crate) fn update<T, R>(
        &self,
        namespace: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R, String>
    where
        T: Serialize + DeserializeOwned + Default,
    {
        if self.is_snapshot() {
            return Err("a task cannot change skill data, since it holds no lock on its session; return the data, or save it with `checkpoint`".into());
        }
        let _outermost = Outermost::enter()?;
        let _turn = lock(&self.shared.updating);
        let mut data = self.read(namespace)?;
        let result = change(&mut data);
        let refusal = |why: String| format!("the data under `{namespace}` was not changed: {why}");
        check_finite(&data).map_err(|found| refusal(found.to_string()))?;
        let new = serde_json::to_value(data).map_err(|error| refusal(error.to_string()))?;
        let default = || serde_json::to_value(T::default()).ok();
        let is_new = !lock(&self.shared.contents).data.contains_key(namespace);
        // Data that was only read must not start a conversation.
        if is_new && default().as_ref() == Some(&new) {
            return Ok(result);
        }
        let mut contents = lock(&self.shared.contents);
        if contents.data.get(namespace) != Some(&new) {
            contents.data.insert(namespace.to_owned(), new);
            drop(contents);
            self.note_change(namespace);
        }
        Ok(result)
    }

    pub(crate) fn has_used_approval(&self, id: &str) -> bool {
        lock(&self.shared.contents)
            .used_approvals
            .iter()
            .any(|used| used == id)
    }

    pub(crate) fn save(&self) -> SavedSession {
        let contents = self.contents();
        let mut saved = SavedSession::new(self.caller(), contents.data);
        saved.caller.credentials = Credentials::default();
        saved.resumed = contents.used_approvals;
        saved.name = contents.name;
        saved
    }

    pub(super) fn contents(&self) -> Contents {
        lock(&self.shared.contents).clone()
    }

    pub(super) fn replace(&self, contents: Contents) {
        let _turn = lock(&self.shared.updating);
        *lock(&self.shared.contents) = contents;
        self.set_unsaved(false);
    }

    fn note_change(&self, what: &str) {
        let mut flags = lock(&self.shared.flags);
        flags.is_unsaved = true;
        if flags.is_closed {
            tracing::warn!(
                what,
                "an update was lost: it came too late to be sent or saved"
            );
        }
    }

    pub(crate) fn is_unsaved(&self) -> bool {
        lock(&self.shared.flags).is_unsaved
    }

    pub(crate) fn set_unsaved(&self, is_unsaved: bool) {
        lock(&self.shared.flags).is_unsaved = is_unsaved;
    }

    /// Says that nothing will read the contents again. An update that is unsaved, or comes later, is
    /// logged as lost.
    pub(crate) fn close(&self) {
        let mut flags = lock(&self.shared.flags);
        if flags.is_unsaved && !flags.is_closed {
            tracing::warn!("an update was lost: it could not be sent or saved");
        }
        flags.is_closed = true;
    }

    /// Closes the contents with nothing lost, and tells whether there are changes for the caller to send on.
    pub(crate) fn take_last_changes(&self) -> bool {
        let mut flags = lock(&self.shared.flags);
        flags.is_closed = true;
        std::mem::take(&mut flags.is_unsaved)
    }

    /// Says that what the caller is offered has changed. Listeners hear of it once it is saved.
    pub(crate) fn note_new_catalog(&self) {
        lock(&self.shared.flags).has_new_catalog = true;
    }

    pub(crate) fn announce_new_catalog(&self, to: &Self) {
        let has_new_catalog = std::mem::take(&mut lock(&self.shared.flags).has_new_catalog);
        if let (true, Some(listeners)) = (has_new_catalog, to.shared.catalog_changes.get()) {
            listeners.send_replace(());
        }
    }

    pub(crate) fn catalog_changes(&self) -> watch::Receiver<()> {
        self.shared
            .catalog_changes
            .get_or_init(Default::default)
            .subscribe()
    }
}

/// Turns an update inside an update, which would wait for itself, into an error.
struct Outermost;

thread_local!(static IS_UPDATING: Cell<bool> = const { Cell::new(false) });

impl Outermost {
    fn enter() -> Result<Self, &'static str> {
        if IS_UPDATING.replace(true) {
            return Err("`update_skill_data` was called inside another update; make them one");
        }
        Ok(Self)
    }
}

impl Drop for Outermost {
    fn drop(&mut self) {
        IS_UPDATING.set(false);
    }
}
