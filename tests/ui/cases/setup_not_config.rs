use skillbase::prelude::*;

struct Drawer;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[setup]
    fn new(_drawer: Drawer) -> Self { //~
        Self
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
