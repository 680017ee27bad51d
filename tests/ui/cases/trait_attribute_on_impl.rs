use skillbase::prelude::*;

#[tool_trait]
trait Stock {
    /// Counts.
    #[tool]
    fn count(&self) -> u32 {
        0
    }
}

struct Desk;

#[tool_trait] //~
impl Stock for Desk {}

/// Minds a desk.
#[skill(name = "desk", traits = [Stock])]
impl Desk {}

fn main() {}
