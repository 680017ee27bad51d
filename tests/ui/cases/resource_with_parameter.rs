use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// A page.
    #[resource]
    fn page(number: u8) -> String { //~
        number.to_string()
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
