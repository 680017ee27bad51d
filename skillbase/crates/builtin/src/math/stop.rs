//! Why a calculation gave no result.

use std::fmt;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Stop {
    /// The text is not an expression, at least in this reading of it.
    Malformed(String),
    /// The text is an expression, but has no result that can be given.
    Refused(String),
    /// The precision was too low to tell. A higher one may do.
    Undecided,
}

impl Stop {
    pub(super) fn because(reason: impl fmt::Display) -> Self {
        Self::Refused(format!("That cannot be worked out: {reason}."))
    }

    pub(super) fn too_large() -> Self {
        Self::Refused("The result is too large to work out.".into())
    }

    pub(super) fn too_small() -> Self {
        Self::Refused("The result is too close to zero to work out.".into())
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Malformed(message) | Self::Refused(message) => message,
            Self::Undecided => {
                "That cannot be worked out with certainty, since it turns on digits that are too far down. Simplify it."
            }
        })
    }
}
