//! Phone calls.

use std::sync::Arc;

use serde_json::Value;
use skillbase::{Disclosure, Tool};
use tokio::sync::{Semaphore, mpsc};

use super::store::FragileStore;
use super::*;
use crate::platform::Platform;

/// A tool that tells when it begins, and runs until it is let go.
pub fn gated() -> (Tool, mpsc::UnboundedReceiver<CallContext>, Arc<Semaphore>) {
    let ((began, begun), gate) = (mpsc::unbounded_channel(), Arc::new(Semaphore::new(0)));
    let waited_on = gate.clone();
    let tool = Tool::raw("ship", "Ships.", json!({}), move |_, call: CallContext| {
        began.send(call).unwrap();
        let gate = waited_on.clone();
        async move { gate.acquire().await.map(|_| "Shipped.").unwrap() }
    });
    (tool, begun, gate)
}

fn begin(
    phone: &Platform,
    name: &'static str,
    arguments: &Value,
) -> tokio::task::JoinHandle<Value> {
    let (mut phone, arguments) = (phone.clone(), arguments.clone());
    tokio::spawn(async move { phone.call(name, arguments).await })
}

#[tokio::test]
async fn instructions_reach_the_model_when_its_level_allows_them() {
    let members = skillbase::Definition::<()>::new("members", "Serves members.")
        .instructions("The door code is 2580.");
    let replica = Replica::start(
        desk(&Events::default())
            .add_skill(members)
            .default_access(Access::Guest),
    )
    .await;
    let mut phone = Platform::dial(&replica.voice, "c1").await;
    assert_lacks(&phone.document, &["2580", "no receipt"]);
    assert_has(
        &phone.call("unlock", json!({})).await["response"]["tool_prompt"],
        &["2580", "no receipt"],
    );
    assert_lacks(phone.call("lock_out", json!({})).await, &["2580"]);
}

#[tokio::test]
async fn the_repeat_of_a_dropped_request_runs_a_destructive_tool_once_by_any_route() {
    for (disclosure, name, arguments) in [
        (
            Disclosure::Search,
            "call_tool",
            json!({ "name": "ship", "arguments": {} }),
        ),
        (
            Disclosure::Progressive,
            "run_skill_script",
            json!({ "skill_name": "tools", "script_name": "ship" }),
        ),
    ] {
        let (ship, mut begun, gate) = gated();
        let builder = desk(&Events::default())
            .disclosure(disclosure)
            .add_skill(skill_of([ship.destructive()]));
        let phone = Platform::dial(&Replica::start(builder).await.voice, "c1").await;
        let first = begin(&phone, name, &arguments);
        let call = begun.recv().await.unwrap();
        first.abort();
        call.cancellation().cancelled().await;
        gate.add_permits(1);
        assert_eq!(
            begin(&phone, name, &arguments).await.unwrap()["response"],
            "Shipped."
        );
        assert!(begun.is_empty(), "{name}");
    }
}

#[tokio::test]
async fn a_repeat_never_runs_while_the_store_cannot_tell_how_the_first_ended() {
    let ((ship, mut begun, gate), store) = (gated(), FragileStore::default());
    let builder = desk(&Events::default())
        .session_store(store.clone())
        .add_skill(skill_of([ship.destructive()]));
    let phone = Platform::dial(&Replica::start(builder).await.voice, "c1").await;
    let first = begin(&phone, "ship", &json!({}));
    begun.recv().await;
    store.set_down(true);
    assert_has(
        begin(&phone, "ship", &json!({})).await.unwrap(),
        &["not known", "Check its effect"],
    );
    store.set_down(false);
    store.lose_locks();
    let repeat = begin(&phone, "ship", &json!({}));
    tokio::select! {
        reply = repeat => assert_has(reply.unwrap(), &["not known how it ended"]),
        _ = begun.recv() => panic!("it ran again"),
    }
    gate.add_permits(1);
    assert_eq!(first.await.unwrap()["response"], "Shipped.");
}

#[tokio::test]
async fn the_repeat_of_any_other_dropped_request_runs_only_if_that_is_harmless() {
    for (is_idempotent, reply) in [(false, "not known how it ended"), (true, "Shipped.")] {
        let (ship, mut begun, gate) = gated();
        let ship = if is_idempotent {
            ship.idempotent()
        } else {
            ship
        };
        let replica = Replica::start(desk(&Events::default()).add_skill(skill_of([ship]))).await;
        let phone = Platform::dial(&replica.voice, "c1").await;
        let first = begin(&phone, "ship", &json!({}));
        let call = begun.recv().await.unwrap();
        first.abort();
        call.cancellation().cancelled().await;
        gate.add_permits(1);
        assert_has(begin(&phone, "ship", &json!({})).await.unwrap(), &[reply]);
        assert_has(
            begin(&phone, "ship", &json!({})).await.unwrap(),
            &["Shipped."],
        );
    }
}

#[tokio::test]
async fn no_tool_that_may_have_run_runs_while_the_store_is_down() {
    let ((ship, begun, gate), store) = (gated(), FragileStore::default());
    let builder = desk(&Events::default())
        .session_store(store.clone())
        .add_skill(skill_of([ship]));
    let mut phone = Platform::dial(&Replica::start(builder).await.voice, "c1").await;
    gate.add_permits(1);
    store.set_down(true);
    assert_has(phone.call("ship", json!({})).await, &["not started"]);
    assert!(begun.is_empty());
}
