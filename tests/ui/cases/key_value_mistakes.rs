use skillbase::prelude::*;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn open(#[param(value = 1, max = 3)] _drawer: u8) {} //~

    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn shut(#[param(value = true)] _drawer: u8) {} //~

    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn lock(#[param(skip)] _drawer: u8) {} //~

    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn label(&self, #[param(value = self.0)] _drawer: u8) {} //~

    /// Opens a drawer.
    #[tool(undocumented_params)]
    fn name(_drawer: &'static str) {} //~
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
