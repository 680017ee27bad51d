//! Where a schema came from.

/// Where a schema came from, which decides how much of it may be rewritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// Derived from the Rust types that arguments decode to.
    Input,
    /// Derived from the Rust type that a tool returns.
    Output,
    /// The schema was written by hand, and is enforced in full.
    Raw,
    /// The schema was written by hand. Keywords that we cannot enforce are someone else's to check.
    RawCheckedElsewhere,
}

impl Origin {
    pub(crate) fn is_raw(self) -> bool {
        matches!(self, Self::Raw | Self::RawCheckedElsewhere)
    }
}
