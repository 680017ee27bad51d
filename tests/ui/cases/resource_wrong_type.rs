use skillbase::prelude::*;

struct Drawer;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// A drawer.
    #[resource]
    const DRAWER: Drawer = Drawer; //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
