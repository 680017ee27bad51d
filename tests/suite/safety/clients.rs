use std::sync::atomic::{AtomicU64, Ordering};

use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};
use support::mcp::{request_from, send};
use support::*;

pub fn verdict(is_yes: bool) -> Value {
    json!({ "action": if is_yes { "accept" } else { "decline" } })
}

/// A request of MCP 2026-07-28.
pub async fn rpc(url: &str, token: &str, method: &str, params: Value) -> Value {
    send(request_from(
        json!({ "elicitation": {} }),
        url,
        token,
        method,
        params,
    ))
    .await
}

pub async fn call(url: &str, token: &str, name: &str, arguments: Value) -> Value {
    rpc(
        url,
        token,
        "tools/call",
        json!({ "name": name, "arguments": arguments }),
    )
    .await
}

pub fn text(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"]
        .as_str()
        .unwrap_or_else(|| panic!("{answer}"))
}

/// A client of MCP 2025-11-25.
#[derive(Clone)]
pub struct Older {
    pub url: String,
    pub token: String,
    session: Option<String>,
}

impl Older {
    pub async fn start(url: &str, token: &str) -> Self {
        let mut client = Self {
            url: url.into(),
            token: token.into(),
            session: None,
        };
        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": { "elicitation": {} }, "clientInfo": { "name": "test", "version": "1" } });
        let (_, response) = client.begin("initialize", hello).await;
        client.session = Some(
            response.headers()["Mcp-Session-Id"]
                .to_str()
                .unwrap()
                .into(),
        );
        client
            .post(json!({ "method": "notifications/initialized" }))
            .await;
        client
    }

    /// The same session, on another replica or with another token.
    pub fn with(&self, url: &str, token: &str) -> Self {
        Self {
            url: url.into(),
            token: token.into(),
            ..self.clone()
        }
    }

    async fn send(&self, request: RequestBuilder) -> Response {
        let request = self
            .session
            .iter()
            .fold(request, |request, id| request.header("Mcp-Session-Id", id));
        let request = request
            .bearer_auth(&self.token)
            .header("Accept", "application/json, text/event-stream")
            .header("MCP-Protocol-Version", "2025-11-25");
        request.send().await.unwrap()
    }

    pub async fn post(&self, mut message: Value) -> Response {
        message["jsonrpc"] = "2.0".into();
        self.send(http().post(&self.url).json(&message)).await
    }

    pub async fn listen(&self) -> Response {
        self.send(http().get(&self.url)).await
    }

    pub async fn begin(&self, method: &str, params: Value) -> (u64, Response) {
        static IDS: AtomicU64 = AtomicU64::new(1000);
        let id = IDS.fetch_add(1, Ordering::SeqCst);
        (
            id,
            self.post(json!({ "id": id, "method": method, "params": params }))
                .await,
        )
    }

    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        next_message(&mut self.begin(method, params).await.1).await
    }

    pub async fn call(&self, name: &str, arguments: Value) -> String {
        text(
            &self
                .rpc(
                    "tools/call",
                    json!({ "name": name, "arguments": arguments }),
                )
                .await,
        )
        .into()
    }
}
