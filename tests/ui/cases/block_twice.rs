use skillbase::prelude::*;

/// Minds a desk.
#[skill(name = "desk")]
struct Desk;

#[tool(all)]
impl Desk {
    /// Opens a drawer.
    pub fn open(&self) {}
}

#[tool(all)] //~
impl Desk {
    /// Opens a drawer.
    pub fn shut(&self) {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
