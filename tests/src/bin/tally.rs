//! An agent that counts within each conversation, for the tests of replicas.

use std::process::ExitCode;
use std::time::Duration;

use skillbase::Caller;
use skillbase::mcp::Mcp;
use skillbase::prelude::*;

/// Adds one, after a pause, and gives the count.
#[skill(name = "tally", undocumented_params)]
async fn count(
    #[param(default)] pause_ms: u64,
    #[inject] call: &CallContext,
) -> Result<u32, ToolError> {
    let before: u32 = call.skill_data()?;
    tokio::time::sleep(Duration::from_millis(pause_ms)).await;
    call.update_skill_data(|count: &mut u32| *count = before + 1)?;
    Ok(before + 1)
}

#[tokio::main]
async fn main() -> ExitCode {
    let mcp = Mcp::new().identify(|request| async move {
        Ok(Caller::new(
            request
                .headers()
                .get("x-user")
                .and_then(|user| user.to_str().ok())
                .unwrap_or_default(),
        ))
    });
    Agent::builder("tally")
        .mcp(mcp)
        .add_skill("tally")
        .run()
        .await
}
