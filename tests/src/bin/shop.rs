//! A server to install and to bundle. It has one argument of its own, a motto.

use std::path::PathBuf;

use skillbase::prelude::*;

#[derive(Config)]
struct Shop {
    /// The key of the shop's API.
    #[config(env = "SHOP_KEY")]
    key: Secret,
    /// The town that it is in.
    town: String,
    /// Where its files are.
    data_dir: Option<PathBuf>,
    /// How many rows a list has.
    #[config(env = "SHOP_ROWS", default = 10, max = 100)]
    rows: u32,
}

struct Motto(String);

/// Runs a shop.
#[skill(name = "shop")]
impl Shop {
    /// Gives what it was started with.
    #[tool(read_only)]
    fn settings(&self, #[inject] motto: &Motto) -> serde_json::Value {
        println!("This must not reach a client.");
        json!({ "key": self.key.expose().len(), "town": self.town, "data_dir": self.data_dir, "rows": self.rows, "motto": motto.0 })
    }
}

#[tokio::main]
async fn main() -> std::process::ExitCode {
    let mut arguments = std::env::args().skip(1).peekable();
    let motto = arguments
        .next_if(|first| first.starts_with("motto="))
        .unwrap_or_default();
    Agent::builder("corner shop")
        .version("1.2.0")
        .provide(Motto(motto))
        .add_skill("shop")
        .run_with(arguments)
        .await
}
