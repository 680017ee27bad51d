//! The stored form of a session.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

use crate::tool::Caller;

/// The `version` field of what skillbase stores. A later one is refused rather than half read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormatVersion;

const CURRENT: u32 = 1;

impl Serialize for FormatVersion {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(CURRENT)
    }
}

impl<'de> Deserialize<'de> for FormatVersion {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            CURRENT => Ok(Self),
            other => Err(de::Error::custom(format!(
                "this was stored in format version {other}, and this program reads version {CURRENT}; upgrade skillbase"
            ))),
        }
    }
}

/// A session's caller and skill data, to store as JSON and give to [`Agent::restore`](super::Agent::restore).
///
/// It holds the caller's access level, so keep it out of the caller's reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SavedSession {
    version: FormatVersion,
    pub(super) caller: Caller,
    pub(super) data: Map<String, Value>,
    /// The ids of the latest pending calls that have run, so that none runs twice.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) resumed: Vec<String>,
}

impl SavedSession {
    /// The state of a conversation whose host carries the data itself.
    pub fn new(caller: Caller, data: Map<String, Value>) -> Self {
        Self { version: FormatVersion::default(), caller, data, resumed: Vec::new() }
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
