use skillbase::prelude::*;

struct Drawer;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn open(_drawers: &[Drawer]) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
