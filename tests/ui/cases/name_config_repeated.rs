use skillbase::prelude::*;

#[derive(Config)]
struct Desk {
    size: u8,
    #[config(name = "size")] //~
    width: u8,
}

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill("desk");
}
