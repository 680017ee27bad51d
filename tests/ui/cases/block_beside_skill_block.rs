use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {}

#[tool(all)]
impl Desk { //~
    /// Opens a drawer.
    pub fn open(&self) {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
