use skillbase::prelude::*;

#[tool_trait]
trait Stock {
    /// Counts.
    #[tool]
    fn count(&mut self) -> u32 { //~
        0
    }
}

struct Desk;

impl Stock for Desk {}

/// Minds a desk.
#[skill(name = "desk", traits = [Stock])]
impl Desk {}

fn main() {}
