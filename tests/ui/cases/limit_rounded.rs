use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn open(#[param(max = 99999999999999999999)] drawer: u128) { //~
        _ = drawer;
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
