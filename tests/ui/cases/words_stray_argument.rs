use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    ///
    /// # Arguments
    ///
    /// * `drawr` - Which one. //~
    #[tool]
    fn open(drawer: u8) -> u8 {
        drawer
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
