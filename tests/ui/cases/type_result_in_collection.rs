use std::collections::HashMap;

use skillbase::prelude::*;

type Outcome = Result<u8, String>;

struct Desk;

/// Minds a desk.
#[skill(name = "desk")]
impl Desk {
    /// Opens each drawer.
    #[tool]
    fn list() -> Vec<Outcome> { //~
        Vec::new()
    }

    /// Opens each drawer, by its name.
    #[tool]
    fn map() -> Result<HashMap<String, Option<Outcome>>, ToolError> { //~
        Ok(HashMap::new())
    }

    /// Opens one drawer, and names it.
    #[tool]
    fn pairs() -> [(u8, Outcome); 1] { //~
        [(1, Ok(1))]
    }

    /// The state of each drawer.
    #[resource]
    fn drawers(&self) -> &[Outcome] { //~
        &[]
    }
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Desk);
}
