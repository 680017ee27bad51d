use skillbase::prelude::*;

trait Desk {}

/// Minds a desk.
#[skill(name = "desk")]
#[tool(all)]
impl dyn Desk { //~
    /// Opens a drawer.
    pub fn open(&self) {}
}

fn main() {}
