use skillbase::prelude::*;

struct Mill;

/// Grinds.
#[skill(name = "mill")]
impl Mill {
    /// Asks for a recipe.
    #[prompt(task)] //~
    async fn recipe() -> String {
        String::new()
    }

    /// The stock.
    #[resource(task)] //~
    async fn stock() -> String {
        String::new()
    }

    /// Weighs a sack.
    #[tool(task, inline)] //~
    fn weigh() {}

    /// Lets the miller in.
    #[tool(task, grants = "admin")] //~
    async fn unlock() {}
}

fn main() {
    let _ = Agent::builder("agent").add_skill(Mill);
}
