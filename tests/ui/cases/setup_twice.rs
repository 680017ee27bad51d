use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[setup]
    fn new() -> Self {
        Self
    }

    #[setup]
    fn other() -> Self { //~
        Self
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
