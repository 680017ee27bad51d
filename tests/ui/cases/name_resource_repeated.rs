use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// The rules.
    #[resource]
    const RULES: &str = "";

    /// The rules again.
    #[resource]
    fn rules() -> u8 { //~
        0
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
