use skillbase::prelude::*;

#[tool_trait]
trait Stock {
    /// Counts.
    #[tool]
    fn count(&self) -> u32 {
        0
    }
}

#[tool_trait]
trait Audit {
    /// Counts.
    #[tool]
    fn count(&self) -> u32 {
        0
    }
}

struct Desk;

impl Stock for Desk {}

impl Audit for Desk {}

/// Minds a desk.
#[skill(name = "desk", traits = [Stock, Audit])] //~
impl Desk {}

fn main() {}
