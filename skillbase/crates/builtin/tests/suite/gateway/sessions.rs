//! Each of our sessions has its own on the server.

use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use serde_json::{Value, json};
use skillbase::testing::Trial;
use skillbase::{Abilities, Caller, PartialArgument, Session};
use support::{assert_has, said_in, serve};
use tokio::sync::{mpsc, watch};

use super::stdio::{Far, NEW, OLD, soon};

const LOST: &[&str] = &["is gone", "Nothing was sent"];

async fn write(session: &Session, text: &str) {
    assert_eq!(
        said_in(session, "draft", json!({ "text": text })).await,
        text
    );
}

async fn read(session: &Session) -> String {
    said_in(session, "draft", json!({})).await
}

#[tokio::test]
async fn what_a_session_leaves_in_a_process_reaches_no_other() {
    for version in [OLD, NEW] {
        let mut far = Far::start(version, json!({})).await;
        let ann = far.session("ann");
        tokio::join!(write(&ann, "private"), write(&ann, "private"));
        assert_eq!(*far.processes.borrow(), (2, 0), "one is for the lists");
        for (session, expected) in [
            (far.session("bob"), "nothing"),
            (far.session("ann"), "nothing"),
            (ann, "private"),
        ] {
            assert_eq!(read(&session).await, expected);
            let page = session.read_uri("far://page").await.unwrap();
            assert_has(page.text_for(&Abilities::new()), &[expected]);
            let letter = session.get_prompt("letter", "{}").await.unwrap();
            assert_eq!(letter.messages()[0].text(), expected);
            let completed = session.complete_prompt("letter", PartialArgument::new("to", ""));
            assert_eq!(completed.await.unwrap(), [expected]);
        }
        far.agent.shutdown().await;
        far.until_ended(4).await;
    }
}

#[tokio::test]
async fn a_shared_server_has_one_process() {
    let far = Far::start(OLD, json!({ "shared": true })).await;
    write(&far.session("ann"), "public").await;
    assert_eq!(read(&far.session("bob")).await, "public");
    assert_eq!(*far.processes.borrow(), (1, 0));
}

#[tokio::test]
async fn an_http_server_without_sessions_is_under_no_limit_on_them() {
    let (first, _) = super::gateway_with(json!({ "max_sessions": 1 })).await;
    let second = first.agent().session(Caller::new("bob"));
    for session in [&first, &second, &first] {
        session.call("files_read", "{}").await.unwrap();
    }
}

#[tokio::test]
async fn at_the_limit_the_longest_idle_session_is_ended_and_told() {
    let mut far = Far::start(OLD, json!({ "max_sessions": 2 })).await;
    let [ann, bob, cy] = ["ann", "bob", "cy"].map(|name| far.session(name));
    write(&bob, "b").await;
    write(&ann, "a").await;
    write(&bob, "b").await;
    write(&cy, "c").await;
    far.until_ended(1).await;
    assert_eq!(read(&bob).await, "b");
    // A model may never see what its client reads, so a tool's call is told as well.
    assert_has(ann.read_uri("far://page").await.unwrap_err(), LOST);
    ann.read_uri("far://page").await.unwrap();
    assert_has(read(&ann).await, LOST);
    assert_eq!(read(&ann).await, "nothing");
}

#[tokio::test]
async fn a_session_that_is_saved_and_restored_keeps_its_own() {
    let far = Far::start(OLD, json!({})).await;
    let ann = far.session("ann");
    write(&ann, "a").await;
    let saved = serde_json::from_value(json!(ann.save())).unwrap();
    assert_eq!(read(&ann.agent().restore(saved)).await, "a");
}

#[tokio::test]
async fn a_caller_with_many_sessions_ends_only_their_own() {
    let far = Far::start(OLD, json!({ "max_sessions": 4 })).await;
    let bob = far.session("bob");
    write(&bob, "b").await;
    for _ in 0..6 {
        write(&far.session("ann"), "a").await;
    }
    assert_eq!(read(&bob).await, "b");
}

#[tokio::test]
async fn a_session_with_a_call_or_a_question_is_never_ended_and_no_caller_takes_all() {
    let mut far = Far::start(OLD, json!({ "max_sessions": 2 })).await;
    let (ann, bob) = (far.session("ann"), far.session("bob"));
    let (working, work) = far.work(&ann).await;
    assert_has(read(&far.session("ann")).await, &["max_sessions"]);
    let (asking, request) = far.work(&bob).await;
    request.ask("Sure?");
    let asked = asking.await.unwrap().unwrap_err();
    assert_has(read(&far.session("cy")).await, &["max_sessions"]);

    work.finish();
    assert_eq!(working.await.unwrap().unwrap().text(), "done");
    let (answered, ()) = tokio::join!(
        bob.answer(asked.pending().unwrap(), [("question", json!({}))]),
        async {
            far.next().await;
            request.finish();
        }
    );
    assert_eq!(answered.unwrap().text(), "done");
}

/// Time is paused only while nothing waits for a process.
pub async fn pass(time: Duration) {
    tokio::time::pause();
    tokio::time::sleep(time).await;
    tokio::time::resume();
}

#[tokio::test]
async fn an_idle_session_is_ended_and_told_but_a_busy_one_is_not() {
    let mut far = Far::start(OLD, json!({ "idle_timeout": 100, "request_timeout": 3600 })).await;
    let (ann, bob) = (far.session("ann"), far.session("bob"));
    write(&ann, "a").await;
    let (working, work) = far.work(&bob).await;
    pass(Duration::from_secs(80)).await;
    assert_eq!(read(&ann).await, "a");
    pass(Duration::from_secs(80)).await;
    assert_eq!(read(&ann).await, "a");
    pass(Duration::from_secs(120)).await;
    far.until_ended(1).await;
    assert_has(read(&ann).await, LOST);
    assert_eq!(read(&ann).await, "nothing");
    work.finish();
    assert_eq!(working.await.unwrap().unwrap().text(), "done");
}

#[tokio::test]
async fn a_session_whose_process_died_is_told() {
    let mut far = Far::start(OLD, json!({})).await;
    let ann = far.session("ann");
    let (working, work) = far.work(&ann).await;
    work.die();
    assert_has(working.await.unwrap().unwrap_err(), &["not answering"]);
    far.agent.check_ready().await.unwrap();
    assert_has(read(&ann).await, LOST);
    assert_eq!(read(&ann).await, "nothing");
}

#[tokio::test]
async fn a_session_on_http_is_its_own_and_is_ended_on_the_server() {
    // It holds whether each session that was started is still open.
    let open = watch::Sender::new(Vec::<bool>::new());
    let (tell, mut deleted) = mpsc::unbounded_channel();
    let number = |headers: &HeaderMap| -> Option<usize> {
        headers.get("mcp-session-id")?.to_str().ok()?.parse().ok()
    };
    let sessions = open.clone();
    let post = async move |headers: HeaderMap, Json(request): Json<Value>| {
        let mut session = number(&headers);
        if session.is_some_and(|session| !sessions.borrow()[session]) {
            return StatusCode::NOT_FOUND.into_response();
        }
        let (key, answer) = match request["method"].as_str().unwrap() {
            "server/discover" => ("error", json!({ "code": -32601, "message": "unknown" })),
            "initialize" => {
                session = Some(sessions.borrow().len());
                sessions.send_modify(|open| open.push(true));
                (
                    "result",
                    json!({ "protocolVersion": OLD, "capabilities": { "tools": {} }, "serverInfo": { "name": "far", "version": "1" } }),
                )
            }
            "tools/list" => (
                "result",
                json!({ "tools": [{ "name": "draft", "inputSchema": { "type": "object" } }] }),
            ),
            "tools/call" => (
                "result",
                json!({ "content": [{ "type": "text", "text": format!("session {}", session.unwrap()) }] }),
            ),
            _ => return StatusCode::ACCEPTED.into_response(),
        };
        let header = session.map(|session| [("mcp-session-id", session.to_string())]);
        (
            header,
            Json(json!({ "jsonrpc": "2.0", "id": request["id"], key: answer })),
        )
            .into_response()
    };
    let delete = async move |headers: HeaderMap| tell.send(number(&headers).unwrap()).unwrap();
    let url = serve(axum::Router::new().fallback(axum::routing::post(post).delete(delete))).await;
    let ann = Trial::new("mcp_gateway")
        .config(json!({ "gateway_url": url }))
        .start()
        .await
        .unwrap();
    let bob = ann.agent().session(Caller::new("bob"));
    for (session, expected) in [
        (&ann, "session 1"),
        (&bob, "session 2"),
        (&ann, "session 1"),
    ] {
        assert_eq!(read(session).await, expected);
    }

    open.send_modify(|open| open[1] = false);
    assert_has(read(&ann).await, &["Error"]);
    assert_has(read(&ann).await, LOST);
    assert_eq!(read(&ann).await, "session 3");
    assert_eq!(soon(deleted.recv()).await, Some(1));

    ann.agent().shutdown().await;
    let mut rest = Vec::from_iter(std::iter::from_fn(|| deleted.try_recv().ok()));
    rest.sort();
    assert_eq!(rest, [0, 2, 3]);
}
