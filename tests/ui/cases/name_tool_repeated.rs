use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool]
    fn open_drawer() {}

    /// Opens it again.
    #[tool(name = "open-drawer")] //~
    fn reopen() {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
