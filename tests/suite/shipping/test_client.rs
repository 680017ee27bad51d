use skillbase::Caller;
use skillbase::mcp::{Client, TestClient};
use skillbase::prelude::*;
use support::*;

/// Tidies the first open folder.
#[skill(name = "tidier")]
#[tool(approval)]
async fn tidy(#[inject] call: &CallContext) -> Result<String, ToolError> {
    let roots = Client::of(call)
        .ok_or(ToolError::new("This is not MCP."))?
        .roots()
        .await?;
    Ok(format!("{} tidied {}", call.caller().id(), roots[0].uri()))
}

#[tokio::test]
async fn it_makes_real_calls_in_both_protocols() {
    let agent = agent_with("tidier").await;
    for version in ["2025-11-25", "2026-07-28"] {
        let client = || TestClient::new(agent.session(Caller::new("ann"))).protocol(version);
        let mut agreeing = client().respond_with(|method, _| match method {
            "roots/list" => json!({ "roots": [{ "uri": "file:///notes" }] }),
            _ => json!({ "action": "accept", "content": {} }),
        });
        assert_eq!(
            agreeing.call("tidy", json!({})).await.unwrap()["content"][0]["text"],
            "ann tidied file:///notes"
        );
        assert_eq!(
            agreeing.request("tools/list", json!({})).await.unwrap()["tools"][0]["name"],
            "tidy"
        );
        assert_has(
            agreeing.call("tidi", json!({})).await.unwrap_err(),
            &["error -32602", "did you mean `tidy`"],
        );
        assert_has(
            format!("{:?}", client().call("tidy", json!({})).await),
            &["this client cannot ask"],
        );
    }
}
