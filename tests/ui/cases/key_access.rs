use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(access = "root")] //~
    fn open(&self) {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
