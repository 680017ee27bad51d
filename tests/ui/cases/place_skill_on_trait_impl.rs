use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Clone for Desk { //~
    #[tool]
    fn clone(&self) -> Self {
        Self
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
