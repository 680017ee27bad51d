use skillbase::prelude::*;

#[tool_trait]
pub trait Stock {
    /// Counts.
    #[tool]
    fn count(&self) -> u32 {
        0
    }
}

struct Desk;

impl Stock for Desk {}

/// Minds a desk.
#[skill(name = "desk", traits = ["Stock"])] //~
impl Desk {}

fn main() {}
