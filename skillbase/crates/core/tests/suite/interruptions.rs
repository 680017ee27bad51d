//! Calls that are interrupted, or that end, while work which they began is still running.

use std::future::pending;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use skillbase::prelude::*;
use skillbase::{
    AgentBuilder, CallErrorKind, CallInfo, CallOptions, Caller, Cancellation, MemoryStore, Next,
};
use support::*;
use tokio::time::{sleep, timeout};

const SECOND: Duration = Duration::from_secs(1);

struct Till {
    events: Events,
    is_warm: AtomicBool,
}

/// Moves money.
#[skill(name = "till", undocumented_params)]
impl Till {
    /// Books an entry.
    #[tool(destructive)]
    async fn book(&self, entry: &str) {
        sleep(2 * SECOND).await;
        self.events.add(entry);
    }

    /// Books both sides.
    #[tool(destructive, timeout = "1s")]
    async fn transfer(#[inject] call: &CallContext) -> Result<(), ToolError> {
        for entry in ["debit", "credit"] {
            call.call_tool("book", json!({ "entry": entry })).await?;
        }
        Ok(())
    }

    /// Books a sale.
    #[tool(timeout = "1s")]
    async fn sell(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(call.call_tool("book", json!({ "entry": "sale" })).await?)
    }

    /// Never ends.
    #[tool]
    async fn hang() {
        pending().await
    }

    /// Never ends, and is never dropped.
    #[tool(destructive, timeout = "1s")]
    async fn jam(#[inject] call: &CallContext) -> Result<(), ToolError> {
        call.update_skill_data(|count: &mut u32| *count += 1)?;
        pending().await
    }

    /// Counts.
    #[tool]
    fn count(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        call.update_skill_data(|count: &mut u32| {
            *count += 1;
            *count
        })
    }

    /// Starts a call in the background.
    #[tool]
    async fn start(#[inject] call: &CallContext) {
        let call = call.clone();
        tokio::spawn(async move { call.call_tool("hang", json!({})).await });
        sleep(SECOND).await;
    }

    /// Always has more to do.
    #[tool]
    async fn churn() {
        for _ in 0..5_000_000 {
            tokio::task::coop::consume_budget().await;
        }
    }

    /// Is slow the first time.
    #[tool(destructive)]
    async fn warm_up(&self) -> &'static str {
        if self.is_warm.swap(true, Ordering::SeqCst) {
            return "second";
        }
        sleep(5 * SECOND).await;
        "first"
    }
}

fn till(events: &Events) -> AgentBuilder {
    Agent::builder("test").add_skill(Till {
        events: events.clone(),
        is_warm: AtomicBool::new(false),
    })
}

#[tokio::test(start_paused = true)]
async fn a_call_made_in_the_background_ends_with_the_call_that_made_it() {
    let builder = till(&Events::default()).max_in_flight(1);
    let agent = builder.build().await.unwrap();
    agent.call("start", "").await.unwrap();
    sleep(SECOND).await;
    agent.call("count", "").await.unwrap();
}

#[tokio::test]
async fn a_tool_that_uses_up_its_task_s_budget_is_still_cancelled() {
    let agent = till(&Events::default()).build().await.unwrap();
    let (session, cancellation) = (agent.session(Caller::default()), Cancellation::new());
    let options = CallOptions::new().cancellation(cancellation.clone());
    tokio::spawn(async move { cancellation.cancel() });
    let outcome = session.call_with("churn", "", options).await;
    assert_eq!(error_kind(outcome), CallErrorKind::Cancelled);
}

#[tokio::test(start_paused = true)]
async fn a_destructive_tool_s_own_calls_are_left_to_finish_too() {
    let events = Events::default();
    let agent = till(&events).build().await.unwrap();
    let error = agent.call("transfer", "").await.unwrap_err();
    assert_has(error, &["left to finish"]);
    sleep(10 * SECOND).await;
    assert_eq!(events.take(), ["debit", "credit"]);
}

#[tokio::test(start_paused = true)]
async fn a_timeout_warns_of_a_destructive_call_inside() {
    let agent = till(&Events::default()).build().await.unwrap();
    let error = agent.call("sell", "").await.unwrap_err();
    assert_has(error, &["`sell` timed out", "check its effect"]);
}

#[tokio::test(start_paused = true)]
async fn a_tool_that_never_finishes_gives_its_session_back() {
    let builder = till(&Events::default()).session_store(MemoryStore::new());
    let agent = builder.build().await.unwrap();
    let session = agent.stored_session(Caller::new("a"));
    session.call("jam", "").await.unwrap_err();
    sleep(10 * SECOND).await;
    assert_eq!(session.call("count", "").await.unwrap().text(), "2");
}

#[tokio::test(start_paused = true)]
async fn after_call_hears_of_the_retry_that_answered() {
    let events = Events::default();
    let heard = events.clone();
    let retry = |_: CallInfo, next: Next| async move {
        match timeout(SECOND, next.run()).await {
            Ok(outcome) => outcome,
            Err(_) => next.run().await,
        }
    };
    let builder = till(&events)
        .around_call(retry)
        .after_call(move |_, outcome| heard.add(outcome.as_ref().unwrap().text()));
    let agent = builder.build().await.unwrap();
    assert_eq!(agent.call("warm_up", "").await.unwrap().text(), "second");
    sleep(10 * SECOND).await;
    assert_eq!(events.take(), ["second"]);
}

struct Ledger(Events);

/// Notes, when its handler is dropped, whether the call was cancelled by then.
struct Rollback(CallContext, Events);

impl Drop for Rollback {
    fn drop(&mut self) {
        self.1.add(self.0.cancellation().is_cancelled());
        tracing::info!("rolled back");
    }
}

/// Keeps books.
#[skill(name = "ledger")]
impl Ledger {
    /// Never ends.
    #[tool]
    async fn post(&self, #[inject] call: &CallContext) {
        let _rollback = Rollback(call.clone(), self.0.clone());
        pending().await
    }

    /// Calls the other.
    #[tool]
    async fn close(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(call.call_tool("post", json!({})).await?)
    }
}

#[tokio::test(start_paused = true)]
async fn a_dropped_call_is_cancelled_before_its_handler_is_dropped_and_is_logged_in_its_span() {
    let events = Events::default();
    let agent = agent_with(Ledger(events.clone())).await;
    for tool in ["post", "close"] {
        let (logs, _guard) = Events::of_logs();
        timeout(SECOND, agent.call(tool, "{}")).await.unwrap_err();
        assert_eq!(events.take(), ["true"]);
        let logs = logs.take();
        assert_has(&logs[0], &["\"post\"", "rolled back"]);
        assert_has(&logs[1], &["\"post\"", "Cancelled", "answered"]);
        assert_has(logs.last().unwrap(), &[tool, "Cancelled", "answered"]);
    }
}
