//! One conversation, which must go the same way on every host and store.
//!
//! Where a store is shared, each call goes to the other of two replicas. `.ci/run` starts a Redis,
//! and runs the ignored test against it.

mod clients;
mod json_host;

use std::time::Duration;

use serde_json::json;
use skillbase::mcp::Mcp;
use skillbase::swaig::Swaig;
use skillbase::{Agent, AgentBuilder, Caller, Environment, MemoryStore, RedisStore};
use skillbase_tests::scenario::{Ledger, builder};
use support::*;

use self::clients::*;

/// Asks until the ledger has `entry`.
async fn until_noted(client: &impl Client, entry: &str) {
    let noted = async {
        while !client
            .call("ledger", json!({}))
            .await
            .unwrap()
            .contains(entry)
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    let waited = tokio::time::timeout(Duration::from_secs(30), noted).await;
    waited.unwrap_or_else(|_| panic!("the ledger never had {entry:?}"));
}

async fn converse<C: Client>(client: C) {
    let call = async |tool: &str| client.call(tool, json!({})).await;
    assert_eq!(call("count").await.unwrap(), "1");
    assert_eq!(call("count").await.unwrap(), "2");

    assert_has(call("statement").await.unwrap_err(), &["not available"]);
    call("sign_in").await.unwrap();
    assert_eq!(call("statement").await.unwrap(), "in credit");

    assert_eq!(call("greet_north").await.unwrap(), "hello from north");
    assert_has(call("greet_south").await.unwrap_err(), &["no tool"]);

    let timed_out = call("count_late").await.unwrap_err();
    assert_has(timed_out, &["timed out after 500ms", "left to finish"]);
    client
        .call("ledger", json!({ "entry": "late" }))
        .await
        .unwrap();
    until_noted(&client, "count_late ended").await;

    client
        .abandon("count_alone", until_noted(&client, "waiting"))
        .await;
    until_noted(&client, "count_alone ended").await;
    let count = if C::KEEPS_LATE_UPDATES { "5" } else { "3" };
    assert_eq!(call("count").await.unwrap(), count);

    let mut expected =
        "late, count_late ended ok=true, waiting, count_alone ended ok=true".to_owned();
    if C::CAN_APPROVE {
        assert_eq!(client.approve_twice("pay").await.unwrap(), "paid");
        expected += ", paid";
    }
    assert_eq!(call("ledger").await.unwrap(), expected);
}

pub fn caller() -> Caller {
    Caller::new("a").with_claim("tenant", "north")
}

/// Takes each host through the conversation, with new agents for each.
async fn on_every_host(count: usize, with_store: impl Fn(AgentBuilder) -> AgentBuilder) {
    let replicas = async || -> Vec<Agent> {
        // A store may outlast the test, and the agent's name is part of each key.
        let (name, ledger) = (format!("scenario-{}", fastrand::u64(..)), Ledger::default());
        let mut agents = Vec::new();
        for _ in 0..count {
            let voice = Swaig::new()
                .basic_auth("user", "a password")
                .token_secret("shared by the replicas")
                .identify(|_| async { Ok(caller()) });
            let replica = with_store(builder(&name, &ledger))
                .environment(Environment::empty().with("SKILLBASE_MCP_SECRET", "s".repeat(32)))
                .mcp(Mcp::new().bearer_token(TOKEN, caller()))
                .swaig(voice);
            agents.push(replica.build().await.unwrap());
        }
        agents
    };
    eprintln!("direct");
    converse(Direct(Turns::new(replicas().await))).await;
    for api in [Api::OpenAi, Api::Anthropic, Api::Gemini] {
        eprintln!("{api:?}");
        converse(Model(api, Turns::new(replicas().await))).await;
    }
    eprintln!("MCP without a session");
    converse(Stateless::new(replicas().await).await).await;
    eprintln!("MCP with a session");
    converse(InSession::new(replicas().await).await).await;
    eprintln!("the host in the examples");
    converse(json_host::Plain::new(replicas().await).await).await;
    eprintln!("SWAIG");
    converse(Phone::new(replicas().await).await).await;
}

#[tokio::test]
async fn with_the_default_store() {
    on_every_host(1, |builder| builder).await;
}

#[tokio::test]
async fn with_replicas_that_share_memory() {
    let store = MemoryStore::new();
    on_every_host(2, |builder| builder.session_store(store.clone())).await;
}

#[tokio::test]
#[ignore = "needs a Redis at SKILLBASE_TEST_REDIS_URL"]
async fn with_replicas_that_share_redis() {
    let url = std::env::var("SKILLBASE_TEST_REDIS_URL").unwrap();
    on_every_host(2, |builder| {
        builder.session_store(RedisStore::new(url.as_str()).unwrap())
    })
    .await;
}

#[tokio::test]
async fn on_stdio() {
    converse(Stdio::new()).await;
}

#[tokio::test]
#[ignore = "needs a Redis at SKILLBASE_TEST_REDIS_URL"]
async fn redis_replaces_only_the_record_that_was_read() {
    use skillbase::{Caller, SessionKey, SessionRecord, SessionStore};
    let store = RedisStore::new(std::env::var("SKILLBASE_TEST_REDIS_URL").unwrap()).unwrap();
    let key = SessionKey::new("replacing", &Caller::new("ann"), "");
    let record =
        |revision, write: &str| SessionRecord::new(revision, json!({ "write": write }).to_string());
    store.remove(&key).await.unwrap();
    assert!(
        !store
            .replace(&key, &record(1, "a"), record(2, "b"))
            .await
            .unwrap()
    );
    assert!(store.save(&key, record(1, "a")).await.unwrap());
    // This is what a call sees if the session was lost and has reached the same revision again.
    assert!(
        !store
            .replace(&key, &record(1, "lost"), record(2, "b"))
            .await
            .unwrap()
    );
    for _sent_twice in 0..2 {
        assert!(
            store
                .replace(&key, &record(1, "a"), record(2, "b"))
                .await
                .unwrap()
        );
    }
    assert!(
        !store
            .replace(&key, &record(1, "a"), record(2, "c"))
            .await
            .unwrap()
    );
    assert_eq!(store.load(&key).await.unwrap(), Some(record(2, "b")));
}
