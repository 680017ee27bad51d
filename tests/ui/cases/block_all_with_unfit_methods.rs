use skillbase::prelude::*;

/// Minds a desk.
#[skill(name = "desk")]
struct Desk;

#[tool(all)]
impl Desk {
    /// Tidies it.
    pub fn tidy(&mut self) {} //~

    pub fn undescribed(&self) {} //~

    #[tool(skip, read_only)] //~
    pub fn skipped(&self) {}

    /// Opens a drawer.
    pub fn open(&self, _drawer: u8) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
