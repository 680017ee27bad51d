use skillbase::prelude::*;

struct Mill;

/// Grinds.
#[skill(name = "mill")]
impl Mill {
    /// Grinds a sack.
    #[tool(task)] //~
    async fn grind() {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Mill);
}
