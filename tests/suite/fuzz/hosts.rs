//! What comes over the network.

use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde_json::{Value, json};
use skillbase::Caller;
use skillbase::chat::Chat;
use skillbase::mcp::McpService;
use skillbase::swaig::SwaigService;
use support::*;
use tower_service::Service;

use super::calls::Shop;
use super::{altered, fuzz, mutated};
use crate::chat::server::{Response, Server};
use crate::chat::wire::{APIS, frame, frames};

#[tokio::test]
async fn swaig_requests_and_tokens() {
    let mut swaig = SwaigService::without_auth(&agent_with(Shop).await).unwrap();
    let document = swaig.document("http://localhost/?call_id=c").await.unwrap();
    let url = document["sections"]["main"][1]["ai"]["SWAIG"]["functions"][0]["web_hook_url"]
        .as_str()
        .unwrap();
    let request = json!({
        "function": "order",
        "call_id": "c",
        "argument": { "parsed": [{ "id": 1, "items": [] }], "raw": "{}" },
        "global_data": { "skill:a": {}, "skillbase:access": "1.a.b" },
    });
    fuzz("SWAIG", async |rng| {
        let (url, body) = match rng.u8(..4) {
            0 => (mutated(url, rng), request.to_string()),
            1 => (url.to_owned(), mutated(&request.to_string(), rng)),
            2 => (url.to_owned(), altered(request.clone(), rng).to_string()),
            _ => (
                "http://localhost/".to_owned(),
                altered(
                    json!({ "call": { "call_id": "c", "from": "+1${a}" }, "vars": {} }),
                    rng,
                )
                .to_string(),
            ),
        };
        if let Ok(request) = Request::post(&url).body(Body::from(body.clone())) {
            assert!(
                !swaig
                    .call(request)
                    .await
                    .unwrap()
                    .status()
                    .is_server_error(),
                "{url} {body}"
            );
        }
    })
    .await;
}

#[tokio::test]
async fn mcp_requests() {
    let mut mcp = McpService::without_auth(&agent_with(Shop).await).unwrap();
    let uri = "table://a/rows/b";
    let requests = [
        (
            "tools/call",
            "order",
            json!({ "name": "order", "arguments": { "id": 1, "items": [] } }),
        ),
        (
            "tools/call",
            "pick",
            json!({ "name": "pick", "inputResponses": { "item": { "action": "accept", "content": { "sku": "a", "quantity": 1 } } } }),
        ),
        ("resources/read", uri, json!({ "uri": uri })),
        (
            "completion/complete",
            "",
            json!({ "ref": { "type": "ref/resource", "uri": uri }, "argument": { "name": "name", "value": "" } }),
        ),
    ];
    fuzz("MCP", async |rng| {
        let (method, name, mut params) = requests[rng.usize(..requests.len())].clone();
        params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": { "elicitation": {} } });
        let message = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let body = if rng.bool() { mutated(&message.to_string(), rng) } else { altered(message, rng).to_string() };
        let request = Request::post("/")
            .header("host", "localhost")
            .header("accept", "application/json, text/event-stream")
            .header("content-type", "application/json")
            .header("mcp-protocol-version", "2026-07-28")
            .header("mcp-method", method)
            .header("mcp-name", name);
        let (head, answer) = mcp.call(request.body(Body::from(body.clone())).unwrap()).await.unwrap().into_parts();
        let answer = to_bytes(Body::new(answer), usize::MAX).await.unwrap();
        assert!(!head.status.is_server_error(), "{answer:?} for {body}");
    })
    .await;
}

#[tokio::test]
async fn streams_of_models() {
    let (server, session) = (
        Server::start().await,
        agent_with(Shop).await.session(Caller::default()),
    );
    let models = APIS.map(|api| (api, server.model(api).retries(0)));
    fuzz("streams", async |rng| {
        let (api, model) = models[rng.usize(..models.len())].clone();
        let mut frames = frames(
            api,
            "One é.",
            &[("order", r#"{"id":1,"items":[]}"#), ("pick", "{}")],
        );
        let at = rng.usize(..frames.len());
        let event = frames[at]
            .split_once("data: ")
            .and_then(|(_, data)| data.parse::<Value>().ok());
        match (rng.u8(..4), event) {
            (0, _) => _ = frames.remove(at),
            (1 | 2, Some(event)) => frames[at] = frame(&altered(event, rng)),
            _ => frames[at] = mutated(&frames[at], rng),
        }
        server.will([Response::stream(frames)]);
        let mut chat = Chat::new(session.clone(), model.clone()).unwrap();
        chat.send("Order.");
        while let Ok(Some(_)) = chat.next().await {}
        let saved = serde_json::to_string(&chat.save()).unwrap();
        Chat::restore(
            session.clone(),
            model,
            serde_json::from_str(&saved).unwrap(),
        )
        .unwrap();
    })
    .await;
}
