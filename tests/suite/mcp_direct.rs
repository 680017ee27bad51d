//! A plain `tools/call` or `tools/list` is answered without rmcp. Here generated requests, valid and not, are sent both ways.
//!
//! A parameter that nobody knows sends a request through rmcp, which ignores it.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::Request;
use fastrand::Rng;
use futures_util::StreamExt;
use serde_json::Value;
use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::{Access, CallContext, Caller, Environment, Tool};
use support::*;
use tower_service::Service;

use crate::cli::{PROBE, start_mcp};

const VERSION: &str = r#""io.modelcontextprotocol/protocolVersion":"#;
const CAPABILITIES: &str = r#""io.modelcontextprotocol/clientCapabilities":"#;
/// Of one length, so that both ways report a syntax error at the same column.
const THROUGH_RMCP: &str = r#""x":0,"#;
const AS_IT_IS: &str = "      ";

/// Usually the first.
fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[if rng.u8(..14) == 0 {
        rng.usize(..choices.len())
    } else {
        0
    }]
    .clone()
}

fn meta(rng: &mut Rng) -> String {
    let version = pick(
        rng,
        &[
            r#""2026-07-28""#,
            r#""2025-11-25""#,
            r#""2027-01-01""#,
            "7",
            "null",
            r#""2026\u002d07-28""#,
        ],
    );
    let capabilities = pick(
        rng,
        &[
            "{}",
            r#"{"elicitation":{"form":{}}}"#,
            r#"{"roots":7}"#,
            "[]",
            "null",
        ],
    );
    let nested = |levels: usize| format!(r#","n":{}{}"#, "[".repeat(levels), "]".repeat(levels));
    let more = [
        String::new(),
        r#","progressToken":1"#.into(),
        r#","io.modelcontextprotocol/logLevel":"debug""#.into(),
        r#","io.modelcontextprotocol/clientInfo":7"#.into(),
        r#","traceparent":"00-1""#.into(),
        r#","n":1e999"#.into(),
        r#","n":"\ud800""#.into(),
        format!(r#",{VERSION}"2025-06-18""#),
        nested(rng.usize(50..70)),
        nested(rng.usize(120..130)),
        format!(r#","n":"{}""#, "a".repeat(rng.usize(8000..8300))),
        format!(r#","n":[{}0]"#, "0,".repeat(50_001)),
    ];
    let whole = format!(
        r#","_meta":{{{VERSION}{version},{CAPABILITIES}{capabilities}{}}}"#,
        pick(rng, &more)
    );
    let lacking = format!(r#","_meta":{{{VERSION}{version}}}"#);
    pick(
        rng,
        &[
            &whole,
            &lacking,
            "",
            r#","_meta":{}"#,
            r#","_meta":null"#,
            r#","_meta":[]"#,
        ],
    )
    .to_owned()
}

/// A message with `@` where the unknown parameter may go.
fn message(rng: &mut Rng, id: &str, name: &str) -> String {
    let large = format!(
        r#","arguments":{{"query":"{}"}}"#,
        "é".repeat(rng.usize(..40_000))
    );
    let arguments = [
        r#","arguments":{"query":"a"}"#,
        "",
        r#","arguments":null"#,
        r#","arguments":"{\"query\":1}""#,
        r#","arguments":[]"#,
        r#","arguments":{"query":1e999}"#,
        &large,
    ];
    let arguments = arguments[rng.usize(..arguments.len())];
    let more = pick(
        rng,
        &[
            "",
            r#","requestState":"s""#,
            r#","requestState":null"#,
            r#","inputResponses":{}"#,
            r#","task":{}"#,
            r#","name":"other""#,
            r#","arguments":{}"#,
        ],
    );
    let name = pick(rng, &[json!(name), json!(7), json!(null)]);
    let params = format!(r#"{{@"name":{name}{arguments}{}{more}}}"#, meta(rng));
    let as_list = format!(r#"[{name},{{}},{{{VERSION}"2026-07-28",{CAPABILITIES}{{}}}}]"#);
    format!(
        r#"{{"jsonrpc":{},"id":{id},"method":{},"params":{}{}}}{}"#,
        pick(rng, &[r#""2.0""#, r#""1.0""#, "2"]),
        pick(
            rng,
            &[r#""tools/call""#, r#""tools\/call""#, r#""tools/Call""#]
        ),
        pick(rng, &[&params, &as_list]),
        pick(rng, &["", r#","result":{}"#, r#","id":9"#]),
        pick(rng, &["", " ", "x", "{}"]),
    )
}

/// Each header with the values that it is sent with, which may be none or several.
fn headers(rng: &mut Rng, name: &str) -> Vec<(&'static str, Vec<String>)> {
    let encoded = "=?base64?ZWNobw==?=";
    let choices: [(&str, &[&[&str]]); 10] = [
        (
            "authorization",
            &[&["Bearer token"], &["Bearer other"], &[]],
        ),
        (
            "host",
            &[
                &["localhost:8000"],
                &["127.0.0.1"],
                &["[::1]:1"],
                &["LOCALHOST"],
                &["tools.example:8443"],
                &["tools.example:1"],
                &["tools.example"],
                &["other.example"],
                &["localhost.other.example"],
                &["localhost@other.example"],
                &["other.example@localhost"],
                &["localhost:x"],
                &["localhost:99999"],
                &["::1"],
                &[""],
                &[],
                &["localhost", "other.example"],
            ],
        ),
        (
            "origin",
            &[
                &[],
                &["http://localhost:1"],
                &["https://other.example"],
                &["null"],
                &[""],
            ],
        ),
        (
            "accept",
            &[
                &["application/json, text/event-stream"],
                &["text/event-stream,application/json"],
                &["application/json"],
                &["*/*"],
                &["application/json;q=0, text/event-stream"],
                &["application/json", "text/event-stream"],
                &[],
            ],
        ),
        (
            "content-type",
            &[
                &["application/json"],
                &["application/json; charset=utf-8"],
                &["text/plain"],
                &["text/plain", "application/json"],
                &[],
            ],
        ),
        (
            "mcp-protocol-version",
            &[
                &["2026-07-28"],
                &["2025-11-25"],
                &["2027-01-01"],
                &["2026-07-28", "2026-07-28"],
                &[],
            ],
        ),
        (
            "mcp-method",
            &[
                &["tools/call"],
                &["tools/list"],
                &["tools/call", "tools/call"],
                &[],
            ],
        ),
        (
            "mcp-name",
            &[&[name], &["other"], &[encoded], &[name, name], &[]],
        ),
        ("mcp-session-id", &[&[], &["a"], &["a", "b"]]),
        ("mcp-param-query", &[&[], &["a"], &["b"]]),
    ];
    let sent = |values: &[&str]| values.iter().map(|value| value.to_string()).collect();
    choices
        .map(|(header, values)| (header, sent(pick(rng, values))))
        .into()
}

/// Its hook notes whether each call ran in a task, which only rmcp spawns.
async fn service(ways: &Events) -> McpService {
    let query = json!({ "type": "object", "properties": { "query": { "type": "string" } } });
    let in_header = json!({ "type": "object", "properties": { "query": { "type": "string", "x-mcp-header": "query" } } });
    let tools = [
        raw_echo("echo", query.clone()).read_only(),
        raw_echo("change", query.clone()),
        raw_echo("routed", in_header).read_only(),
        raw_echo("restricted", query.clone())
            .access(Access::Admin)
            .read_only(),
        raw_echo("approved", query.clone()).approval(),
        Tool::raw("fail", "Fails.", query.clone(), |_: Value| async {
            Err::<(), _>(ToolError::new("No."))
        })
        .read_only(),
        Tool::raw("slow", "Takes a while.", query.clone(), |_: Value| async {
            tokio::time::sleep(Duration::from_secs(40)).await;
            "At last."
        }),
        Tool::raw(
            "report",
            "Reports.",
            query,
            |_: Value, call: CallContext| async move {
                call.report(skillbase::Progress::new(1));
                skillbase::mcp::Client::of(&call)
                    .unwrap()
                    .log("info", "A note.")
                    .await;
                call.request().unwrap().json().clone()
            },
        )
        .read_only(),
    ];
    let ways = ways.clone();
    let agent = Agent::builder("test")
        .environment(Environment::empty())
        .mcp(
            Mcp::new()
                .bearer_token("token", Caller::default())
                .allow_host("tools.example:8443"),
        )
        .add_skill(skill_of(tools))
        .after_call(move |_, _| ways.add(tokio::task::try_id().map_or("direct", |_| "rmcp")));
    McpService::new(&agent.build().await.unwrap()).unwrap()
}

/// A sealed state is never the same twice.
fn without_state(body: &str) -> String {
    match body.split_once(r#""requestState":""#) {
        Some((start, rest)) => format!("{start}{}", rest.split_once('"').unwrap().1),
        None => body.to_owned(),
    }
}

#[tokio::test]
async fn over_http_both_ways_give_the_same_status_headers_and_body() {
    let (ways, mut rng) = (Events::default(), Rng::with_seed(20));
    let mut service = service(&ways).await;
    let (mut direct, mut statuses) = (0, std::collections::BTreeSet::new());
    for _ in 0..4000 {
        let names = [
            "echo",
            "echo",
            "routed",
            "restricted",
            "approved",
            "fail",
            "report",
            "Echo",
            "nothing",
            "",
            " echo",
            "=?base64?ZWNobw==?=",
        ];
        let name = names[rng.usize(..names.len())];
        let id = pick(
            &mut rng,
            &[
                "1",
                "-1",
                "0",
                r#""a""#,
                r#""""#,
                "1.0",
                "1.5",
                "1e2",
                "9223372036854775808",
                "null",
                "true",
                "[1]",
                r#""\u00e9\n""#,
            ],
        );
        let (body, headers) = (message(&mut rng, id, name), headers(&mut rng, name));
        let method = pick(&mut rng, &["POST", "PUT", "GET", "DELETE"]);
        let mut send = async |parameter: &str| {
            let mut request = Request::builder().method(method);
            for (header, values) in &headers {
                request = values
                    .iter()
                    .fold(request, |request, value| request.header(*header, value));
            }
            let request = request
                .body(Body::from(body.replace('@', parameter)))
                .unwrap();
            let (head, body) = service.call(request).await.unwrap().into_parts();
            let body = to_bytes(Body::new(body), usize::MAX).await.unwrap();
            (
                head.status.as_u16(),
                head.headers,
                without_state(str::from_utf8(&body).unwrap()),
            )
        };
        let through_rmcp = send(THROUGH_RMCP).await;
        let ran = ways.take();
        assert!(
            !ran.contains(&"direct".to_owned()) || !body.contains('@'),
            "{body:.500}"
        );
        assert_eq!(
            send(AS_IT_IS).await,
            through_rmcp,
            "{method} {headers:?} {body:.500}"
        );
        let ran_again = ways.take();
        assert_eq!(ran_again.len(), ran.len());
        // Parameters as a list have no place for the unknown one, and must never be taken.
        assert!(body.contains('@') || ran_again.is_empty(), "{body:.500}");
        direct += usize::from(ran_again == ["direct"]);
        statuses.insert(through_rmcp.0);
    }
    assert!(direct > 400, "only {direct} calls were answered directly");
    for status in [200, 400, 401, 403, 404, 405, 406, 413, 415] {
        assert!(statuses.contains(&status), "no request got {status}");
    }
}

/// A client's usual request. `more` has the headers of its protocol version.
async fn post(
    service: &McpService,
    more: &[(&str, &str)],
    body: String,
) -> axum::http::Response<Body> {
    let usual = [
        ("authorization", "Bearer token"),
        ("host", "localhost"),
        ("accept", "application/json, text/event-stream"),
        ("content-type", "application/json"),
    ];
    let request = usual
        .iter()
        .chain(more)
        .fold(Request::post("/"), |request, (name, value)| {
            request.header(*name, *value)
        });
    let response = service
        .clone()
        .call(request.body(Body::from(body)).unwrap())
        .await;
    response.unwrap().map(Body::new)
}

/// The status, and the messages in a body of either form.
async fn messages(response: axum::http::Response<Body>) -> (u16, Vec<Value>) {
    let status = response.status().as_u16();
    let body = to_bytes(response.into_body(), usize::MAX).await.unwrap();
    let lines = str::from_utf8(&body).unwrap().lines();
    let parsed = lines.filter_map(|line| line.trim_start_matches("data:").parse().ok());
    (status, parsed.collect())
}

fn is_stream(response: &axum::http::Response<Body>) -> bool {
    let kind = response.headers().get("content-type");
    kind.is_some_and(|kind| kind == "text/event-stream")
}

async fn start_session(service: &McpService) -> String {
    let response = post(service, &[], openings()[0].to_string()).await;
    let id = response.headers()["mcp-session-id"]
        .to_str()
        .unwrap()
        .to_owned();
    let ready = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    post(service, &in_session(&id), ready.to_string()).await;
    id
}

async fn end_session(service: &McpService, id: &str) {
    let end = Request::delete("/")
        .header("authorization", "Bearer token")
        .header("host", "localhost")
        .header("mcp-session-id", id);
    let ended = service.clone().call(end.body(Body::empty()).unwrap()).await;
    assert_eq!(ended.unwrap().status(), 204);
}

fn in_session(id: &str) -> [(&str, &str); 2] {
    [
        ("mcp-session-id", id),
        ("mcp-protocol-version", "2025-11-25"),
    ]
}

fn call_of(tool: &str) -> String {
    json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": tool } })
        .to_string()
}

#[tokio::test(start_paused = true)]
async fn in_a_session_both_ways_give_the_same_messages() {
    let (ways, mut rng) = (Events::default(), Rng::with_seed(20));
    let service = service(&ways).await;
    let (session, mut direct) = (start_session(&service).await, 0);
    for id in 1..2000 {
        let names = [
            "echo",
            "echo",
            "change",
            "routed",
            "restricted",
            "approved",
            "fail",
            "report",
            "nothing",
        ];
        let name = names[rng.usize(..names.len())];
        let body = message(&mut rng, &id.to_string(), name);
        let usual_meta = format!(r#"{VERSION}"2026-07-28",{CAPABILITIES}{{}}"#);
        let own_meta = [
            r#""n":0"#,
            r#""progressToken":2"#,
            r#""progressToken":[]"#,
            &usual_meta,
        ];
        let body = body.replace(&usual_meta, own_meta[rng.usize(..own_meta.len())]);
        let mut headers = vec![
            ("mcp-session-id", pick(&mut rng, &[&*session, "other"])),
            (
                "mcp-protocol-version",
                pick(&mut rng, &["2025-11-25", "2025-06-18", "2025-03-26", "1"]),
            ),
        ];
        headers.extend(pick(
            &mut rng,
            &[
                None,
                Some(("mcp-method", "ping")),
                Some(("mcp-name", "other")),
                Some(("origin", "https://other.example")),
            ],
        ));
        let response = post(&service, &headers, body.replace('@', THROUGH_RMCP)).await;
        let rmcp_streams = is_stream(&response);
        let through_rmcp = messages(response).await;
        let ran = ways.take().len();
        let response = post(&service, &headers, body.replace('@', AS_IT_IS)).await;
        let is_direct = rmcp_streams && !is_stream(&response);
        assert_eq!(
            messages(response).await,
            through_rmcp,
            "{headers:?} {body:.500}"
        );
        assert_eq!(ways.take().len(), ran);
        if ran == 1 && is_direct {
            direct += 1;
            // Any other call may have something to send first.
            assert!(
                ["echo", "change", "restricted", "fail"].contains(&name),
                "{headers:?} {body:.500}"
            );
        }
    }
    assert!(direct > 150, "only {direct} calls were answered directly");
}

#[tokio::test]
async fn both_ways_give_the_same_list() {
    let service = service(&Events::default()).await;
    let session = start_session(&service).await;
    let stateless = [
        ("mcp-protocol-version", "2026-07-28"),
        ("mcp-method", "tools/list"),
    ];
    let meta = format!(r#"{{{VERSION}"2026-07-28",{CAPABILITIES}{{}}}}"#);
    for (headers, meta) in [(in_session(&session), "{}"), (stateless, &meta)] {
        for more in [
            "",
            r#","cursor":"2""#,
            r#","cursor":null"#,
            r#","name":"echo""#,
        ] {
            let body = format!(
                r#"{{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{{@"_meta":{meta}{more}}}}}"#
            );
            let through_rmcp =
                messages(post(&service, &headers, body.replace('@', THROUGH_RMCP)).await).await;
            let response = post(&service, &headers, body.replace('@', AS_IT_IS)).await;
            if more.is_empty() {
                assert_eq!(response.headers()["content-type"], "application/json");
                assert_eq!(through_rmcp.1[0]["result"]["tools"][0]["name"], "echo");
            }
            assert_eq!(messages(response).await, through_rmcp, "{body}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_plain_call_in_a_session_keeps_its_id_and_its_stream_can_be_resumed() {
    let ways = Events::default();
    let service = service(&ways).await;
    let session = start_session(&service).await;
    let slow = post(&service, &in_session(&session), call_of("slow")).await;
    assert_eq!(slow.headers()["content-type"], "text/event-stream");
    let first = slow
        .into_body()
        .into_data_stream()
        .next()
        .await
        .unwrap()
        .unwrap();
    let event = str::from_utf8(&first)
        .unwrap()
        .lines()
        .find_map(|line| line.strip_prefix("id: "))
        .unwrap();

    let (_, same_id) = messages(post(&service, &in_session(&session), call_of("echo")).await).await;
    assert_has(&same_id[0], &["another with its ID is still open"]);

    let resume = Request::get("/")
        .header("authorization", "Bearer token")
        .header("host", "localhost")
        .header("accept", "text/event-stream")
        .header("mcp-session-id", &session)
        .header("last-event-id", event);
    let resumed = service
        .clone()
        .call(resume.body(Body::empty()).unwrap())
        .await;
    assert_has(
        &messages(resumed.unwrap().map(Body::new)).await.1[0],
        &["At last."],
    );
    let (_, afterwards) =
        messages(post(&service, &in_session(&session), call_of("echo")).await).await;
    assert_eq!(afterwards[0]["result"]["isError"], false);
    assert_eq!(ways.take().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_plain_call_in_a_session_outlives_a_connection_that_is_lost_at_once() {
    let ways = Events::default();
    let service = service(&ways).await;
    let session = start_session(&service).await;
    let headers = in_session(&session);
    let lost = post(&service, &headers, call_of("slow"));
    tokio::time::timeout(Duration::from_millis(1), lost)
        .await
        .unwrap_err();

    tokio::time::sleep(Duration::from_secs(39)).await;
    assert!(ways.take().is_empty());
    tokio::time::sleep(Duration::from_secs(2)).await;
    assert_eq!(ways.take().len(), 1);
    let (_, afterwards) = messages(post(&service, &headers, call_of("echo")).await).await;
    assert_eq!(afterwards[0]["result"]["isError"], false);
}

#[tokio::test(start_paused = true)]
async fn a_plain_call_in_a_session_stops_when_it_is_cancelled_or_its_session_ends() {
    let ended = Events::default();
    let service = service(&ended).await;
    let session = start_session(&service).await;
    let headers = in_session(&session);

    let slow = post(&service, &headers, call_of("slow")).await;
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } });
    post(&service, &headers, cancel.to_string()).await;
    let started = tokio::time::Instant::now();
    assert_eq!(messages(slow).await, (200, vec![]));
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(ended.take().len(), 1);

    let slow = post(&service, &headers, call_of("slow")).await;
    end_session(&service, &session).await;
    messages(slow).await;
    tokio::time::sleep(Duration::from_secs(1)).await;
    assert_eq!(ended.take().len(), 1);
    assert!(started.elapsed() < Duration::from_secs(5));
}

#[tokio::test(start_paused = true)]
async fn a_call_whose_session_ends_before_it_has_a_stream_is_answered_without_one() {
    let service = service(&Events::default()).await;
    let session = start_session(&service).await;
    let headers = in_session(&session);
    // The request is not polled from its start until its session has ended and its stream is due.
    let mut slow = std::pin::pin!(post(&service, &headers, call_of("slow")));
    assert!(futures_util::poll!(&mut slow).is_pending());
    tokio::time::advance(Duration::from_millis(20)).await;
    end_session(&service, &session).await;
    let response = slow.await;
    assert!(!is_stream(&response));
    let (status, answers) = messages(response).await;
    assert_eq!(status, 200);
    assert_has(&answers[0], &["was cancelled"]);
}

#[tokio::test(start_paused = true)]
async fn a_cancellation_that_came_too_late_does_not_stop_the_next_call_with_its_id() {
    let service = service(&Events::default()).await;
    let session = start_session(&service).await;
    let headers = in_session(&session);
    post(&service, &headers, call_of("echo")).await;
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } });
    let late = post(&service, &headers, cancel.to_string()).await;
    assert_eq!(late.status(), 202);
    let (_, answers) = messages(post(&service, &headers, call_of("slow")).await).await;
    assert_has(&answers[0], &["At last."]);
}

/// The lines that the probe writes for `lines`, sorted, and how many calls rmcp was given.
fn over_stdio(opening: &Value, lines: &[String]) -> (Vec<String>, usize) {
    let log = tempfile::NamedTempFile::new().unwrap();
    let (mut probe, mut input, mut output) = start_mcp(
        Command::new(PROBE)
            .env("SKILLBASE_LOG", "rmcp::service=debug")
            .stderr(log.reopen().unwrap()),
    );
    writeln!(input, "{opening}").unwrap();
    assert_has(output.next().unwrap().unwrap(), &["result"]);
    let mut answers: Vec<String> = std::thread::scope(|scope| {
        scope.spawn(move || {
            lines
                .iter()
                .for_each(|line| writeln!(input, "{line}").unwrap())
        });
        output.map(Result::unwrap).collect()
    });
    assert!(probe.wait().unwrap().success());
    answers.sort();
    let log = std::fs::read_to_string(log.path()).unwrap();
    (answers, log.matches("received request").count())
}

fn openings() -> [Value; 2] {
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
    let meta: Value = format!(r#"{{{VERSION}"2026-07-28",{CAPABILITIES}{{}}}}"#)
        .parse()
        .unwrap();
    [
        json!({ "jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "id": 0, "method": "tools/list", "params": { "_meta": meta } }),
    ]
}

#[test]
fn over_stdio_both_ways_give_the_same_lines() {
    let mut rng = Rng::with_seed(20);
    for opening in openings() {
        let mut line = |n: usize| {
            let name = ["search", "ping", "refuse", "explode", "nothing"][n % 5];
            let id = pick(
                &mut rng,
                &[
                    format!("{n}"),
                    format!(r#""{n}""#),
                    format!("{n}.5"),
                    "null".into(),
                ],
            );
            message(&mut rng, &id, name)
        };
        let lines: Vec<String> = (10..1010).map(&mut line).collect();
        let send = |parameter: &str| {
            over_stdio(
                &opening,
                &Vec::from_iter(lines.iter().map(|line| line.replace('@', parameter))),
            )
        };
        let ((answers, to_rmcp), (expected, all)) = (send(AS_IT_IS), send(THROUGH_RMCP));
        assert_eq!(answers.len(), expected.len());
        answers
            .iter()
            .zip(&expected)
            .for_each(|(answer, expected)| assert_eq!(answer, expected));
        assert!(
            all - to_rmcp > 400,
            "rmcp was given {to_rmcp} of {all} calls"
        );
    }
}

#[test]
fn a_plain_call_that_is_cancelled_gets_no_answer() {
    let call = |id: u8| json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": { "name": "stall" } });
    let cancel = json!({ "jsonrpc": "2.0", "method": "notifications/cancelled", "params": { "requestId": 1 } });
    let (answers, _) = over_stdio(
        &openings()[0],
        &[call(1), call(2), cancel].map(|line| line.to_string()),
    );
    assert_eq!(answers.len(), 1, "{answers:?}");
    assert_has(&answers[0], &[r#""id":2"#, r#""isError":true"#]);
}

/// Ends the input while a large answer is being serialised. Tells whether it came whole, and whether the server succeeded.
fn large_answer_at_the_end(deadline_millis: &str) -> (bool, bool) {
    const BYTES: usize = 64 << 20;
    let (mut server, mut input, mut output) = start_mcp(
        Command::new(env!("CARGO_BIN_EXE_stress"))
            .env("SKILLBASE_MCP_MAX_LINE_BYTES", (2 * BYTES).to_string())
            .env("S_DEADLINE_MS", deadline_millis),
    );
    // No call is answered directly until the handshake is over.
    for line in [openings()[0].to_string(), call_of("ping")] {
        writeln!(input, "{line}").unwrap();
        output.next().unwrap().unwrap();
    }
    // The second call ends while the first one's answer is being serialised.
    let calls = [
        json!({ "name": "big", "arguments": { "bytes": BYTES } }),
        json!({ "name": "nap", "arguments": { "millis": 300 } }),
    ];
    for (id, params) in calls.iter().enumerate() {
        let call = json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params });
        writeln!(input, "{call}").unwrap();
    }
    drop(input);
    let lengths = Vec::from_iter(output.map(|line| line.unwrap().len()));
    (
        lengths.len() == 2 && lengths.iter().any(|length| *length > BYTES),
        server.wait().unwrap().success(),
    )
}

#[test]
fn an_answer_that_is_slow_to_serialise_is_written_after_the_input_ends() {
    // On a busy machine, a debug build needs longer than the default deadline.
    assert_eq!(large_answer_at_the_end("600000"), (true, true));
}

#[test]
fn a_server_whose_deadline_cuts_an_answer_short_does_not_succeed() {
    // A fast machine may be done in time.
    let (is_whole, has_succeeded) = large_answer_at_the_end("500");
    assert!(is_whole || !has_succeeded);
}

#[test]
fn a_second_handshake_keeps_the_version_that_was_agreed() {
    let mut again = openings()[0].clone();
    (again["id"], again["params"]["protocolVersion"]) = (1.into(), "2026-07-28".into());
    let (mut probe, mut input, mut output) = start_mcp(&mut Command::new(PROBE));
    let mut ask = |line: &str| {
        writeln!(input, "{line}").unwrap();
        output.next().unwrap().unwrap()
    };
    ask(&openings()[0].to_string());
    assert_has(ask(&again.to_string()), &["2025-11-25"]);
    let call = r#"{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{@"name":"ping"}}"#;
    assert_eq!(
        ask(&call.replace('@', AS_IT_IS)),
        ask(&call.replace('@', THROUGH_RMCP))
    );
    drop(input);
    probe.wait().unwrap();
}

#[tokio::test]
async fn the_server_ends_once_its_answers_cannot_be_written() {
    use tokio::io::{AsyncBufReadExt, AsyncWriteExt};
    let mut probe = tokio::process::Command::new(PROBE)
        .arg("mcp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .unwrap();
    let (mut input, output) = (probe.stdin.take().unwrap(), probe.stdout.take().unwrap());
    input
        .write_all(format!("{}\n", openings()[0]).as_bytes())
        .await
        .unwrap();
    tokio::io::BufReader::new(output)
        .lines()
        .next_line()
        .await
        .unwrap();
    let call =
        json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": { "name": "ping" } });
    input
        .write_all(format!("{call}\n").as_bytes())
        .await
        .unwrap();
    tokio::time::timeout(Duration::from_secs(30), probe.wait())
        .await
        .unwrap()
        .unwrap();
}
