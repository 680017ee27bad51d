//! A report of how far a call has come.

use std::fmt;

/// The name of the tool with which a model waits for a task.
pub const CHECK_TOOL: &str = "check_task";
/// The name of the tool with which a model stops a task.
pub const CANCEL_TOOL: &str = "cancel_task";

/// How far a call has come. It displays in words, such as `3 of 10 Copying`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The work done so far, in any unit. It should grow with each report.
    pub done: usize,
    /// The work in all, if that is known.
    pub total: Option<usize>,
    /// What is going on.
    pub message: Option<String>,
}

impl Progress {
    /// A report that `done` units of work are done.
    pub fn new(done: usize) -> Self {
        Self {
            done,
            total: None,
            message: None,
        }
    }

    /// Sets the work in all.
    #[must_use]
    pub fn of(mut self, total: usize) -> Self {
        self.total = Some(total);
        self
    }

    /// Says what is going on.
    #[must_use]
    pub fn message(mut self, message: impl Into<String>) -> Self {
        self.message = Some(message.into());
        self
    }
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.done)?;
        self.total
            .iter()
            .try_for_each(|total| write!(f, " of {total}"))?;
        self.message
            .iter()
            .try_for_each(|message| write!(f, " {message}"))
    }
}
