use skillbase::prelude::*;

/// Counts.
#[skill(name = "stock")]
pub trait Stock { //~
    /// Counts.
    #[tool]
    fn count(&self) -> u32;
}

fn main() {}
