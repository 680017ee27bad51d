//! The request that a call came in.

use std::fmt;
use std::sync::{Arc, LazyLock};

use serde_json::Value;

type Parse = Box<dyn FnOnce() -> Value + Send>;

/// The request that a call came in, as its host received it.
#[derive(Clone)]
pub struct HostRequest {
    host: &'static str,
    json: Arc<LazyLock<Value, Parse>>,
}

impl HostRequest {
    /// A request to `host`. Few tools read one, so `json` runs only when one does.
    pub fn new(host: &'static str, json: impl FnOnce() -> Value + Send + 'static) -> Self {
        Self {
            host,
            json: Arc::new(LazyLock::new(Box::new(json))),
        }
    }

    /// The host's name, as its module's `HOST` has it.
    pub fn host(&self) -> &str {
        self.host
    }

    /// The request, in the host's own form.
    pub fn json(&self) -> &Value {
        &self.json
    }
}

impl fmt::Debug for HostRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostRequest")
            .field("host", &self.host)
            .finish_non_exhaustive()
    }
}
