use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(version = "1.0.0")] //~
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
