//! An agent with tasks, for other people's clients, MCP's conformance suite, and replicas that are killed.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use skillbase::mcp::Mcp;
use skillbase::prelude::*;
use skillbase::{Caller, Progress};
use tokio::time::sleep;

/// The outside effect of a tool, which is a line in the file `S_JOURNAL`.
fn note(line: &str) -> Result<(), ToolError> {
    if let Ok(path) = std::env::var("S_JOURNAL") {
        std::fs::File::options()
            .append(true)
            .open(path)?
            .write_all(format!("{line}\n").as_bytes())?;
    }
    Ok(())
}

/// Takes slow steps. Each checkpoint lists the runs that have saved one, and so does the result.
async fn work(name: &str, steps: usize, call: &CallContext) -> Result<Vec<String>, ToolError> {
    let run = skillbase::hosting::random_id()?;
    let mut saved: Vec<String> = call.last_checkpoint()?.unwrap_or_default();
    note(&format!("began {name} {run} {}", saved.join(",")))?;
    while saved.len() < steps {
        sleep(Duration::from_millis(400)).await;
        saved.push(run.clone());
        call.checkpoint(&saved).await?;
        note(&format!("saved {name} {run} {}", saved.len()))?;
        call.report(Progress::new(saved.len()).of(steps));
    }
    Ok(saved)
}

struct Works;

/// Does slow work.
#[skill(name = "works", undocumented_params)]
impl Works {
    /// Counts, and can go on from where it was.
    #[tool(task, idempotent)]
    async fn count(
        name: &str,
        steps: usize,
        #[inject] call: &CallContext,
    ) -> Result<Vec<String>, ToolError> {
        work(name, steps, call).await
    }

    /// Pays in parts.
    #[tool(task, destructive)]
    async fn pay(
        name: &str,
        steps: usize,
        #[inject] call: &CallContext,
    ) -> Result<Vec<String>, ToolError> {
        work(name, steps, call).await
    }

    /// Greets.
    #[tool]
    async fn greet(name: &str) -> String {
        format!("Hello, {name}!")
    }

    /// Waits.
    #[tool(task)]
    async fn slow_compute(seconds: f64, label: Option<String>) -> Result<String, ToolError> {
        sleep(Duration::try_from_secs_f64(seconds)?).await;
        Ok(format!("Computed {}.", label.unwrap_or_default()))
    }

    /// Fails.
    #[tool(task)]
    async fn failing_job() -> Result<(), &'static str> {
        sleep(Duration::from_secs(1)).await;
        Err("The job failed.")
    }

    /// Panics.
    #[tool(task)]
    async fn protocol_error_job() {
        panic!("on purpose");
    }

    /// Asks halfway.
    #[tool(task)]
    async fn confirm_delete(
        filename: Option<String>,
        #[inject] call: &CallContext,
    ) -> Result<&'static str, ToolError> {
        note("looked")?;
        let is_sure = call
            .ask::<bool>(
                "confirm",
                format!("Delete {}?", filename.unwrap_or_default()),
            )
            .await?;
        Ok(if is_sure == Some(true) {
            "Deleted."
        } else {
            "Kept."
        })
    }

    /// Asks two things at once.
    #[tool(task)]
    async fn multi_input(#[inject] call: &CallContext) -> Result<String, ToolError> {
        let form = json!({ "type": "object", "properties": { "name": { "type": "string" }, "confirm": { "type": "boolean" } } });
        let answers = tokio::try_join!(
            call.ask_with_schema("first", "Who?", &form),
            call.ask_with_schema("second", "Sure?", &form)
        )?;
        Ok(format!("{answers:?}"))
    }

    /// Asks before it begins.
    #[tool(task)]
    async fn test_tool_with_task(#[ask("What is your name?")] user_name: User) -> String {
        format!("Hello, {}!", user_name.name)
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct User {
    name: String,
}

#[tokio::main]
async fn main() -> ExitCode {
    let mut builder = Agent::builder("works").task_recovery(Duration::from_secs(3));
    if let Ok(users) = std::env::var("S_USERS") {
        builder = builder.mcp(users.split(',').fold(Mcp::new(), |mcp, user| {
            mcp.bearer_token(format!("token-of-{user}"), Caller::new(user))
        }));
    }
    builder.add_skill(Works).run().await
}
