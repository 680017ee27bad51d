//! The state that a client of MCP 2026-07-28 carries between the rounds of a call.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Caller, Environment, MemoryStore};
use skillbase_mcp::{Mcp, McpService};
use support::mcp::{request, request_from, send};
use support::skills::Depot;
use support::*;

async fn replica(events: &Events, store: &MemoryStore) -> String {
    let ann = Caller::new("ann").with_claim("tenant", "private-tenant");
    let agent = Agent::builder("test")
        .environment(
            Environment::empty().with("SKILLBASE_MCP_SECRET", "a secret that the replicas share!"),
        )
        .mcp(
            Mcp::new()
                .bearer_token("token of ann", ann)
                .bearer_token("token of bob", Caller::new("bob")),
        )
        .session_store(store.clone())
        .add_skill(Depot::new(events));
    serve(
        axum::Router::new()
            .route_service("/", McpService::new(&agent.build().await.unwrap()).unwrap()),
    )
    .await
}

async fn call(url: &str, user: &str, params: &Value) -> Value {
    let capabilities = json!({ "elicitation": { "form": {}, "url": {} } });
    send(request_from(
        capabilities,
        url,
        &format!("token of {user}"),
        "tools/call",
        params.clone(),
    ))
    .await
}

fn with(params: &Value, key: &str, value: Value) -> Value {
    let mut changed = params.clone();
    changed[key] = value;
    changed
}

#[tokio::test]
async fn a_state_is_good_once_on_any_replica_and_only_for_its_own_request() {
    let events = Events::default();
    let store = MemoryStore::new();
    let (one, two) = (
        replica(&events, &store).await,
        replica(&events, &store).await,
    );
    let first = json!({ "name": "ship", "arguments": { "item": "tea", "count": 4 } });
    let asked = call(&one, "ann", &first).await["result"].clone();
    let fields = json!({
        "speed": { "type": "string", "enum": ["slow", "fast"] },
        "boxes": { "type": "integer", "minimum": 1, "maximum": 9 },
        "code": { "type": "string", "description": "Matches the pattern ^[A-Z]+$." },
        "day": { "type": "string", "format": "date" },
        "others": { "type": "array", "items": { "type": "string", "enum": ["slow", "fast"] } },
    });
    let form = &asked["inputRequests"]["shipping"]["params"]["requestedSchema"];
    assert_eq!(form["required"], json!(["speed", "boxes"]));
    for (name, field) in fields.as_object().unwrap() {
        for (keyword, value) in field.as_object().unwrap() {
            assert_eq!(&form["properties"][name][keyword], value, "{form:#}");
        }
    }
    assert_has(&form["properties"]["speed"], &["How it travels.", "By air"]);

    let state = asked["requestState"].as_str().unwrap();
    let responses = json!({ "shipping": { "action": "accept", "content": { "speed": "slow", "boxes": 1 } }, "note": { "action": "cancel" } });
    let second = with(
        &with(&first, "requestState", state.into()),
        "inputResponses",
        responses,
    );
    let altered = format!(
        "{}{}{}",
        &state[..60],
        if &state[60..61] == "A" { "B" } else { "A" },
        &state[61..]
    );
    let refused = [
        ("bob", second.clone()),
        ("ann", with(&second, "name", "scrap".into())),
        (
            "ann",
            with(&second, "arguments", json!({ "item": "gold", "count": 4 })),
        ),
        ("ann", with(&second, "requestState", altered.into())),
        ("ann", with(&second, "requestState", "2.".into())),
        (
            "ann",
            with(&second, "inputResponses", json!({ "shipping": 7 })),
        ),
    ];
    for (user, params) in refused {
        assert_eq!(
            call(&two, user, &params).await["error"]["code"],
            -32602,
            "{params}"
        );
    }
    let wrong = with(
        &second,
        "inputResponses",
        json!({ "shipping": { "action": "accept", "content": { "speed": "slow" } } }),
    );
    assert_has(
        call(&two, "ann", &wrong).await,
        &["\"isError\":true", "boxes: missing"],
    );
    assert!(events.take().is_empty());

    let reordered = with(&second, "arguments", json!({ "count": 4, "item": "tea" }));
    assert_has(call(&two, "ann", &reordered).await, &["Slow in 1 boxes"]);
    assert_has(call(&two, "ann", &second).await, &["answered already"]);
    assert_eq!(events.take(), ["shipped 4 tea"]);
}

#[tokio::test]
async fn a_state_shows_nothing_and_an_approval_needs_one() {
    let url = replica(&Events::default(), &MemoryStore::new()).await;
    let asked = call(&url, "ann", &json!({ "name": "pay" })).await["result"].clone();
    assert_eq!(
        asked["inputRequests"]["page"]["params"]["url"],
        "https://pay.example/7"
    );
    let state = BASE64_URL_SAFE_NO_PAD
        .decode(&asked["requestState"].as_str().unwrap()[2..])
        .unwrap();
    assert_lacks(String::from_utf8_lossy(&state), &["private", "Pay here"]);

    let unasked = json!({ "name": "scrap", "arguments": { "item": "tea" }, "inputResponses": { "approval": { "action": "accept" } } });
    let asked = call(&url, "ann", &unasked).await["result"].clone();
    assert_eq!(
        asked["inputRequests"]["approval"]["params"]["message"],
        "Scrap tea?"
    );
    let unanswered = with(
        &with(&unasked, "inputResponses", json!({})),
        "requestState",
        asked["requestState"].clone(),
    );
    assert_has(
        &call(&url, "ann", &unanswered).await["result"]["inputRequests"],
        &["Scrap tea?"],
    );
}

#[tokio::test]
async fn a_client_that_cannot_ask_is_told_what_it_lacks() {
    let url = replica(&Events::default(), &MemoryStore::new()).await;
    let form = send(request(
        &url,
        "token of bob",
        "tools/call",
        json!({ "name": "ship", "arguments": { "item": "tea" } }),
    ))
    .await;
    assert_has(form, &["-32021", "cannot ask the user"]);
    let page = send(request_from(
        json!({ "elicitation": {} }),
        &url,
        "token of bob",
        "tools/call",
        json!({ "name": "pay" }),
    ))
    .await;
    assert_eq!(
        page["error"]["data"]["requiredCapabilities"],
        json!({ "elicitation": { "url": {} } })
    );
}
