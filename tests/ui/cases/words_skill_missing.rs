use skillbase::prelude::*;

struct Desk;

#[skill(name = "desk")]
impl Desk {} //~

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
