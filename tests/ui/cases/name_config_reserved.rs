use skillbase::prelude::*;

#[derive(Config)]
struct Desk {
    tool_name: String, //~
}

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {}

fn main() {
    let _ = Agent::builder("agent").add_skill("desk");
}
