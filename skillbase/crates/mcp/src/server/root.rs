//! A folder that a client's user has open.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;
use url::Url;

/// A folder or a file that a [client](super::Client::roots) lets the server work in.
///
/// Needs the feature `mcp`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Root {
    uri: String,
    name: Option<String>,
}

impl Root {
    pub(super) fn all_in(result: &Value) -> Option<Vec<Self>> {
        Vec::deserialize(&result["roots"]).ok()
    }

    /// Its address, as the client wrote it.
    pub fn uri(&self) -> &str {
        &self.uri
    }

    /// Its name for people.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// Its path, if it is a `file:` URI of the kind that this system has. The client may be on another machine.
    pub fn path(&self) -> Option<PathBuf> {
        Url::parse(&self.uri)
            .ok()
            .filter(|url| url.scheme() == "file")?
            .to_file_path()
            .ok()
    }
}
