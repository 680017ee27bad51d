//! The gateway in front of a stand-in server. `interop/test_gateway.py` has the official example server.

#[cfg(unix)]
mod answers;
#[cfg(unix)]
mod odd_servers;
#[cfg(unix)]
mod questions;
#[cfg(unix)]
mod sessions;
#[cfg(unix)]
mod stdio;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Json;
use axum::extract::State;
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{Answer, Caller, Session};
use skillbase_models::providers::Provider;
use support::*;

/// How many calls are running, and the most that ever were.
type Load = Arc<(AtomicUsize, AtomicUsize)>;

fn tools() -> Value {
    let open = json!({ "type": "object" });
    let odd = json!({
        "type": "object",
        "properties": { "$filter": { "type": "string" }, "x-id": { "type": "integer" }, "rows": { "type": "array", "items": { "$ref": "#/$defs/Row" } }, "free": open },
        "required": ["$filter"],
        "$defs": { "Row": { "type": "object", "properties": { "@type": { "type": "string" } } } },
    });
    let hinted = json!({ "title": "Draw", "destructiveHint": false, "idempotentHint": true, "openWorldHint": false });
    let mut tools = vec![
        json!({ "name": "3d_render", "inputSchema": open, "annotations": hinted, "outputSchema": open }),
        json!({ "name": "query", "inputSchema": odd }),
    ];
    tools.extend(
        [
            "files.read",
            "files_read",
            "poll",
            "ask",
            "slow",
            "stuck",
            "quota",
            "embed",
        ]
        .map(|name| json!({ "name": name, "inputSchema": open })),
    );
    tools.into()
}

async fn call(params: &Value, load: &Load) -> Value {
    let question = json!({ "method": "elicitation/create", "params": { "message": "Which?", "requestedSchema": { "type": "object", "properties": { "n": { "type": "integer" } } } } });
    match (
        params["name"].as_str().unwrap(),
        params["requestState"].as_str(),
    ) {
        ("poll", None) => json!({ "resultType": "input_required", "requestState": "s1" }),
        ("ask", None) => {
            load.1.fetch_add(1, Ordering::SeqCst);
            json!({ "resultType": "input_required", "requestState": "first", "inputRequests": { "pick": question } })
        }
        ("ask", Some("first")) => {
            json!({ "resultType": "input_required", "requestState": params["inputResponses"].to_string(), "inputRequests": { "pick": question } })
        }
        ("embed", _) => {
            let resources = [
                json!({ "uri": "demo://a", "mimeType": "text/csv", "text": "a,b" }),
                json!({ "uri": "demo://b", "blob": "AAE=" }),
            ];
            json!({ "resultType": "complete", "content": resources.map(|resource| json!({ "type": "resource", "resource": resource })) })
        }
        ("stuck", _) => std::future::pending().await,
        ("quota", _) => {
            json!({ "resultType": "complete", "isError": true, "content": [], "structuredContent": { "error": "quota" } })
        }
        (name, state) => {
            if name == "slow" {
                load.1
                    .fetch_max(load.0.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
                tokio::time::sleep(Duration::from_millis(30)).await;
                load.0.fetch_sub(1, Ordering::SeqCst);
            }
            json!({ "resultType": "complete", "content": [], "structuredContent": { "name": name, "arguments": params["arguments"], "state": state, "responses": params["inputResponses"] } })
        }
    }
}

async fn stand_in(State(load): State<Load>, Json(request): Json<Value>) -> Json<Value> {
    let mut result = match request["method"].as_str().unwrap() {
        "server/discover" => {
            json!({ "supportedVersions": ["2026-07-28"], "capabilities": { "tools": {} } })
        }
        "tools/list" => json!({ "tools": tools() }),
        _ => {
            return Json(
                json!({ "jsonrpc": "2.0", "id": request["id"], "result": call(&request["params"], &load).await }),
            );
        }
    };
    (result["resultType"], result["ttlMs"], result["cacheScope"]) =
        ("complete".into(), 0.into(), "private".into());
    Json(json!({ "jsonrpc": "2.0", "id": request["id"], "result": result }))
}

async fn gateway() -> (Session, Load) {
    gateway_with(json!({ "max_calls": 2 })).await
}

async fn gateway_with(mut settings: Value) -> (Session, Load) {
    let load = Load::default();
    let url = serve(
        axum::Router::new()
            .fallback(axum::routing::post(stand_in))
            .with_state(load.clone()),
    )
    .await;
    settings["gateway_url"] = json!(url);
    (
        Trial::new("mcp_gateway")
            .config(settings)
            .start()
            .await
            .unwrap(),
        load,
    )
}

async fn sent(session: &Session, tool: &str, arguments: Value) -> Value {
    session
        .call(tool, arguments.to_string())
        .await
        .unwrap()
        .data()
        .unwrap()
}

#[tokio::test]
async fn any_name_is_offered_to_every_provider_and_reaches_the_server_as_its_own() {
    let (session, _) = gateway().await;
    for provider in [Provider::anthropic(), Provider::gemini()] {
        provider.tools(&session.catalog().await.unwrap()).unwrap();
    }
    for (ours, theirs) in [
        ("_3d_render", "3d_render"),
        ("files_read", "files_read"),
        ("files_read_2", "files.read"),
    ] {
        assert_eq!(sent(&session, ours, json!({})).await["name"], theirs);
    }
    let ours = json!({ "_filter": "a", "x_id": 1, "rows": [{ "_type": "b" }], "free": { "_filter": "c" }, "extra": true });
    let theirs = json!({ "$filter": "a", "x-id": 1, "rows": [{ "@type": "b" }], "free": { "_filter": "c" }, "extra": true });
    assert_eq!(sent(&session, "query", ours).await["arguments"], theirs);
    let as_the_server_has_it = json!({ "$filter": "a", "x-id": 1 });
    assert_eq!(
        sent(&session, "query", as_the_server_has_it.clone()).await["arguments"],
        as_the_server_has_it
    );
}

#[tokio::test]
async fn hints_and_the_reason_of_a_failure_pass_through() {
    let (session, _) = gateway().await;
    let [hinted, plain] = ["_3d_render", "poll"]
        .map(|name| skillbase_mcp::definition(&session.agent().tool(name).unwrap()).unwrap());
    assert_eq!(
        hinted["annotations"],
        json!({ "destructiveHint": false, "idempotentHint": true, "openWorldHint": false })
    );
    assert_eq!(
        (&hinted["title"], &hinted["outputSchema"]),
        (&json!("Draw"), &json!({ "type": "object" }))
    );
    assert_eq!(
        plain["annotations"],
        json!({ "destructiveHint": true, "openWorldHint": true })
    );
    assert_has(session.call("quota", "{}").await.unwrap_err(), &["quota"]);
}

#[tokio::test]
async fn the_rounds_of_a_server_go_on_from_its_state() {
    let (session, load) = gateway().await;
    assert_eq!(sent(&session, "poll", json!({})).await["state"], "s1");
    let first = session.call("ask", "{}").await.unwrap_err();
    let second = session
        .answer(first.pending().unwrap(), [("pick", json!({ "n": "7" }))])
        .await
        .unwrap_err();
    let last = session
        .answer(second.pending().unwrap(), [("pick_2", Answer::Decline)])
        .await
        .unwrap()
        .data()
        .unwrap();
    assert_has(last["state"].as_str().unwrap(), &[r#""content":{"n":7}"#]);
    assert_eq!(
        last["responses"],
        json!({ "pick": { "action": "decline" } })
    );
    assert_eq!(
        load.1.load(Ordering::SeqCst),
        1,
        "the first round was sent again"
    );
}

#[tokio::test]
async fn a_stored_round_goes_on_unless_a_later_release_wrote_it() {
    let stored = json_data("release-2/gateway-question.json").to_string();
    let answer = async |stored: &str| {
        let (session, load) = gateway().await;
        let session = session.agent().session(Caller::new("u-17"));
        let pending = serde_json::from_str(stored).unwrap();
        let outcome = session
            .answer(&pending, [("pick", json!({ "n": 7 }))])
            .await;
        assert_eq!(
            load.1.load(Ordering::SeqCst),
            0,
            "the first round was sent again"
        );
        outcome.unwrap_err()
    };
    assert_eq!(
        answer(&stored).await.pending().unwrap().questions()[0].key(),
        "pick_2"
    );
    let later = stored.replace(r#"\"version\":1"#, r#"\"version\":2"#);
    assert_has(answer(&later).await, &["a later release of the gateway"]);
}

#[tokio::test]
async fn the_server_is_sent_no_more_calls_at_once_than_is_set() {
    let (session, load) = gateway().await;
    let slow = || sent(&session, "slow", json!({}));
    tokio::join!(slow(), slow(), slow(), slow(), slow());
    assert!((1..=2).contains(&load.1.load(Ordering::SeqCst)));
}

#[tokio::test]
async fn one_caller_cannot_take_every_call_to_the_server() {
    let (session, _) = gateway_with(json!({ "max_calls": 4, "request_timeout": 600 })).await;
    let of = |name: &str| session.agent().session(Caller::new(name));
    for ann in [(); 8].map(|()| of("ann")) {
        tokio::spawn(async move { ann.call("stuck", "{}").await });
    }
    // Ann's calls are all under way by the time that the first of these has been answered.
    for _ in 0..3 {
        let answered = sent(&of("bob"), "files_read", json!({})).await;
        assert_eq!(answered["name"], "files_read");
    }
}

#[tokio::test]
async fn a_resource_in_a_result_keeps_its_uri_and_its_type() {
    let (session, _) = gateway().await;
    let reply = session.call("embed", "{}").await.unwrap();
    let kept = Vec::from_iter(
        reply
            .media()
            .iter()
            .map(|media| (media.uri(), media.mime(), media.bytes())),
    );
    assert_eq!(
        kept,
        [
            (Some("demo://a"), "text/csv", &b"a,b"[..]),
            (Some("demo://b"), "application/octet-stream", &[0, 1])
        ]
    );
    assert_has(reply.text_for(&skillbase::Abilities::new()), &["a,b"]);
}

#[tokio::test]
async fn the_agent_is_ready_only_while_a_server_on_http_answers() {
    let is_down = Arc::new(AtomicUsize::new(0));
    let flag = is_down.clone();
    let answer = move |headers: axum::http::HeaderMap, request: Json<Value>| async move {
        match flag.load(Ordering::SeqCst) {
            0 if headers["x-team"] == "north" => {
                Ok(stand_in(State(Load::default()), request).await)
            }
            _ => Err(axum::http::StatusCode::BAD_GATEWAY),
        }
    };
    let url = serve(axum::Router::new().fallback(answer)).await;
    let settings = json!({ "gateway_url": url, "headers": { "X-Team": "north" } });
    let agent = Agent::builder("near")
        .add_skill_with("mcp_gateway", settings)
        .build()
        .await
        .unwrap();
    for (down, is_ready) in [(0, true), (1, false), (0, true)] {
        is_down.store(down, Ordering::SeqCst);
        assert_eq!(agent.check_ready().await.is_ok(), is_ready);
    }
}
