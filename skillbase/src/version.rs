//! The version of what skillbase stores.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The `version` field of a stored value. A later one is refused rather than half read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct FormatVersion;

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
