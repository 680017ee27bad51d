use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(inline, timeout = "5s")] //~
    fn open(&self) {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
