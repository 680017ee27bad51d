use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[tool]
    fn open() {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
