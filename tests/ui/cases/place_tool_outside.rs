use skillbase::prelude::*;

struct Desk;

impl Desk {
    /// Opens a drawer.
    #[tool] //~
    fn open(&self, #[param(min = 1)] drawer: u8) -> u8 {
        drawer
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill("desk");
}
