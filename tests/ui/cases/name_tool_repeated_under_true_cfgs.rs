use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[cfg(all())]
    #[tool]
    fn open() {}

    /// Opens it again.
    #[tool(name = "open")] //~
    fn reopen() {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
