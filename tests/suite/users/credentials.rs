//! A caller's secret for another service.

use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::{Caller, Session};
use support::mcp::request;
use support::*;

use crate::safety::Older;

const TOKEN: &str = "k3y/of+ann-0123456789";

struct Upstream;

fn quoting(token: &str) -> ToolError {
    let encoded = token.replace('/', "%2F").replace('+', "%2B");
    ToolError::new(format!("401: {token} is not valid")).with_detail(format!("GET /a/{encoded}"))
}

/// Uses another service.
#[skill(name = "upstream", undocumented_params)]
impl Upstream {
    /// Gives the token's length.
    #[tool(read_only)]
    async fn length(#[inject] call: &CallContext) -> Result<usize, ToolError> {
        Ok(call.credential("crm")?.expose().len())
    }

    /// Has the token's length.
    #[resource(uri = "crm://length")]
    async fn size(#[inject] call: &CallContext) -> Result<usize, ToolError> {
        Self::length(call).await
    }

    /// Does so through another tool.
    #[tool(idempotent)]
    async fn nested(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(call.call_tool("length", json!({})).await?)
    }

    /// Is refused after it has done something.
    #[tool]
    async fn halfway() -> Result<(), ToolError> {
        Err(ToolError::sign_in("Sign in again."))
    }

    /// Fails on a worker.
    #[tool]
    async fn plain(text: &str) -> Result<(), ToolError> {
        Err(quoting(text))
    }

    /// Fails on a thread.
    #[tool]
    fn on_thread(text: &str) -> Result<(), ToolError> {
        Err(quoting(text))
    }

    /// Fails where nothing stops it.
    #[tool(destructive)]
    async fn apart(text: &str) -> Result<(), ToolError> {
        Err(quoting(text))
    }

    /// Fails in a task that it has spawned.
    #[tool]
    async fn spawned(text: String) -> Result<(), ToolError> {
        Err(tokio::spawn(async move { quoting(&text) }).await?)
    }

    /// Fails as a task.
    #[tool(task)]
    async fn slow(#[inject] call: &CallContext) -> Result<(), ToolError> {
        Err(quoting(call.credential("crm")?.expose()))
    }

    /// Panics.
    #[tool]
    async fn panics(text: &str) {
        panic!("401: {text}");
    }
}

fn ann() -> Caller {
    Caller::new("ann").with_credential("crm", TOKEN)
}

#[tokio::test]
async fn it_is_redacted_from_its_own_calls_and_from_no_others() {
    let (log, _guard) = Events::of_logs();
    let agent = agent_with(Upstream).await;
    let everything = async |session: &Session, tool: &str| {
        let arguments = if tool == "slow" {
            json!({})
        } else {
            json!({ "text": TOKEN })
        };
        let error = session.call(tool, arguments.to_string()).await.unwrap_err();
        format!("{error} {:?} {}", error.detail(), log.take().concat())
    };
    let (ann, bob) = (agent.session(ann()), agent.session(Caller::new("bob")));
    for tool in ["plain", "on_thread", "apart", "spawned", "slow", "panics"] {
        let told = everything(&ann, tool).await;
        assert_has(&told, &["401: [secret]"]);
        assert_lacks(&told, &["ann-0123456789"]);
    }
    assert_has(everything(&bob, "plain").await, &[&format!("401: {TOKEN}")]);
}

#[tokio::test]
async fn it_is_no_part_of_identity_and_is_not_saved() {
    assert_eq!(ann().identity_key(), Caller::new("ann").identity_key());
    let agent = agent_with(Upstream).await;
    let session = agent.session(ann());
    assert_eq!(session.call("nested", "{}").await.unwrap().text(), "21");
    assert_lacks(
        format!("{:?} {} {}", ann(), json!(ann()), json!(session.save())),
        &["k3y"],
    );
    for without in [
        agent.restore(session.save()),
        agent.session(ann().with_credential("crm", " ")),
    ] {
        assert_has(
            said_in(&without, "length", json!({})).await,
            &["no credential for `crm`"],
        );
    }
}

#[tokio::test]
async fn each_request_of_one_session_has_its_own() {
    let agent = agent_with(Upstream).await;
    let with = |token: &str| agent.stored_session(Caller::new("ann").with_credential("crm", token));
    let sessions = [with("first"), with("the second"), with("")];
    for (session, says) in sessions.iter().zip(["5", "10", "no credential"]) {
        assert_has(said_in(session, "length", json!({})).await, &[says]);
    }
}

#[tokio::test]
async fn only_a_call_that_is_safe_to_repeat_gets_a_401() {
    let agent = agent_with(Upstream).await;
    let settings = Mcp::new()
        .identify(|_| async { Ok(Caller::new("ann")) })
        .credential_header("crm", "X-Crm-Token");
    let url = serve(
        axum::Router::new().fallback_service(McpService::with_settings(&agent, settings).unwrap()),
    )
    .await;
    let older = Older::start(&url, "any").await;
    for (tool, status) in [("length", 401), ("nested", 401), ("halfway", 200)] {
        let call = json!({ "name": tool, "arguments": {} });
        let newer = request(&url, "any", "tools/call", call.clone())
            .send()
            .await
            .unwrap();
        for response in [newer, older.begin("tools/call", call).await.1] {
            assert_eq!(response.status(), status, "{tool}");
            assert_eq!(
                response.headers().contains_key("www-authenticate"),
                status == 401
            );
            assert_has(
                response.text().await.unwrap(),
                &[if status == 401 {
                    "must sign in"
                } else {
                    "mcp/www_authenticate"
                }],
            );
        }
    }
    let read = request(
        &url,
        "any",
        "resources/read",
        json!({ "uri": "crm://length" }),
    );
    assert_eq!(read.send().await.unwrap().status(), 401);
    let with_header = request(&url, "any", "tools/call", json!({ "name": "length" }))
        .header("x-crm-token", "abcde");
    assert_eq!(
        mcp::send(with_header).await["result"]["content"][0]["text"],
        "5"
    );
}

#[tokio::test]
async fn a_client_with_a_fixed_token_reads_the_error() {
    let agent = agent_with(Upstream).await;
    let service = McpService::with_settings(
        &agent,
        Mcp::new().bearer_token("fixed-token", Caller::new("ann")),
    )
    .unwrap();
    let url = serve(axum::Router::new().fallback_service(service)).await;
    let answer = mcp::send(request(
        &url,
        "fixed-token",
        "tools/call",
        json!({ "name": "length" }),
    ))
    .await;
    assert_has(
        &answer["result"],
        &["no credential for `crm`", r#""isError":true"#],
    );
}

#[tokio::test]
async fn a_lookup_that_breaks_is_no_reason_to_sign_in_and_logs_no_credential() {
    let (log, _guard) = Events::of_logs();
    let settings = Mcp::new()
        .bearer_token("fixed-token", ann())
        .credential("mail", |_, _| async {
            Err(ToolError::internal(format!("cannot exchange {TOKEN}")))
        });
    let service = McpService::with_settings(&agent_with(Upstream).await, settings).unwrap();
    let url = serve(axum::Router::new().fallback_service(service)).await;
    assert_eq!(
        request(&url, "fixed-token", "tools/list", json!({}))
            .send()
            .await
            .unwrap()
            .status(),
        503
    );
    assert_has(log.take().concat(), &["cannot exchange [secret]"]);
}
