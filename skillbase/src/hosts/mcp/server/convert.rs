//! From our values to rmcp's.

use rmcp::ErrorData;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// One of rmcp's types, from the JSON that the specification gives for it.
pub(super) fn typed<T: DeserializeOwned>(json: Value) -> Result<T, ErrorData> {
    serde_json::from_value(json).map_err(internal)
}

pub(super) fn internal(error: impl ToString) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
