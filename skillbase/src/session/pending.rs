//! A call that waits for approval.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Caller;
use crate::random::random_id;
use crate::version::FormatVersion;

/// A checked call that waits for approval. Store it as JSON, and give it to
/// [`Session::resume`](crate::Session::resume) once it is approved.
///
/// Whoever can change the stored value decides what runs, so keep it out of the caller's reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PendingCall {
    version: FormatVersion<1>,
    id: String,
    caller: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    claims: Map<String, Value>,
    tool: String,
    /// Text, so that what runs is to the digit what was approved.
    arguments: String,
    /// The arguments before middleware changed them. They take the pipeline again on resuming.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    requested: Option<String>,
}

impl PendingCall {
    pub(crate) fn new(
        caller: &Caller,
        tool: &str,
        requested: &str,
        arguments: &str,
    ) -> io::Result<Self> {
        Ok(Self {
            version: FormatVersion,
            id: random_id()?,
            caller: caller.id().into(),
            claims: caller.claims().clone(),
            tool: tool.into(),
            arguments: arguments.into(),
            requested: (requested != arguments).then(|| requested.into()),
        })
    }

    pub(crate) fn requested(&self) -> &str {
        self.requested.as_deref().unwrap_or(&self.arguments)
    }

    /// Whether it approves a run with `arguments`, of a call whose checked arguments were `requested`.
    pub(crate) fn covers(&self, requested: &str, arguments: &str) -> bool {
        arguments == self.arguments || (self.requested.is_none() && arguments == requested)
    }

    /// Two tenants may each have a caller of one id, so the claims count too.
    pub(crate) fn is_for(&self, caller: &Caller) -> bool {
        self.caller == caller.id() && self.claims == *caller.claims()
    }

    /// A unique ID.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool that would run.
    pub fn tool(&self) -> &str {
        &self.tool
    }

    /// The repaired arguments that it would run with.
    pub fn arguments(&self) -> Value {
        serde_json::from_str(&self.arguments).unwrap_or_default()
    }
}
