use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(requires_approval)] //~
    fn open_0() {}

    /// Opens a drawer.
    #[tool(annotations(read_only_hint = true))] //~
    fn open_2() {}

    /// Opens a drawer.
    #[tool(meta(signalwire = json!({})))] //~
    fn open_3() {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
