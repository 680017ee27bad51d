//! What a task that waits for an answer costs, and what a poll costs among many of them.

use std::alloc::System;
use std::time::{Duration, Instant};

use skillbase::hosting::{Task, TaskState};
use skillbase::prelude::*;
use skillbase::{AgentBuilder, CallOptions, Caller, SqliteStore};
use skillbase_benches::measure::median;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const MANY: usize = 10_000;
const POLLS: usize = 10_000;

/// Publishes a draft.
#[skill(name = "press")]
#[tool(task, idempotent)]
async fn publish(#[inject] call: &CallContext) -> Result<bool, ToolError> {
    Ok(call.ask("sure", "Publish it?").await? == Some(true))
}

/// Starts tasks for 100 callers, and gives them once each waits.
async fn waiting(builder: AgentBuilder, count: usize) -> Vec<Task> {
    let agent = builder.add_skill("press").build().await.unwrap();
    let mut tasks = Vec::with_capacity(count);
    for number in 0..count {
        let session = agent.session(Caller::new(format!("u-{}", number % 100)));
        let started = session
            .call_with(
                "publish",
                "{}",
                CallOptions::new().task_wait(Duration::ZERO),
            )
            .await
            .unwrap();
        let task = Task::new(&session, started.task().unwrap());
        assert!(
            task.wait(&CallOptions::new())
                .await
                .unwrap_err()
                .pending()
                .is_some()
        );
        tasks.push(task);
    }
    tasks
}

/// The seconds that one poll takes. Each asks about another task than the last.
async fn polling(tasks: &[Task]) -> f64 {
    let started = Instant::now();
    for task in tasks.iter().cycle().take(POLLS) {
        assert!(matches!(
            task.status().await.unwrap().state,
            TaskState::Asking(_)
        ));
    }
    started.elapsed().as_secs_f64() / POLLS as f64
}

#[tokio::main]
async fn main() {
    let folder = tempfile::tempdir().unwrap();
    for store in ["memory", "SQLite"] {
        let builder = |name: &str| match store {
            "memory" => Agent::builder(name),
            _ => Agent::builder(name)
                .session_store(SqliteStore::open(folder.path().join(name)).unwrap()),
        };
        let few = waiting(builder("few"), 10).await;
        let region = Region::new(ALLOCATOR);
        let many = waiting(builder("many"), MANY).await;
        let bytes = (region.change().bytes_allocated - region.change().bytes_deallocated) / MANY;
        let mut rounds = Vec::new();
        for _ in 0..9 {
            rounds.push((polling(&many).await, polling(&few).await));
        }
        let (ratio, micros) = (
            median(rounds.iter().map(|(many, few)| many / few).collect()),
            rounds[8].0 * 1e6,
        );
        println!(
            "{store}: {bytes} bytes for each of {MANY} waiting tasks; a poll takes {micros:.0} µs, {ratio:.2}x one among 10"
        );
    }
}
