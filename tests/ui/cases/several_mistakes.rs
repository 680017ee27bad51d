use skillbase::prelude::*;

struct Drawer;

struct Desk;

/// Minds a desk.
#[skill(name = "desk", version = "1")] //~
impl Desk {
    /// Opens a drawer.
    #[tool(access = "root")] //~
    fn open(&mut self) {} //~

    /// Takes a drawer out.
    #[tool]
    fn take() -> Drawer { //~
        Drawer
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
