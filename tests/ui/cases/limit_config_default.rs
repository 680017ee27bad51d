use skillbase::prelude::*;

#[derive(Config)]
struct Desk {
    #[config(default = 11, max = 10)] //~
    size: u8,
}

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill("desk");
}
