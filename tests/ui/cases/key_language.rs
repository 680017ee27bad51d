use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", phrases(english = ["open up"]))] //~
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
