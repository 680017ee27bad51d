//! Serves the skill of the `orders` library, which it adds by name. Try `list`, or `call create --customer Cafe`.

use std::process::ExitCode;

// A crate that no code mentions is not linked.
use orders as _;
use skillbase::prelude::*;

#[tokio::main]
async fn main() -> ExitCode {
    Agent::builder("order_desk").add_skill("orders").run().await
}
