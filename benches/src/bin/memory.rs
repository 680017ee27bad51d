//! Allocations, the memory of idle sessions, and a soak of a million mixed calls. Counting slows the allocator, so nothing is timed here.

use std::alloc::System;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use skillbase::prelude::*;
use skillbase::{CallError, CallErrorKind, CallOptions, Caller, Cancellation, Definition, Page};
use skillbase_benches::contestants::{Bench, by_hand};
use skillbase_benches::measure::now;
use skillbase_benches::workload;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, Stats, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const TASKS: u32 = 500;
const CALLS_A_WAVE: u32 = 100_000;

fn counted<T>(work: impl FnOnce() -> T) -> Stats {
    let region = Region::new(ALLOCATOR);
    std::hint::black_box(work());
    region.change()
}

struct Faults;

/// Fails.
#[skill(name = "faults")]
impl Faults {
    /// Panics.
    #[tool]
    fn explode() {
        // As a panic, without the hook's printing.
        std::panic::resume_unwind(Box::new("on purpose"))
    }

    /// Never ends.
    #[tool(timeout = "2ms")]
    async fn stall() {
        std::future::pending::<()>().await;
    }

    /// Needs approval.
    #[tool(approval)]
    fn guarded() {}

    /// Counts in its session, and calls another tool.
    #[tool(destructive)]
    async fn relay(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        call.update_skill_data(|calls: &mut u32| *calls += 1)?;
        call.resource_changed("soak://relayed");
        Ok(call.call_tool("add", json!({ "a": 1, "b": 2 })).await?)
    }

    /// Changes whenever a call is relayed.
    #[resource(uri = "soak://relayed")]
    fn relayed() -> &'static str {
        "relayed"
    }

    /// Gives more than one page.
    #[tool(max_result_bytes = 1000)]
    fn ramble() -> String {
        "word ".repeat(500)
    }
}

async fn mixed_call(agent: &Agent, number: u32) {
    let (session, signal) = (agent.session(Caller::default()), Cancellation::new());
    let (tool, arguments, expected) = match number % 6 {
        0 => ("add", r#"{"a":1,"b":2}"#, None),
        1 => ("add", r#"{"a":"1","b":2.0}"#, None),
        2 => (
            "add",
            r#"{"a":"one"}"#,
            Some(CallErrorKind::InvalidArguments),
        ),
        3 => ("explode", "{}", Some(CallErrorKind::Panicked)),
        4 => ("stall", "{}", Some(CallErrorKind::TimedOut)),
        _ => ("stall", "{}", Some(CallErrorKind::Cancelled)),
    };
    let call = session.call_with(
        tool,
        arguments,
        CallOptions::new().cancellation(signal.clone()),
    );
    let cancel = async { (expected == Some(CallErrorKind::Cancelled)).then(|| signal.cancel()) };
    let (outcome, _) = tokio::join!(biased; call, cancel);
    // A stall can outlast its 2 ms before its cancellation is even given, if the thread is put aside.
    let kind = outcome.err().map(|error| error.kind());
    assert!(
        kind == expected
            || (expected, kind)
                == (
                    Some(CallErrorKind::Cancelled),
                    Some(CallErrorKind::TimedOut)
                ),
        "{kind:?}"
    );
}

/// A question, a stored session, a nested call, a subscription, a search and a page. `after_call` hears 6 calls of it,
/// since a call and its approval are one.
async fn long_exchange(agent: &Agent, approving: &Agent, task: u32) -> Result<(), CallError> {
    let asker = approving.session(Caller::new(task.to_string()));
    let asked = asker.call("guarded", "{}").await.err();
    asker
        .resume(
            asked
                .as_ref()
                .and_then(CallError::pending)
                .expect("it waits"),
        )
        .await?;
    asker.call("add", r#"{"a":1,"b":2}"#).await?;
    let session = agent.stored_session(Caller::new(task.to_string()));
    let _subscription = session.subscribe(["soak://relayed"]).await?;
    session.call("relay", "{}").await?;
    assert_eq!(
        session.catalog().await?.search("more than one page", 1)[0].name(),
        "ramble"
    );
    // The stores hold pages for an hour, up to a limit for each caller. One caller soon reaches it.
    let reader = agent.session(Caller::new("reader"));
    let first = reader.call("ramble", "{}").await?;
    let next = json!({ "handle": first.page().and_then(Page::handle), "page": 2 });
    reader.call("read_result_page", next.to_string()).await?;
    session.end().await
}

fn held_bytes() -> usize {
    let all = ALLOCATOR.stats();
    all.bytes_allocated - all.bytes_deallocated
}

async fn idle_sessions(agent: &Agent) -> Result<(), CallError> {
    const SESSIONS: usize = 5000;
    let (caller, before) = (|n: usize| Caller::new(format!("user-{n}")), held_bytes());
    let handles = Vec::from_iter((0..SESSIONS).map(|n| agent.session(caller(n))));
    let with_handles = held_bytes();
    for n in 0..SESSIONS {
        agent
            .start_session(caller(n))
            .await?
            .call("add", r#"{"a":1,"b":2}"#)
            .await?;
    }
    let (handle, stored) = (
        (with_handles - before) / handles.len(),
        (held_bytes() - with_handles) / SESSIONS,
    );
    println!("an idle session: {handle} bytes as a handle, {stored} in the agent's store");
    Ok(())
}

async fn soak() -> Result<(), Box<dyn std::error::Error>> {
    let answers = Arc::new(AtomicU32::new(0));
    let build = || {
        let counter = answers.clone();
        let builder = Agent::builder("soak").add_skill(Bench).add_skill(Faults);
        builder
            .after_call(move |_, _| _ = counter.fetch_add(1, Ordering::Relaxed))
            .build()
    };
    let agent = build().await?;
    let mut held = Vec::new();
    for _ in 0..10 {
        // An agent must remember each used approval until its deadline, so those go to one that lasts for this wave alone.
        let approving = build().await?;
        let mut tasks = tokio::task::JoinSet::new();
        for task in 0..TASKS {
            let (agent, approving) = (agent.clone(), approving.clone());
            tasks.spawn(async move {
                for number in 0..CALLS_A_WAVE / TASKS / 10 {
                    for step in 0..4 {
                        mixed_call(&agent, number * 4 + step).await;
                    }
                    long_exchange(&agent, &approving, task)
                        .await
                        .expect("no step of it fails");
                }
            });
        }
        while !tasks.is_empty() {
            agent
                .add_skill(Definition::new("passing", "Comes and goes."))
                .await?;
            tokio::time::sleep(Duration::from_millis(1)).await;
            agent.remove_skill("passing").await?;
            std::iter::from_fn(|| tasks.try_join_next()).try_for_each(|ended| ended)?;
        }
        drop(approving);
        held.push(held_bytes() >> 10);
    }
    assert_eq!(answers.load(Ordering::Relaxed), 10 * CALLS_A_WAVE);
    assert!(held[9] <= held[0] + 256, "memory grows: {held:?} KiB");
    println!(
        "soak: {answers:?} calls, each answered once; {} KiB held after the first tenth, {} KiB at the end",
        held[0], held[9]
    );
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let agent = Agent::builder("bench").add_skill(Bench).build().await?;
    for (tool, text) in workload::all() {
        agent.call(tool, &text).await?;
        let [ours, theirs] = [
            counted(|| now(agent.call(tool, &text)).is_ok()),
            counted(|| now(by_hand(tool, &text)).is_ok()),
        ];
        println!(
            "{tool}: {} allocations, against {} by hand",
            ours.allocations + ours.reallocations,
            theirs.allocations + theirs.reallocations
        );
    }
    for (kind, is_sloppy) in [("valid", false), ("needing repair", true)] {
        // Vectors grow by doubling, so one size could fall on either side of a step; these span a doubling.
        let bytes = |scale: u32| {
            let texts = (150..300)
                .step_by(10)
                .map(|items| workload::order_text(items * scale, is_sloppy));
            texts
                .map(|text| counted(|| now(agent.call("order", &text))).bytes_allocated as f64)
                .sum::<f64>()
        };
        let (small, large) = (bytes(1), bytes(10));
        println!(
            "arguments ten times larger, {kind}: {:.1}x the bytes allocated",
            large / small
        );
    }
    idle_sessions(&agent).await?;
    drop(agent);
    soak().await
}
