//! A request that SignalWire sends again.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{AgentBuilder, MemoryStore, SessionStore, Tool};
use skillbase_stores::RedisStore;
use support::*;
use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use crate::platform::{Platform, mount, voice};

/// A destructive tool that runs until it is let go.
#[derive(Clone)]
struct Payments {
    runs: Arc<AtomicU32>,
    gate: Arc<Semaphore>,
}

impl Payments {
    fn new() -> Self {
        Self {
            runs: Arc::default(),
            gate: Arc::new(Semaphore::new(0)),
        }
    }

    fn builder(&self) -> AgentBuilder {
        let payments = self.clone();
        let pay = move |_: Value, call: CallContext| {
            let Payments { runs, gate } = payments.clone();
            async move {
                let run = runs.fetch_add(1, Ordering::SeqCst) + 1;
                gate.acquire().await.unwrap().forget();
                call.update_skill_data(|last: &mut u32| *last = run)
                    .unwrap();
                format!("Payment {run}.")
            }
        };
        let schema = json!({ "properties": { "amount": { "type": "integer" } } });
        Agent::builder("test").add_skill(skill_of([
            Tool::raw("pay", "Pays.", schema, pay).destructive()
        ]))
    }

    async fn have_begun(&self, count: u32) {
        while self.runs.load(Ordering::SeqCst) < count {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }

    /// Lets every run end, once the requests that were just sent have had time to arrive.
    async fn finish(&self) {
        tokio::time::sleep(Duration::from_millis(500)).await;
        self.gate.add_permits(100);
    }
}

fn pay(platform: &Platform, amount: u32) -> JoinHandle<Value> {
    let mut platform = platform.clone();
    tokio::spawn(async move { platform.call("pay", json!({ "amount": amount })).await })
}

async fn a_repeat_joins_the_first_run(store: impl SessionStore + Clone, call_id: &'static str) {
    let payments = Payments::new();
    let replica = async || {
        Platform::dial(
            &mount(payments.builder().session_store(store.clone()), voice()).await,
            call_id,
        )
        .await
    };
    let (one, other) = (replica().await, replica().await);
    let first = pay(&one, 5);
    payments.have_begun(1).await;
    let repeats = [pay(&one, 5), pay(&other, 5)];
    payments.finish().await;
    let reply = first.await.unwrap();
    for repeat in repeats {
        assert_eq!(repeat.await.unwrap(), reply);
    }
    assert_eq!(reply["response"], "Payment 1.");
    assert_eq!(pay(&other, 5).await.unwrap()["response"], "Payment 2.");
}

#[tokio::test]
async fn a_repeat_joins_the_first_run_on_any_replica() {
    a_repeat_joins_the_first_run(MemoryStore::new(), "c1").await;
}

#[tokio::test]
#[ignore = "needs a Redis at SKILLBASE_TEST_REDIS_URL"]
async fn a_repeat_joins_the_first_run_through_redis() {
    let store = RedisStore::new(std::env::var("SKILLBASE_TEST_REDIS_URL").unwrap()).unwrap();
    a_repeat_joins_the_first_run(store, "through-redis").await;
}

#[tokio::test]
async fn other_arguments_and_other_phone_calls_are_no_repeats() {
    let payments = Payments::new();
    let url = mount(payments.builder(), voice()).await;
    let (one, other) = (
        Platform::dial(&url, "c1").await,
        Platform::dial(&url, "c2").await,
    );
    let _calls = [pay(&one, 5), pay(&one, 6), pay(&other, 5)];
    tokio::time::timeout(Duration::from_secs(30), payments.have_begun(3))
        .await
        .unwrap();
}

#[tokio::test]
async fn a_reply_that_reached_nobody_goes_to_the_repeat_with_its_skill_data() {
    let payments = Payments::new();
    let platform = Platform::dial(&mount(payments.builder(), voice()).await, "c1").await;
    let dropped = pay(&platform, 5);
    payments.have_begun(1).await;
    dropped.abort();
    payments.finish().await;
    tokio::time::sleep(Duration::from_millis(100)).await;
    assert_has(
        pay(&platform, 5).await.unwrap(),
        &["Payment 1.", "set_global_data"],
    );
    assert_has(pay(&platform, 5).await.unwrap(), &["Payment 2."]);
}

#[tokio::test]
async fn a_tool_that_outlives_its_time_limit_is_not_started_again() {
    let payments = Payments::new();
    let url = mount(
        payments.builder().timeout(Duration::from_millis(300)),
        voice(),
    )
    .await;
    let platform = Platform::dial(&url, "c1").await;
    assert_has(pay(&platform, 5).await.unwrap(), &["timed out"]);
    assert_has(pay(&platform, 5).await.unwrap(), &["still running"]);
    assert_eq!(payments.runs.load(Ordering::SeqCst), 1);
}
