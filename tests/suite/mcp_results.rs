//! What MCP clients are given: text beside data, the server's own name, lists to cache, URIs with lists, and pages.

use serde_json::Value;
use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::{Abilities, AgentBuilder, Caller, Tool};
use support::mcp::{request, request_from, send};
use support::*;

#[derive(serde::Serialize, schemars::JsonSchema)]
struct File {
    content: String,
}

struct Library;

/// Reads files.
#[skill(name = "library", undocumented_params)]
impl Library {
    /// Reads a file of this many lines.
    #[tool(output = File, max_result_bytes = 2000)]
    fn read(lines: usize) -> Result<Reply, ToolError> {
        let file = File {
            content: "a \"line\"\n".repeat(lines),
        };
        Ok(Reply::json(&file)?
            .with_text(file.content)
            .with_link("files://index", "Index"))
    }

    /// Runs a statement.
    #[tool]
    fn run(#[param(pattern = "(?i)^create table")] sql: &str) -> usize {
        sql.len()
    }

    /// Shows a page.
    #[tool(access = "admin", ui = "../../examples/src/bin/sales/chart.html")]
    fn accounts() {}

    /// Shows a map.
    #[tool(ui = "../../examples/src/bin/sales/chart.html", ui_connect = ["wss://live.example.com"], ui_load = ["https://*.example.com"])]
    fn map() {}

    /// Moves the map.
    #[tool(ui_only)]
    fn pan() {}

    /// Finds books.
    #[resource(uri = "books://{ids}/find{?tags,years*}")]
    fn find(ids: Vec<u8>, tags: Option<Vec<String>>, years: Option<Vec<u16>>) -> String {
        format!("{ids:?} {tags:?} {years:?}")
    }
}

async fn served(builder: AgentBuilder) -> (Agent, String) {
    let settings = Mcp::new()
        .bearer_token("reader-token", Caller::new("ann"))
        .title("The library")
        .icon("https://example.com/a.png");
    let agent = builder
        .add_skill(Library)
        .mcp(settings)
        .build()
        .await
        .unwrap();
    let url = serve(axum::Router::new().fallback_service(McpService::new(&agent).unwrap())).await;
    (agent, url)
}

async fn ask(url: &str, method: &str, params: Value) -> Value {
    let mut answer = send(request(url, "reader-token", method, params)).await;
    answer
        .get("error")
        .cloned()
        .unwrap_or_else(|| answer["result"].take())
}

#[tokio::test]
async fn a_model_reads_a_text_once_and_a_client_gets_its_data_too() {
    let (agent, url) = served(Agent::builder("test")).await;
    let read = async |lines: usize| {
        ask(
            &url,
            "tools/call",
            json!({ "name": "read", "arguments": { "lines": lines } }),
        )
        .await
    };
    let link = json!({ "type": "resource_link", "uri": "files://index", "name": "Index" });
    let whole = read(1).await;
    assert_eq!(
        whole["content"],
        json!([{ "type": "text", "text": "a \"line\"\n" }, link])
    );
    assert_eq!(
        whole["structuredContent"],
        json!({ "content": "a \"line\"\n" })
    );
    assert_eq!(
        agent.tool("read").unwrap().output_schema().unwrap()["required"],
        json!(["content"])
    );
    let elsewhere = agent.call("read", r#"{"lines": 1}"#).await.unwrap();
    assert_eq!(
        elsewhere.text_for(&Abilities::new()),
        "a \"line\"\n\n[Link to Index: files://index]"
    );

    assert_has(
        &read(500).await["structuredContent"],
        &["_skillbase_notes", "page 1 of"],
    );
}

#[tokio::test]
async fn the_server_gives_its_own_name_and_version() {
    const KEY: &str = "io.modelcontextprotocol/serverInfo";
    for (builder, version) in [
        (Agent::builder("test"), "0.0.0"),
        (Agent::builder("test").version("2.3.4"), "2.3.4"),
    ] {
        let (_, url) = served(builder).await;
        let about = json!({ "name": "test", "title": "The library", "version": version, "icons": [{ "src": "https://example.com/a.png" }] });
        assert_eq!(
            ask(&url, "server/discover", json!({})).await["_meta"][KEY],
            about
        );
        for (method, params) in [
            ("tools/call", json!({ "name": "map" })),
            ("tools/list", json!({})),
            ("resources/read", json!({ "uri": "books://1/find" })),
        ] {
            assert_eq!(
                ask(&url, method, params).await["_meta"][KEY],
                json!({ "name": "test", "version": version }),
                "{method}"
            );
        }
    }
}

#[tokio::test]
async fn lists_may_be_cached_only_while_the_skills_are_steady() {
    let ttl = async |url: &str, method: &str| {
        let list = ask(url, method, json!({})).await;
        assert_eq!(list["cacheScope"], "private");
        list["ttlMs"].as_u64().unwrap()
    };
    let (agent, url) = served(Agent::builder("test")).await;
    for method in [
        "tools/list",
        "prompts/list",
        "resources/list",
        "resources/templates/list",
    ] {
        assert_eq!(ttl(&url, method).await, 60_000);
    }
    agent.add_skill("math").await.unwrap();
    assert_eq!(ttl(&url, "tools/list").await, 0);
    let (_, url) = served(Agent::builder("test").on_session(|plan| async { Ok(plan) })).await;
    assert_eq!(ttl(&url, "tools/list").await, 0);
}

#[tokio::test]
async fn lists_in_a_uri_are_read_as_rfc_6570_expands_them() {
    let (_, url) = served(Agent::builder("test")).await;
    for (uri, read) in [
        (
            "books://1,2/find?tags=a,b%2Cc,007&years=1999&years=2001",
            r#"[1, 2] Some(["a", "b,c", "007"]) Some([1999, 2001])"#,
        ),
        (
            "books://1/find?tags=%5Bdraft%5D&years=1999",
            r#"[1] Some(["[draft]"]) Some([1999])"#,
        ),
        (
            "books://1/find?tags=%5B%22a%22%2C%22b%22%5D&years=",
            r#"[1] Some(["a", "b"]) None"#,
        ),
        (
            "books://%5B1%5D/find?tags=%5B1%5D",
            r#"[1] Some(["[1]"]) None"#,
        ),
        ("books://1/find?tags=a%2Cb", r#"[1] Some(["a,b"]) None"#),
    ] {
        assert_eq!(
            ask(&url, "resources/read", json!({ "uri": uri })).await["contents"][0]["text"],
            read,
            "{uri}"
        );
    }
    assert_has(
        ask(
            &url,
            "resources/read",
            json!({ "uri": "books://1/find?tags=a,.." }),
        )
        .await,
        &["neither a `..` part"],
    );
}

#[tokio::test]
async fn a_pattern_that_javascript_cannot_compile_is_described_and_still_checked() {
    let agent = agent_with(Library).await;
    let published = skillbase::mcp::definition(&agent.tool("run").unwrap()).unwrap();
    assert_eq!(
        published["inputSchema"]["properties"]["sql"],
        json!({ "type": "string", "description": "Matches the pattern (?i)^create table." })
    );
    assert_eq!(
        said(&agent, "run", json!({ "sql": "CREATE TABLE" })).await,
        "12"
    );
    assert_has(
        said(&agent, "run", json!({ "sql": "drop" })).await,
        &["Invalid arguments"],
    );

    let foreign = json!({ "type": "string", "pattern": "(?i)a" });
    let output = json!({ "type": "object", "properties": { "pattern": { "oneOf": [foreign, true], "not": foreign } }, "patternProperties": { "\\Ax": true }, "additionalProperties": false });
    let agent = agent_with(skill_of([
        raw_echo("echo", json!({ "type": "object" })).raw_output(output)
    ]))
    .await;
    let published = skillbase::mcp::definition(&agent.tool("echo").unwrap()).unwrap();
    let loosened = json!({ "anyOf": [{ "type": "string", "description": "Matches the pattern (?i)a." }, true] });
    assert_eq!(
        published["outputSchema"],
        json!({ "type": "object", "properties": { "pattern": loosened }, "description": "Keys match \\Ax." })
    );
}

#[tokio::test]
async fn a_page_has_its_policy_and_its_tools_access_level() {
    let (agent, url) =
        served(Agent::builder("test").disclosure(skillbase::Disclosure::Search)).await;
    let shows_apps = json!({ "extensions": { "io.modelcontextprotocol/ui": { "mimeTypes": ["text/html;profile=mcp-app"] } } });
    let listed = send(request_from(
        shows_apps,
        &url,
        "reader-token",
        "tools/list",
        json!({}),
    ))
    .await;
    assert_has(
        listed,
        &[
            r#""resourceUri":"ui://tools/map.html""#,
            r#""visibility":["app"]"#,
        ],
    );
    let page = ask(
        &url,
        "resources/read",
        json!({ "uri": "ui://tools/map.html" }),
    )
    .await;
    let policy = json!({ "connectDomains": ["wss://live.example.com"], "resourceDomains": ["https://*.example.com"], "frameDomains": [] });
    assert_eq!(page["contents"][0]["_meta"]["ui"]["csp"], policy);
    assert_has(
        ask(
            &url,
            "resources/read",
            json!({ "uri": "ui://tools/accounts.html" }),
        )
        .await,
        &["no such resource"],
    );

    assert!(!tool_names(&agent.catalog()).contains(&"pan".to_owned()));
    assert_lacks(
        said(
            &agent,
            "search_tools",
            json!({ "query": "pan moves the map" }),
        )
        .await,
        &["Moves the map"],
    );
    assert_lacks(
        said(
            &agent,
            "call_tool",
            json!({ "name": "pan", "arguments": {} }),
        )
        .await,
        &["Done"],
    );

    let tool = || Tool::raw("t", "Shows.", json!({ "type": "object" }), |_| async {});
    assert_has(
        tool()
            .ui("<p>")
            .ui_load(["https://a.example; script-src *"])
            .check()
            .unwrap_err(),
        &["is not an origin"],
    );
    assert_has(
        tool().ui_load(["https://a.example"]).check().unwrap_err(),
        &["has no page"],
    );
    assert_has(
        tool().icon("javascript:alert(1)").check().unwrap_err(),
        &["https://"],
    );
}

#[tokio::test]
async fn a_model_cannot_reach_a_pages_tool_through_another() {
    let (_, url) =
        served(Agent::builder("test").disclosure(skillbase::Disclosure::Progressive)).await;
    let shows_apps = json!({ "extensions": { "io.modelcontextprotocol/ui": {} } });
    let call = async |params| {
        send(request_from(
            shows_apps.clone(),
            &url,
            "reader-token",
            "tools/call",
            params,
        ))
        .await
    };
    assert_has(call(json!({ "name": "pan" })).await, &["Done"]);
    let script = json!({ "name": "run_skill_script", "arguments": { "skill_name": "library", "script_name": "pan" } });
    assert_has(call(script).await, &["There is no tool `pan`"]);
}
