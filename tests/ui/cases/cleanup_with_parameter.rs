use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[cleanup]
    fn close(&self, _force: bool) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
