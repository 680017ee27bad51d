//! A phone call whose document is being asked for.

use http::request::Parts;
use serde_json::Value;
use skillbase::{Agent, Caller};

use super::address;

/// A call that is about to begin, as [`Swaig::per_call`](super::Swaig::per_call) is shown it.
///
/// Needs the feature `swaig`.
pub struct IncomingCall {
    pub(super) agent: Agent,
    pub(super) caller: Caller,
    pub(super) head: Parts,
    pub(super) body: Value,
    pub(super) public_url: String,
}

impl IncomingCall {
    /// The agent, for its services.
    pub fn agent(&self) -> &Agent {
        &self.agent
    }

    /// Who is calling.
    pub fn caller(&self) -> &Caller {
        &self.caller
    }

    /// A parameter of the URL's query.
    pub fn query(&self, name: &str) -> Option<String> {
        let found = address::query(&self.head).find(|(known, _)| known == name);
        found.map(|(_, value)| value.into_owned())
    }

    /// A header of the request.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.head.headers.get(name)?.to_str().ok()
    }

    /// All that SignalWire sent, such as `call.to` and `vars`. It is null for a `GET`.
    pub fn body(&self) -> &Value {
        &self.body
    }

    /// The URL at which SignalWire reaches this agent, without credentials or a slash at the end.
    pub fn public_url(&self) -> &str {
        &self.public_url
    }
}

/// The request's headers hold the password.
impl std::fmt::Debug for IncomingCall {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("IncomingCall")
            .field("caller", &self.caller)
            .finish_non_exhaustive()
    }
}
