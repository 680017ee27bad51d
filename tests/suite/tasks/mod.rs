//! Tasks, through the pipeline, across replicas, in a chat and under rmcp's client.

mod hosts;
mod pipeline;
mod stores;

use std::sync::Arc;
use std::time::Duration;

use skillbase::hosting::Task;
use skillbase::prelude::*;
use skillbase::{Access, AgentBuilder, CallOptions, Caller, Progress, Session};
use support::Events;
use tokio::sync::Semaphore;

/// Its tools wait for permits, which a test gives.
#[derive(Clone)]
struct Mill {
    events: Events,
    permits: Arc<Semaphore>,
}

/// Grinds slowly.
#[skill(name = "mill", undocumented_params)]
impl Mill {
    /// Grinds sacks, and can go on from where it was.
    #[tool(task, idempotent)]
    async fn grind(&self, sacks: usize, #[inject] call: &CallContext) -> Result<String, ToolError> {
        for sack in call.last_checkpoint()?.unwrap_or(0)..sacks {
            call.report(Progress::new(sack).of(sacks));
            self.permits.acquire().await?.forget();
            self.events.add(format!("ground {sack}"));
            call.checkpoint(&(sack + 1)).await?;
        }
        Ok(format!("Ground {sacks}."))
    }

    /// Ships the flour.
    #[tool(task, destructive, approval)]
    async fn ship(&self, #[inject] call: &CallContext) -> Result<Reply, ToolError> {
        self.events.add("shipping");
        call.checkpoint(&1).await?;
        self.permits.acquire().await?.forget();
        Ok(Reply::llm_output("Shipped.")
            .with_data(json!({ "id": 7 }))
            .with_file("note.pdf", "application/pdf", [0, 255]))
    }

    /// Sifts, and then asks.
    #[tool(task)]
    async fn sift(&self, #[inject] call: &CallContext) -> Result<String, ToolError> {
        self.events.add("sifted");
        Ok(format!(
            "{:?} bags",
            call.ask::<u8>("bags", "How many bags?").await?
        ))
    }

    /// Counts the visits.
    #[tool]
    async fn visit(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        call.update_skill_data(|visits: &mut u32| {
            *visits += 1;
            *visits
        })
    }

    /// Does one thing that a task may not, or else reads the visits.
    #[tool(task, read_only, max_result_bytes = 1000)]
    async fn probe(what: &str, #[inject] call: &CallContext) -> Result<String, ToolError> {
        match what {
            "data" => call.update_skill_data(|visits: &mut u32| *visits = 0)?,
            "access" => call.set_access(Access::Admin),
            "large" => call.checkpoint(&"x".repeat(2 << 20)).await?,
            "changed" if call.last_checkpoint::<u8>()?.is_none() => {
                call.checkpoint(&"text").await?
            }
            "long" => return Ok("word ".repeat(1000)),
            _ => {}
        }
        Ok(format!("{} visits", call.skill_data::<u32>()?))
    }
}

impl Mill {
    fn with_permits(permits: usize) -> Self {
        Self {
            events: Events::default(),
            permits: Arc::new(Semaphore::new(permits)),
        }
    }

    fn builder(&self) -> AgentBuilder {
        Agent::builder("mill").add_skill(self.clone())
    }
}

async fn session_of(builder: AgentBuilder) -> Session {
    builder
        .build()
        .await
        .unwrap()
        .stored_session(Caller::new("ann"))
}

fn at_once() -> CallOptions {
    CallOptions::new().task_wait(Duration::ZERO)
}

/// Starts a task, with its approval if it needs one, and gives its handle.
async fn start(session: &Session, tool: &str, arguments: &str) -> String {
    let reply = match session.call_with(tool, arguments, at_once()).await {
        Ok(reply) => reply,
        Err(error) => session
            .answer_with(
                error.pending().unwrap(),
                at_once().answer("approval", json!(true)),
            )
            .await
            .unwrap(),
    };
    reply.task().unwrap().to_owned()
}

async fn outcome(session: &Session, handle: &str) -> Result<Reply, skillbase::CallError> {
    Task::new(session, handle).wait(&CallOptions::new()).await
}
