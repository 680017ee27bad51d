//! Results that JSON, a `Value` or an output schema cannot hold, and what hosts are told of tools.

use std::collections::BTreeMap;
use std::net::IpAddr;

use chrono::{NaiveDate, NaiveDateTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::providers::Provider;
use skillbase::{CallErrorKind, Caller};
use support::mcp::{request, send};
use support::*;

const WIDE: u128 = 25_000_000_000_000_000_001;

#[derive(Serialize)]
enum Reading {
    Spread { high: f32 },
}

#[derive(Serialize, JsonSchema)]
struct Balance {
    wei: u128,
}

fn as_text<S: Serializer>(number: &u32, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(number)
}

#[derive(Serialize, JsonSchema)]
struct Line {
    #[serde(serialize_with = "as_text")]
    cents: u32,
}

#[derive(Serialize, JsonSchema)]
struct Bill {
    lines: Vec<Line>,
}

#[derive(Serialize, JsonSchema)]
struct Visit {
    at: Option<NaiveDateTime>,
    from: Option<IpAddr>,
    day: Option<NaiveDate>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[allow(dead_code, reason = "only its schema is read")]
enum Who {
    Name(String),
    BadgeId(u32),
}

struct Reports;

/// Reports things.
#[skill(name = "reports", undocumented_params)]
impl Reports {
    /// Divides by zero.
    #[tool]
    fn readings() -> BTreeMap<&'static str, Vec<Option<Reading>>> {
        [(
            "oven",
            vec![
                None,
                Some(Reading::Spread {
                    high: f32::INFINITY,
                }),
            ],
        )]
        .into()
    }

    /// Has no number to give.
    #[tool]
    fn ratio() -> Option<f64> {
        Some(f64::NAN)
    }

    /// Gives a wide integer, with an output schema.
    #[tool]
    fn balance() -> Balance {
        Balance { wei: WIDE }
    }

    /// Gives one without.
    #[tool]
    fn totals() -> Result<Reply, ToolError> {
        let all = (WIDE, i128::MIN, u64::MAX, 1e30, format!("\\\" {WIDE}"));
        Reply::json(&BTreeMap::from([("all", all)]))
    }

    /// Contradicts its schema unless it has no lines.
    #[tool]
    fn bill(lines: u32) -> Bill {
        Bill {
            lines: (0..lines).map(|_| Line { cents: 4711 }).collect(),
        }
    }

    /// Finds no bill.
    #[tool]
    fn last_bill() -> Option<Bill> {
        None
    }

    /// Logs a visit.
    #[tool(destructive = false, open_world = false)]
    fn visit(note: Option<&str>, #[param(flatten)] who: Who) -> Visit {
        _ = (note, who);
        Visit {
            at: None,
            from: None,
            day: None,
        }
    }

    /// Gives its argument back.
    #[tool]
    fn repeat(text: Option<String>) -> String {
        text.unwrap_or_default()
    }

    /// Has nothing to give.
    #[tool]
    fn rest() {}

    /// Gives a table.
    #[tool]
    fn table() -> Reply {
        Reply::llm_output("Sales.")
            .with_media("text/csv", "a,b\n1,2")
            .with_file("q 1.txt", "text/plain", "Good.")
            .with_file("scan.pdf", "application/pdf", [37])
    }
}

async fn over_mcp(tool: &str, arguments: Value) -> Value {
    let builder = Agent::builder("test").mcp(Mcp::new().bearer_token("token", Caller::default()));
    let agent = builder.add_skill(Reports).build().await.unwrap();
    let url = serve(axum::Router::new().fallback_service(McpService::new(&agent).unwrap())).await;
    let params = json!({ "name": tool, "arguments": arguments });
    send(request(&url, "token", "tools/call", params)).await["result"].take()
}

async fn for_gemini(tool: &str) -> Value {
    let session = agent_with(Reports).await.session(Caller::default());
    let reply = json!({ "parts": [{ "functionCall": { "name": tool } }] });
    let turn = Provider::gemini().run(&session, &reply).await.unwrap();
    turn.results()[0]["parts"][0]["functionResponse"]["response"]["output"].clone()
}

#[tokio::test]
async fn a_number_that_json_cannot_hold_fails_the_call_and_is_named() {
    let agent = agent_with(Reports).await;
    let error = agent.call("readings", "").await.unwrap_err();
    assert_eq!(error.kind(), CallErrorKind::Failed);
    assert_has(error, &["ran", "`oven[1].Spread.high` is infinity"]);
    assert_has(agent.call("ratio", "").await.unwrap_err(), &["NaN"]);
}

#[tokio::test]
async fn an_integer_beyond_64_bits_is_never_rounded() {
    let all = json!([
        WIDE.to_string(),
        i128::MIN.to_string(),
        u64::MAX,
        1e30,
        format!("\\\" {WIDE}")
    ]);
    let reply = agent_with(Reports).await.call("totals", "").await.unwrap();
    assert_has(reply.text(), &[&format!("[{WIDE},")]);
    assert_eq!(reply.data().unwrap()["all"], all);
    assert_eq!(for_gemini("totals").await["all"], all);
    assert_eq!(
        over_mcp("totals", json!({})).await["structuredContent"]["all"],
        all
    );
    assert_eq!(over_mcp("balance", json!({})).await["isError"], true);
}

#[tokio::test]
async fn on_mcp_a_result_must_fit_its_output_schema() {
    let (logs, _guard) = Events::of_logs();
    let fitting = over_mcp("bill", json!({ "lines": 0 })).await;
    assert_eq!(fitting["structuredContent"], json!({ "lines": [] }));
    let unfit = over_mcp("bill", json!({ "lines": 1 })).await;
    assert_eq!(
        (&unfit["isError"], &unfit["structuredContent"]),
        (&json!(true), &Value::Null)
    );
    assert_has(unfit, &["`bill` ran"]);
    assert_has(logs.take().concat(), &["ERROR", "`lines[0].cents`"]);
    assert_has(
        said(&agent_with(Reports).await, "bill", json!({ "lines": 1 })).await,
        &["\"4711\""],
    );
}

#[tokio::test]
async fn on_mcp_none_fits_the_output_schema_of_its_struct() {
    let result = over_mcp("last_bill", json!({})).await;
    let tool =
        skillbase::mcp::definition(&agent_with(Reports).await.tool("last_bill").unwrap()).unwrap();
    assert!(jsonschema::is_valid(
        &tool["outputSchema"],
        &result["structuredContent"]
    ));
    assert_eq!(tool["outputSchema"]["properties"]["lines"]["type"], "array");
    assert_eq!(result["content"][0]["text"], "null");
}

async fn visit_for_mcp() -> Value {
    skillbase::mcp::definition(&agent_with(Reports).await.tool("visit").unwrap()).unwrap()
}

#[tokio::test]
async fn an_output_schema_has_only_standard_formats() {
    let schema = visit_for_mcp().await["outputSchema"].to_string();
    assert_eq!(schema.matches("\"format\"").count(), 1, "{schema}");
    assert_has(
        schema,
        &["\"format\":\"date\"", "Format: partial-date-time."],
    );
}

#[tokio::test]
async fn a_hint_that_is_false_is_stated() {
    let hints = json!({ "destructiveHint": false, "openWorldHint": false });
    assert_eq!(visit_for_mcp().await["annotations"], hints);
}

#[tokio::test]
async fn the_keys_of_a_flattened_enum_are_said_to_exclude_each_other() {
    let properties = &visit_for_mcp().await["inputSchema"]["properties"];
    for key in ["name", "badge_id"] {
        assert_eq!(
            properties[key]["description"],
            "Exactly one of name, badge_id."
        );
    }
    assert_eq!(properties["note"]["description"], Value::Null);
}

#[tokio::test]
async fn a_text_file_reaches_the_model_with_its_name() {
    let text = for_gemini("table").await;
    assert_has(
        text.as_str().unwrap(),
        &["Sales.", "a,b\n1,2", "`q 1.txt`", "`scan.pdf`"],
    );
    assert_eq!(text.to_string().matches("Not delivered").count(), 1);
    let file = &over_mcp("table", json!({})).await["content"][2]["resource"];
    assert_eq!(
        (&file["uri"], &file["text"]),
        (&json!("attachment://1/q%201.txt"), &json!("Good."))
    );
}

#[tokio::test]
async fn an_empty_text_is_not_reported_as_done() {
    const EMPTY: &str = "The result is empty.";
    let agent = agent_with(Reports).await;
    for text in ["", " \n"] {
        let arguments = json!({ "text": text });
        let reply = agent.call("repeat", arguments.to_string()).await.unwrap();
        assert_eq!(reply.text(), text);
        assert_eq!(skillbase::swaig::reply_body(&reply)["response"], EMPTY);
        let result = over_mcp("repeat", arguments).await;
        assert_eq!(result["content"][0]["text"], EMPTY);
    }
    assert_eq!(for_gemini("repeat").await, EMPTY);
    let folder = tempfile::tempdir().unwrap();
    let config = folder.path().join("agent.toml");
    std::fs::write(&config, "[[skills]]\nname = \"spare\"").unwrap();
    let config = config.to_str().unwrap();
    let called = crate::cli::desk(&["--config", config, "call", "repeat", r#"{"word": ""}"#]);
    assert_eq!(called.ok(), EMPTY);

    assert_eq!(for_gemini("rest").await, "Done.");
    let result = over_mcp("rest", json!({})).await;
    assert_eq!(result["content"][0]["text"], "Done.");
}
