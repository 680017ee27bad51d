//! Requests of MCP 2026-07-28 over HTTP.

use serde_json::{Value, json};

use crate::*;

pub fn request(url: &str, token: &str, method: &str, params: Value) -> reqwest::RequestBuilder {
    request_from(json!({}), url, token, method, params)
}

pub fn request_from(
    capabilities: Value,
    url: &str,
    token: &str,
    method: &str,
    mut params: Value,
) -> reqwest::RequestBuilder {
    params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": capabilities });
    let request = http()
        .post(url)
        .bearer_auth(token)
        .header("Accept", "application/json, text/event-stream");
    let request = request
        .header("MCP-Protocol-Version", "2026-07-28")
        .header("Mcp-Method", method);
    let request = params["name"]
        .as_str()
        .or(params["uri"].as_str())
        .into_iter()
        .fold(request, |request, name| request.header("Mcp-Name", name));
    request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
}

pub async fn send(request: reqwest::RequestBuilder) -> Value {
    request.send().await.unwrap().json().await.unwrap()
}
