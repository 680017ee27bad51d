use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[register]
    fn register(&self, _: &mut String) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
