//! The servers, on rmcp.

mod approval;
mod call;
mod conversations;
mod handler;
mod http;
#[cfg(feature = "redis")]
mod redis;
mod resources;
mod results;
mod settings;
mod stdio;
mod verbatim;

use rmcp::ErrorData;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub use self::http::McpService;
pub use self::settings::Mcp;
pub use self::stdio::Stdio;

/// One of rmcp's types, from the JSON that the specification gives for it.
fn typed<T: DeserializeOwned>(json: Value) -> Result<T, ErrorData> {
    serde_json::from_value(json).map_err(internal)
}

fn internal(error: impl ToString) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}
