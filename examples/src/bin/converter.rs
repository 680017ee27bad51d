//! Adds another crate's skills by name, from a file.
//!
//! ```text
//! cargo run -p examples --bin converter -- --config examples/converter.toml call exchange --amount 10 --from EUR --to USD
//! ```

use skillbase::prelude::*;
// A crate that no code mentions is not linked.
use unit_skills as _;

#[tokio::main]
async fn main() -> std::process::ExitCode {
    Agent::builder("converter").run().await
}
