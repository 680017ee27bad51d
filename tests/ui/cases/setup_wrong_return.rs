use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[setup]
    fn new() -> Option<Self> { //~
        None
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
