//! The version of a stored form.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// The `version` field of a stored form that is now at version `CURRENT`. Each form has its own.
///
/// Earlier versions are read, and a later one is refused rather than half read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FormatVersion<const CURRENT: u32>;

impl<const CURRENT: u32> Serialize for FormatVersion<CURRENT> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(CURRENT)
    }
}

impl<const CURRENT: u32> FormatVersion<CURRENT> {
    /// Reads the number itself, for a form that keeps the version that it was stored in.
    pub(crate) fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
        let version = u32::deserialize(deserializer)?;
        if (1..=CURRENT).contains(&version) {
            return Ok(version);
        }
        Err(de::Error::custom(format!(
            "this was stored in format version {version}, and this program reads version {CURRENT}; upgrade skillbase"
        )))
    }
}

impl<'de, const CURRENT: u32> Deserialize<'de> for FormatVersion<CURRENT> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::read(deserializer).map(|_| Self)
    }
}

#[cfg(test)]
mod tests {
    use super::FormatVersion;

    #[test]
    fn a_form_that_moves_on_reads_its_past_and_moves_no_other() {
        let second = |text| serde_json::from_str::<FormatVersion<2>>(text).is_ok();
        assert_eq!(["0", "1", "2", "3"].map(second), [false, true, true, false]);
        assert!(serde_json::from_str::<FormatVersion<1>>("2").is_err());
        assert_eq!(serde_json::to_string(&FormatVersion::<2>).unwrap(), "2");
    }
}
