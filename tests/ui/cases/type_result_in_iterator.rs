use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool]
    fn open() -> impl Iterator<Item = Result<u8, String>> { //~
        [Ok(1)].into_iter()
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
