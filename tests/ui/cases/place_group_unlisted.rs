#![deny(dead_code)]

use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {}

#[tool_group(more)] //~
impl Desk {
    /// Opens a drawer.
    #[tool]
    #[allow(dead_code)]
    fn open() {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
