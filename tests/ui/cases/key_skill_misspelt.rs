use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(nmae = "desk")] //~
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
