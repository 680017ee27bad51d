//! Clients before MCP 2026-07-28, which have a session.

use std::time::Duration;

use tokio::time::timeout;

use super::clients::{text, verdict};
use super::store::FragileStore;
use super::*;

const LONG: Duration = Duration::from_secs(60);

fn pay(amount: u32) -> serde_json::Value {
    json!({ "name": "pay", "arguments": { "amount": amount } })
}

#[tokio::test]
async fn a_yes_never_reaches_the_question_of_another_replica() {
    let (events, store) = (Events::default(), FragileStore::default());
    let replica = async || Replica::start(desk(&events).session_store(store.clone())).await;
    let on_one = Older::start(&replica().await.mcp, "ann.user").await;
    let on_two = on_one.with(&replica().await.mcp, "ann.user");
    let (_, mut small) = on_one.begin("tools/call", pay(5)).await;
    let (_, mut large) = on_two.begin("tools/call", pay(900)).await;
    let (of_small, of_large) = (
        next_message(&mut small).await,
        next_message(&mut large).await,
    );
    let refused = on_two
        .post(json!({ "id": of_small["id"], "result": verdict(true) }))
        .await;
    on_two
        .post(json!({ "id": of_large["id"], "result": verdict(false) }))
        .await;
    assert_has(next_message(&mut large).await, &["did not approve"]);
    assert_eq!((refused.status().as_u16(), events.take()), (400, vec![]));
}

#[tokio::test]
async fn a_yes_needs_credentials_as_good_as_those_of_its_call() {
    let events = Events::default();
    let url = Replica::start(desk(&events)).await.mcp;
    let user = Older::start(&url, "ann.user").await;
    let (_, mut stream) = user.begin("tools/call", pay(5)).await;
    let yes = json!({ "id": next_message(&mut stream).await["id"], "result": verdict(true) });
    assert_eq!(
        user.with(&url, "ann.guest")
            .post(yes.clone())
            .await
            .status(),
        400
    );
    assert!(events.take().is_empty());
    user.with(&url, "ann.admin").post(yes).await;
    assert_eq!(text(&next_message(&mut stream).await), "Paid 5.");
}

#[tokio::test]
async fn a_request_with_other_credentials_neither_undoes_nor_gains_a_change_of_level() {
    let url = Replica::start(desk(&Events::default())).await.mcp;
    for (tool, levels) in [
        ("lock_out", ["guest"; 4]),
        ("unlock", ["guest", "admin", "admin", "admin"]),
    ] {
        let client = Older::start(&url, "ann.user").await;
        client.call(tool, json!({})).await;
        for (token, level) in ["ann.guest", "ann.user", "ann.admin", "ann.user"]
            .into_iter()
            .zip(levels)
        {
            assert_eq!(
                client.with(&url, token).call("level", json!({})).await,
                level,
                "{tool} {token}"
            );
        }
    }
}

#[tokio::test]
async fn a_lockout_holds_though_its_own_request_had_weaker_credentials() {
    let url = Replica::start(desk(&Events::default())).await.mcp;
    let user = Older::start(&url, "ann.user").await;
    user.call("unlock", json!({})).await;
    user.with(&url, "ann.guest")
        .call("lock_out", json!({}))
        .await;
    assert_eq!(user.call("level", json!({})).await, "guest");
}

#[tokio::test]
async fn a_stream_hears_what_its_own_credentials_may_read() {
    let replica = Replica::start(desk(&Events::default())).await;
    for (started_by, listener, first) in [
        ("ann.admin", "ann.guest", "item://a"),
        ("ann.guest", "ann.admin", "vault://takings"),
    ] {
        let client = Older::start(&replica.mcp, started_by).await;
        for uri in ["vault://takings", "item://a"] {
            client
                .with(&replica.mcp, "ann.admin")
                .rpc("resources/subscribe", json!({ "uri": uri }))
                .await;
        }
        let listening = client.with(&replica.mcp, listener);
        listening.call("level", json!({})).await;
        let mut stream = listening.listen().await;
        replica.agent.resource_changed("vault://takings");
        replica.agent.resource_changed("item://a");
        assert_eq!(
            timeout(LONG, next_message(&mut stream)).await.unwrap()["params"]["uri"],
            first
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_notice_waits_for_the_store_to_say_who_may_hear_it() {
    let store = FragileStore::default();
    let agent = desk(&Events::default())
        .session_store(store.clone())
        .build()
        .await
        .unwrap();
    let guest = agent.stored_session(Caller::new("ann").with_access(Access::Guest));
    let mut subscription = guest
        .subscribe(["vault://takings", "item://a"])
        .await
        .unwrap();
    store.set_down(true);
    agent.resource_changed("vault://takings");
    agent.resource_changed("item://a");
    assert!(timeout(LONG, subscription.changed()).await.is_err());
    store.set_down(false);
    assert_eq!(subscription.changed().await, "item://a");
}

#[tokio::test]
async fn a_request_whose_id_is_in_use_is_refused_and_the_first_gets_its_own_result() {
    let url = Replica::start(desk(&Events::default())).await.mcp;
    let client = Older::start(&url, "ann.user").await;
    let (id, mut first) = client.begin("tools/call", pay(5)).await;
    let question = next_message(&mut first).await;
    let again = json!({ "id": id, "method": "tools/call", "params": { "name": "say", "arguments": { "text": "second" } } });
    assert_has(
        &next_message(&mut client.post(again.clone()).await).await["error"],
        &["its own ID"],
    );
    client
        .post(json!({ "id": question["id"], "result": verdict(true) }))
        .await;
    assert_eq!(text(&next_message(&mut first).await), "Paid 5.");
    assert_eq!(
        text(&next_message(&mut client.post(again).await).await),
        "second"
    );
}

#[tokio::test]
async fn a_stream_that_is_not_read_holds_up_no_call() {
    let replica = Replica::start(desk(&Events::default())).await;
    let client = Older::start(&replica.mcp, "ann.user").await;
    let uri = format!("item://{}", "n".repeat(8000));
    client
        .rpc("resources/subscribe", json!({ "uri": uri }))
        .await;
    let _unread = client.listen().await;
    for _ in 0..20 {
        for _ in 0..100 {
            replica.agent.resource_changed(&uri);
            tokio::task::yield_now().await;
        }
        assert_eq!(
            timeout(LONG, client.call("level", json!({})))
                .await
                .unwrap(),
            "user"
        );
    }
}

#[tokio::test]
async fn one_caller_s_open_questions_leave_room_for_another_s() {
    let url = Replica::start(desk(&Events::default()).max_in_flight(8))
        .await
        .mcp;
    let ann = Older::start(&url, "ann.user").await;
    let mut asked = 0;
    while ann.rpc("tools/call", pay(1)).await["method"] == "elicitation/create" {
        asked += 1;
    }
    let of_bob = Older::start(&url, "bob.user")
        .await
        .rpc("tools/call", pay(1))
        .await;
    assert_eq!(
        (asked, &of_bob["method"]),
        (6, &json!("elicitation/create"))
    );
}
