//! The stored form of a session.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Caller;
use crate::util::version::FormatVersion;

/// A session's caller and skill data, to store as JSON and give to [`Agent::restore`](crate::Agent::restore).
///
/// It holds the caller's access level, so keep it out of the caller's reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedSession {
    version: FormatVersion<1>,
    pub(crate) caller: Caller,
    pub(super) data: Map<String, Value>,
    /// The IDs of pending calls that have run. Release 0.1 kept them here, and the store does now.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) resumed: Vec<String>,
    /// What [`Session::key`](crate::Session::key) is made of, if that has been asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) name: Option<String>,
}

impl SavedSession {
    /// The state of a session whose host carries the data itself.
    pub fn new(caller: Caller, data: Map<String, Value>) -> Self {
        Self {
            version: FormatVersion,
            caller,
            data,
            resumed: Vec::new(),
            name: None,
        }
    }

    /// The caller.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// Each skill instance's data, under its namespace `skill:<key>`.
    pub fn data(&self) -> &Map<String, Value> {
        &self.data
    }
}
