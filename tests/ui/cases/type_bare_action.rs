use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool]
    fn open() -> skillbase::Action { //~
        unimplemented!()
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
