use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn open(drawer: impl std::io::Read) { //~
        drop(drawer);
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
