use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// The rules.
    #[resource(mime = "markdown")] //~
    const RULES: &str = "";
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
