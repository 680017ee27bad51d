//! The scenario's agent as a program, for the host on stdio.

use skillbase::prelude::*;
use skillbase_tests::scenario::{Ledger, builder};

#[tokio::main]
async fn main() -> std::process::ExitCode {
    builder("scenario", &Ledger::default()).run().await
}
