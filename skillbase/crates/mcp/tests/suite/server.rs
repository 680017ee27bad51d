//! The guards of MCP over HTTP. The protocol itself is tested with other people's clients, in `interop/`.

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Access, Caller, Environment};
use skillbase_mcp::{Mcp, McpService};
use support::mcp::*;
use support::skills::{Bank, Counter};
use support::*;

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

#[tokio::test]
async fn the_token_the_host_and_the_origin_are_checked() {
    let url = mount(
        Mcp::new()
            .bearer_token("right token", Caller::default())
            .allow_host("tools.example")
            .allow_origin("https://app.example"),
    )
    .await;
    let cases = [
        ("right token", "X-None", "", 200),
        ("right toke", "X-None", "", 401),
        ("right token", "Host", "other.example", 403),
        ("right token", "Host", "tools.example", 200),
        ("right token", "Origin", "https://other.example", 403),
        ("right token", "Origin", "https://app.example", 200),
        ("right token", "Origin", "https://app.example:8443", 403),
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
    let url = mount(
        Mcp::new()
            .session_per_caller()
            .identify(|request| async move {
                let token = request.headers()["authorization"]
                    .to_str()?
                    .trim_start_matches("Bearer ")
                    .to_owned();
                let (id, access) = token
                    .split_once('.')
                    .ok_or(ToolError::new("Who are you?"))?;
                Ok(Caller::new(id).with_access(access.parse::<Access>()?))
            }),
    )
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
            .session_per_caller()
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

#[tokio::test]
async fn a_browser_on_an_allowed_origin_gets_its_preflight_and_can_read_each_answer() {
    let url = mount(
        Mcp::new()
            .bearer_token("token", Caller::default())
            .allow_origin("https://app.example:443"),
    )
    .await;
    let cases = [
        ("https://app.example", true),
        ("http://localhost:6274", true),
        ("http://[::1]:6274", true),
        ("https://app.example:8443", false),
        ("http://app.example", false),
        ("https://app.example.other.example", false),
        ("null", false),
    ];
    for (origin, is_allowed) in cases {
        let preflight = http()
            .request(reqwest::Method::OPTIONS, &url)
            .header("Access-Control-Request-Method", "POST");
        let preflight = preflight.header(
            "Access-Control-Request-Headers",
            "authorization,mcp-param-region",
        );
        let list = |token| request(&url, token, "tools/list", json!({}));
        for (request, is_preflight, allowed_status, other_status) in [
            (preflight, true, 200, 403),
            (list("token"), false, 200, 403),
            (list("wrong"), false, 401, 401),
        ] {
            let response = request.header("Origin", origin).send().await.unwrap();
            let header = |name: &str| {
                response
                    .headers()
                    .get(format!("access-control-{name}"))
                    .map(|value| value.to_str().unwrap())
            };
            assert_eq!(
                response.status(),
                if is_allowed {
                    allowed_status
                } else {
                    other_status
                },
                "{origin}"
            );
            assert_eq!(header("allow-origin"), is_allowed.then_some(origin));
            if is_allowed {
                assert_eq!(
                    header("expose-headers"),
                    (!is_preflight)
                        .then_some("mcp-session-id,mcp-protocol-version,www-authenticate")
                );
                assert_eq!(
                    header("allow-headers"),
                    is_preflight.then_some("authorization,mcp-param-region")
                );
            }
        }
    }
}

#[tokio::test]
async fn a_hook_can_say_that_its_service_is_down() {
    let url = mount(
        Mcp::new().identify(|_| async { Err(ToolError::unavailable("The directory is down.")) }),
    )
    .await;
    assert_eq!(
        request(&url, "token", "tools/list", json!({}))
            .send()
            .await
            .unwrap()
            .status(),
        503
    );
}

#[tokio::test]
async fn data_follows_a_caller_only_if_that_is_asked_for() {
    for (settings, second) in [
        (Mcp::new(), "Count is 1"),
        (Mcp::new().session_per_caller(), "Count is 2"),
    ] {
        let url = mount(settings.bearer_token("token", Caller::new("a"))).await;
        let bump = || {
            send(request(
                &url,
                "token",
                "tools/call",
                json!({ "name": "bump" }),
            ))
        };
        bump().await;
        assert_eq!(bump().await["result"]["content"][0]["text"], second);
    }
}

#[tokio::test]
async fn a_made_up_cursor_is_refused_by_each_list() {
    let url = mount(Mcp::new().bearer_token("token", Caller::default())).await;
    for list in [
        "tools",
        "prompts",
        "resources",
        "resources/templates",
        "skills",
    ] {
        let answer = send(request(
            &url,
            "token",
            &format!("{list}/list"),
            json!({ "cursor": "7" }),
        ))
        .await;
        assert_eq!(answer["error"]["code"], -32602, "{list}");
    }
}

#[tokio::test]
async fn progress_only_rises_and_a_skill_that_can_change_has_no_digests() {
    use skillbase::{Definition, Progress, Resource, Tool};
    let report = |_, call: CallContext| async move {
        [1, 1, 0, 2]
            .into_iter()
            .for_each(|done| call.report(Progress::new(done)))
    };
    let skill =
        |name: &str, resource| Definition::<()>::new(name, "Has a file.").resource(resource);
    let failing = Resource::computed("file", "", |_| async { Err::<String, _>("gone") });
    let agent = Agent::builder("test")
        .add_skill(
            skill("fixed", Resource::fixed("file", "", "text")).tool(Tool::raw(
                "work",
                "Works.",
                json!({}),
                report,
            )),
        )
        .add_skill(skill(
            "computed",
            Resource::computed("file", "", |_| async { Ok::<_, String>("text") }),
        ))
        .add_skill(skill("failing", failing.constant()));
    let service = McpService::without_auth(&agent.build().await.unwrap()).unwrap();
    let url = serve(axum::Router::new().route_service("/", service)).await;
    let listed = send(request(&url, "", "skills/list", json!({}))).await;
    let [fixed, computed, failing] =
        [0, 1, 2].map(|index| &listed["result"]["skills"][index]["resources"]);
    assert_eq!(
        (fixed.as_array().unwrap().len(), computed, failing),
        (2, &json!("dynamic"), &json!("dynamic"))
    );

    let mut call = request(&url, "", "tools/call", json!({ "name": "work" }))
        .build()
        .unwrap();
    let mut body: Value = serde_json::from_slice(call.body().unwrap().as_bytes().unwrap()).unwrap();
    body["params"]["_meta"]["progressToken"] = "t".into();
    *call.body_mut() = Some(body.to_string().into());
    let stream = http().execute(call).await.unwrap().text().await.unwrap();
    assert_eq!(
        Vec::from_iter(stream.split("\"progress\":").skip(1).map(|rest| &rest[..1])),
        ["1", "2"]
    );
}
