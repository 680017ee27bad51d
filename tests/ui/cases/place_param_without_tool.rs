use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    fn open(#[param(min = 1)] _drawer: u8) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
