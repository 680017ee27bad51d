use skillbase::prelude::*;

#[derive(schemars::JsonSchema)]
struct Drawer;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn open(drawer: Drawer) { //~
        drop(drawer);
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
