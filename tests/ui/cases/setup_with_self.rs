use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[setup]
    fn new(&self) -> Self { //~
        Self
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
