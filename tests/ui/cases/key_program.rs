use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", programs = ["git status"])] //~
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
