use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", register = Desk)] //~
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
