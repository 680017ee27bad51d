use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", groups = [more])]
impl Desk {
    /// Opens a drawer.
    #[tool]
    fn open_drawer() {} //~
}

#[tool_group(more)]
impl Desk {
    /// Opens it again.
    #[tool(name = "open-drawer")]
    fn reopen() {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
