use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[register]
    fn register(&self, _: &Registrar) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
