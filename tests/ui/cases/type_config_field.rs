use skillbase::prelude::*;

struct Drawer;

#[derive(Config)]
struct Desk {
    drawer: Drawer, //~
}

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill("desk");
}
