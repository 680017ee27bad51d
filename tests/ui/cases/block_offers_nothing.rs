use skillbase::prelude::*;

/// Minds a desk.
#[skill(name = "desk")]
struct Desk;

#[tool]
impl Desk {
    /// Opens a drawer.
    pub fn open(&self) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
