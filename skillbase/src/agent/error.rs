//! Why a call failed.

use std::fmt;

use super::PendingCall;
use super::guard::Panic;
use crate::arguments::{Fault, Faults};
use crate::text::{FAILED_INTERNALLY, cut};
use crate::tool::ToolError;

/// The most characters of a tool's own error that reach the model.
const MAX_MESSAGE_CHARS: usize = 4096;

/// A failed call. It displays as a message for the model.
#[derive(Clone, Debug)]
pub struct CallError(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: CallErrorKind,
    message: String,
    faults: Vec<Fault>,
    pending: Option<PendingCall>,
}

/// The step at which a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallErrorKind {
    /// There is no such tool, or no such resource.
    Unknown,
    /// The tool is above the caller's level.
    Forbidden,
    /// The arguments do not fit, and cannot be repaired.
    InvalidArguments,
    /// A `before_call` hook or the approver said no.
    Refused,
    /// The call waits for approval; see [`CallError::pending`].
    NeedsApproval,
    /// The tool returned an error.
    Failed,
    /// The tool or a hook panicked.
    Panicked,
    /// The tool took too long.
    TimedOut,
    /// The call was cancelled.
    Cancelled,
    /// Too many calls are running.
    Busy,
    /// The agent is shutting down, or the session could not be opened.
    Unavailable,
}

impl CallError {
    /// An error that a host answers with in place of a call that it could not make.
    pub fn new(kind: CallErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.into(),
            faults: Vec::new(),
            pending: None,
        }))
    }

    pub(super) fn invalid(tool: &str, faults: Faults) -> Self {
        let mut error = Self::new(
            CallErrorKind::InvalidArguments,
            format!("Invalid arguments for `{tool}`:{faults}"),
        );
        error.0.faults = faults.listed;
        error
    }

    pub(super) fn needs_approval(pending: PendingCall) -> Self {
        let message = format!("`{}` was not run: it needs approval first.", pending.tool());
        let mut error = Self::new(CallErrorKind::NeedsApproval, message);
        error.0.pending = Some(pending);
        error
    }

    /// Logs what the model is not to read.
    pub(super) fn of_tool(kind: CallErrorKind, error: &ToolError) -> Self {
        if let Some(detail) = error.detail() {
            tracing::error!(detail, "{error}");
        }
        Self::new(kind, cut(&error.to_string(), MAX_MESSAGE_CHARS))
    }

    pub(super) fn panicked(tool: &str, Panic(text): &Panic) -> Self {
        tracing::error!(panic = %text, "a handler panicked");
        Self::new(
            CallErrorKind::Panicked,
            format!("`{tool}` {FAILED_INTERNALLY}"),
        )
    }

    /// The step at which the call failed.
    pub fn kind(&self) -> CallErrorKind {
        self.0.kind
    }

    /// What is wrong with the arguments, up to 20 faults.
    pub fn faults(&self) -> &[Fault] {
        &self.0.faults
    }

    /// The call that waits for approval, to store or to give to [`Session::resume`](super::Session::resume).
    pub fn pending(&self) -> Option<&PendingCall> {
        self.0.pending.as_ref()
    }
}

impl fmt::Display for CallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for CallError {}
