use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", metadata(size = 3))] //~
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
