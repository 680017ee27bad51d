//! The secrets that travel with one request.
//!
//! A caller chooses their values. If they were redacted everywhere, as other secrets are, one caller could blank out or probe
//! the messages of another. So they are known only while their own call runs.

use std::fmt;
use std::sync::Arc;

use super::Secret;
use super::known::{self, Occurrence};

tokio::task_local! {
    static OF_CALL: Credentials;
}

/// A caller's secrets, by name. Most callers have none, which takes no allocation.
#[derive(Clone, Default)]
pub(crate) struct Credentials(Option<Arc<Vec<(String, Secret)>>>);

impl Credentials {
    /// A blank value, as of a header that was not sent, is no credential.
    pub(crate) fn set(&mut self, name: String, value: &str) {
        let all = Arc::make_mut(self.0.get_or_insert_default());
        all.retain(|(known, _)| *known != name);
        if !value.trim().is_empty() {
            all.push((name, Secret::unregistered(value)));
        }
    }

    pub(crate) fn get(&self, name: &str) -> Option<&Secret> {
        self.iter()
            .find(|(known, _)| known == name)
            .map(|(_, secret)| secret)
    }

    fn iter(&self) -> impl Iterator<Item = &(String, Secret)> {
        self.0.iter().flat_map(|all| all.iter())
    }

    /// Runs `work` with these redacted from what it says.
    pub(crate) fn redacted_in<Work: Future>(
        &self,
        work: Work,
    ) -> impl Future<Output = Work::Output> + use<Work> {
        OF_CALL.scope(self.clone(), work)
    }

    pub(crate) fn redacted_during<T>(&self, work: impl FnOnce() -> T) -> T {
        OF_CALL.sync_scope(self.clone(), work)
    }
}

/// Where the credentials of the running call stand in `text`.
pub(super) fn find_all(text: &str) -> Vec<Occurrence> {
    let search = |credentials: &Credentials| {
        let values = credentials.iter().map(|(_, secret)| secret.expose().trim());
        // Of `Bearer abc`, a service may quote the token alone.
        let parts = values.flat_map(|value| {
            [value]
                .into_iter()
                .chain(value.split_once(' ').map(|(_, token)| token))
        });
        parts
            .flat_map(|value| known::find_one(value, text))
            .collect()
    };
    OF_CALL.try_with(search).unwrap_or_default()
}

impl PartialEq for Credentials {
    fn eq(&self, other: &Self) -> bool {
        let is_same = |(name, secret): &(String, Secret)| {
            other.get(name).map(Secret::expose) == Some(secret.expose())
        };
        self.iter().count() == other.iter().count() && self.iter().all(is_same)
    }
}

impl Eq for Credentials {}

impl fmt::Debug for Credentials {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list()
            .entries(self.iter().map(|(name, _)| name))
            .finish()
    }
}
