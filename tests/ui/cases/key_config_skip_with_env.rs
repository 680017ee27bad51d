use skillbase::prelude::*;

#[derive(Config)]
struct Desk {
    #[config(skip, env = "SIZE")] //~
    size: u8,
}

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill("desk");
}
