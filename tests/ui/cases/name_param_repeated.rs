use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn open(top_drawer: u8, #[param(name = "top-drawer")] other: u8) -> u8 { //~
        top_drawer + other
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
