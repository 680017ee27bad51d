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

/// An object without the keys whose values are null.
pub(super) fn present(mut object: Value) -> Value {
    if let Value::Object(entries) = &mut object {
        entries.retain(|_, value| !value.is_null());
    }
    object
}
