//! The guards of MCP over HTTP. The protocol itself is tested with other people's clients, in `interop/`.

use serde_json::Value;
use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::{Access, Caller, Environment};

use crate::sessions::{Bank, Counter};
use crate::support::*;

async fn mount(settings: Mcp) -> String {
    let agent = Agent::builder("test")
        .environment(Environment::empty())
        .add_skill(Counter)
        .add_skill(Bank)
        .mcp(settings)
        .build()
        .await
        .unwrap();
    serve(axum::Router::new().nest_service("/tools", McpService::new(&agent).unwrap())).await
        + "/tools"
}

pub fn request(url: &str, token: &str, method: &str, mut params: Value) -> reqwest::RequestBuilder {
    params["_meta"] = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    let request = http()
        .post(url)
        .bearer_auth(token)
        .header("Accept", "application/json, text/event-stream");
    let request = request
        .header("MCP-Protocol-Version", "2026-07-28")
        .header("Mcp-Method", method);
    let request = params["name"]
        .as_str()
        .into_iter()
        .fold(request, |request, name| request.header("Mcp-Name", name));
    request.json(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }))
}

pub async fn send(request: reqwest::RequestBuilder) -> Value {
    request.send().await.unwrap().json().await.unwrap()
}

#[tokio::test]
async fn the_token_the_host_and_the_origin_are_checked() {
    let url = mount(
        Mcp::new()
            .bearer_token("right token", Caller::default())
            .allow_host("tools.example")
            .allow_origin("https://app.example:443"),
    )
    .await;
    let cases = [
        ("right token", "X-None", "", 200),
        ("right toke", "X-None", "", 401),
        ("right token", "Host", "other.example", 403),
        ("right token", "Host", "tools.example", 200),
        ("right token", "Origin", "https://other.example", 403),
        ("right token", "Origin", "https://app.example", 200),
        ("right token", "Origin", "http://localhost:6274", 200),
    ];
    for (token, header, value, status) in cases {
        assert_eq!(
            request(&url, token, "tools/list", json!({}))
                .header(header, value)
                .send()
                .await
                .unwrap()
                .status(),
            status,
            "{token} {value}"
        );
    }
    let unset = mount(Mcp::new()).await;
    assert_eq!(
        request(&unset, "", "tools/list", json!({}))
            .send()
            .await
            .unwrap()
            .status(),
        401
    );
}

#[tokio::test]
async fn each_caller_has_their_own_data_and_their_own_list() {
    let url = mount(Mcp::new().identify(|request| async move {
        let token = request.headers()["authorization"]
            .to_str()?
            .trim_start_matches("Bearer ")
            .to_owned();
        let (id, access) = token
            .split_once('.')
            .ok_or(ToolError::new("Who are you?"))?;
        Ok(Caller::new(id).with_access(access.parse::<Access>()?))
    }))
    .await;
    let bump = async |token: &str| {
        send(request(
            &url,
            token,
            "tools/call",
            json!({ "name": "bump" }),
        ))
        .await
    };
    for (token, count) in [
        ("a.user", 1),
        ("a.user", 2),
        ("b.user", 1),
        (".user", 1),
        (".user", 1),
        ("a.admin", 3),
    ] {
        assert_eq!(
            bump(token).await["result"]["content"][0]["text"],
            format!("Count is {count}")
        );
    }
    assert_eq!(bump("a.guest").await["error"]["code"], -32602);
    assert_eq!(bump("stranger").await["error"], "Who are you?");
    let listed = send(request(&url, "c.guest", "tools/list", json!({}))).await;
    assert_eq!(
        (
            listed["result"]["tools"].as_array().unwrap().len(),
            &listed["result"]["cacheScope"]
        ),
        (1, &json!("private"))
    );
    assert_lacks(
        send(request(&url, "c.guest", "resources/list", json!({}))).await,
        &["fees", "counter"],
    );
}

#[tokio::test]
async fn a_token_must_be_one_user_s_alone() {
    for second in ["first token", ""] {
        let tokens = Mcp::new()
            .bearer_token("first token", Caller::new("a"))
            .bearer_token(second, Caller::new("b"));
        let agent = Agent::builder("test").mcp(tokens).build().await.unwrap();
        assert_has(
            McpService::new(&agent).unwrap_err(),
            &["caller `b` is empty or is also another's"],
        );
    }
}

#[tokio::test]
async fn the_identify_hook_can_reach_the_agent() {
    let url = mount(Mcp::new().identify(|request| async move {
        Err(ToolError::new(
            request
                .extensions()
                .get::<Agent>()
                .map_or("none", Agent::name),
        ))
    }))
    .await;
    assert_eq!(
        send(request(&url, "", "tools/list", json!({}))).await["error"],
        "test"
    );
}

#[tokio::test]
async fn one_id_at_two_tenants_is_two_callers() {
    let at = |tenant: &str| Caller::new("a").with_claim("tenant", tenant);
    let url = mount(
        Mcp::new()
            .bearer_token("north token", at("north"))
            .bearer_token("south token", at("south")),
    )
    .await;
    for (token, count) in [("north token", 1), ("south token", 1), ("north token", 2)] {
        let answer = send(request(
            &url,
            token,
            "tools/call",
            json!({ "name": "bump" }),
        ))
        .await;
        assert_eq!(
            answer["result"]["content"][0]["text"],
            format!("Count is {count}")
        );
    }
}
