//! A report of how far a call has come.

/// How far a call has come.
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
