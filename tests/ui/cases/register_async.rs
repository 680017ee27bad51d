use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    #[register]
    async fn register(&self, _: &mut Registrar) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
