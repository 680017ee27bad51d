use skillbase::prelude::*;

struct Desk;

/// Minds a desk. //~
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
/// It goes on and on. It goes on and on. It goes on and on. It goes on and on. It goes on and on.
#[skill(name = "desk")]
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
