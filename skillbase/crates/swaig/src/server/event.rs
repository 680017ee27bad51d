use serde::de::DeserializeOwned;
use serde_json::Value;
use skillbase::{HostRequest, Session, ToolError};

/// The start, the end or the summary of a phone call.
///
/// Needs the feature `swaig`.
#[derive(Clone, Debug)]
pub struct Event {
    pub(super) call_id: String,
    pub(super) session: Session,
    pub(super) request: HostRequest,
}

impl Event {
    /// SignalWire's id of the call.
    pub fn call_id(&self) -> &str {
        &self.call_id
    }

    /// The call's conversation, with its caller and skill data.
    pub fn session(&self) -> &Session {
        &self.session
    }

    /// All that SignalWire sent.
    pub fn request(&self) -> &Value {
        self.request.json()
    }

    /// The value at `path` in the call's global data, as [`global_data`](crate::global_data) gives it to a tool.
    ///
    /// # Errors
    ///
    /// If the value is not a `T`.
    pub fn global_data<T: DeserializeOwned>(&self, path: &str) -> Result<Option<T>, ToolError> {
        crate::global_data::read(self.request(), path)
    }

    /// The summary: JSON if the model wrote JSON, and otherwise its text.
    pub fn summary(&self) -> Option<Value> {
        let request = self.request();
        let parsed = request
            .get("summary")
            .or(request["post_prompt_data"]["parsed"].get(0))
            .cloned();
        let raw = request["post_prompt_data"]["raw"]
            .as_str()
            .filter(|raw| !raw.is_empty());
        parsed.or_else(|| raw.map(|raw| serde_json::from_str(raw).unwrap_or_else(|_| raw.into())))
    }
}
