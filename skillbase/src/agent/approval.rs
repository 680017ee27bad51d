//! Calls that need someone's consent.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::tool::Caller;
use crate::version::FormatVersion;

/// An approver's decision.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Approval {
    /// Run the call.
    Approve,
    /// Do not run it. The model is told this reason.
    Deny(String),
    /// Decide later: the call fails with a [`PendingCall`].
    Defer,
}

/// A checked call that waits for approval. Store it as JSON, and give it to
/// [`Session::resume`](super::Session::resume) once it is approved.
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
    pub(super) arguments: String,
}

impl PendingCall {
    pub(super) fn new(caller: &Caller, tool: &str, arguments: &str) -> Self {
        let random = || RandomState::new().hash_one(SystemTime::now());
        let id = format!("{:016x}{:016x}", random(), random());
        Self {
            version: FormatVersion,
            id,
            caller: caller.id().into(),
            claims: caller.claims().clone(),
            tool: tool.into(),
            arguments: arguments.into(),
        }
    }

    /// Two tenants may each have a caller of one id, so the claims count too.
    pub(super) fn is_for(&self, caller: &Caller) -> bool {
        self.caller == caller.id() && self.claims == *caller.claims()
    }

    /// What tells it from every other pending call.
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
