use skillbase::prelude::*;

#[derive(serde::Deserialize, schemars::JsonSchema)]
enum Drawer {
    Top,
}

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn open(#[param(default)] drawer: Drawer) { //~
        drop(drawer);
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
