//! Why a call was stopped, and what its caller is told of that.

use std::time::Duration;

use crate::tool::{CallError, CallErrorKind, Cause};
use crate::util::text::cut;

#[derive(Clone, Copy)]
pub(crate) enum Interruption {
    Cancelled,
    TimedOut(Duration),
    NoAnswer(Duration),
    ShuttingDown,
    NoRuntime,
}

/// How far a call's handler has come.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Stage {
    #[default]
    NotBegun,
    /// The handler is running, and is dropped if the call is interrupted.
    Begun,
    /// The handler is dropped too, but it has called a tool that is left to finish.
    CalledDetached,
    /// The handler is left to finish.
    Detached,
}

impl Interruption {
    pub(crate) fn error(self, name: &str, stage: Stage) -> CallError {
        use CallErrorKind::{Cancelled, TimedOut, Unavailable};

        let (kind, what) = match (self, stage) {
            (Self::NoRuntime, _) => {
                return CallError::new(
                    Unavailable,
                    "This tool must be called inside a Tokio runtime.",
                );
            }
            (Self::Cancelled, Stage::NotBegun) => {
                return CallError::new(Cancelled, "The call was cancelled before it began.");
            }
            (Self::ShuttingDown, Stage::NotBegun) => return CallError::shutting_down(),
            (Self::NoAnswer(limit), Stage::Begun | Stage::CalledDetached | Stage::Detached) => (
                TimedOut,
                format!("stopped halfway: no answer came within {limit:?}"),
            ),
            (Self::NoAnswer(limit), _) => (
                TimedOut,
                format!("was not run: no approval came within {limit:?}"),
            ),
            (Self::TimedOut(limit), Stage::NotBegun) => (
                TimedOut,
                format!("timed out after {limit:?}. It was not run"),
            ),
            (Self::TimedOut(limit), _) => (TimedOut, format!("timed out after {limit:?}")),
            (Self::Cancelled, _) => (Cancelled, "was cancelled".into()),
            (Self::ShuttingDown, _) => (
                Cancelled,
                "did not finish: the agent is shutting down".into(),
            ),
        };
        let caution = match stage {
            Stage::Detached | Stage::CalledDetached if matches!(self, Self::ShuttingDown) => {
                " Its work may be cut off halfway when the process exits, so check its effect before calling it again."
            }
            Stage::Detached => {
                " It was left to finish, so check its effect before calling it again."
            }
            Stage::CalledDetached => {
                " A tool that it called was not stopped, so check its effect before calling it again."
            }
            Stage::NotBegun | Stage::Begun => "",
        };
        let error = CallError::new(kind, format!("`{}` {what}.{caution}", cut(name, 200)));
        match stage {
            Stage::NotBegun => error.caused_by(Cause::NotBegun),
            _ => error,
        }
    }
}
