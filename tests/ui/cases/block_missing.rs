use skillbase::prelude::*;

/// Minds a desk.
#[skill(name = "desk")]
struct Desk; //~

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
