use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[tool] //~
    const SIZE: u8 = 1;
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
