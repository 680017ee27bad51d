//! On stdio, nothing says which request a question is from.

use std::time::Duration;

use serde_json::json;
use skillbase::{CallError, CallOptions, Cancellation};
use support::{assert_has, said_in};

use super::sessions::pass;
use super::stdio::{Far, Heard, OLD, Running};

/// Asks, and waits until the gateway has read the question.
async fn ask(far: &mut Far, request: &Heard, text: &str) {
    request.ask(text);
    request.send(json!({ "id": "ping", "method": "ping" }));
    assert_eq!(far.next().await.message["id"], "ping");
}

async fn asked(call: Running, text: &str) -> CallError {
    let error = call.await.unwrap().unwrap_err();
    assert_eq!(error.pending().unwrap().questions()[0].message(), text);
    error
}

async fn assert_refused(far: &mut Far, text: &str, why: &str) {
    let refusal = far.next().await.message;
    assert_eq!(refusal["id"], text);
    assert_has(&refusal["error"], &[why]);
}

#[tokio::test]
async fn a_late_question_of_a_cancelled_request_is_not_shown_to_the_next_call() {
    let mut far = Far::start(OLD, json!({})).await;
    let (ann, cancellation) = (far.session("ann"), Cancellation::new());
    let options = CallOptions::new().cancellation(cancellation.clone());
    let (_, cancelled) = tokio::join!(ann.call_with("work", "{}", options), async {
        let request = far.next().await;
        cancellation.cancel();
        request
    });
    assert_eq!(
        far.next().await.message["method"],
        "notifications/cancelled"
    );
    pass(Duration::from_secs(60)).await;
    let (call, request) = far.work(&ann).await;
    cancelled.ask("Delete?");
    assert_refused(&mut far, "Delete?", "cancelled").await;
    request.finish();
    assert_eq!(call.await.unwrap().unwrap().text(), "done");

    // A new process has no cancelled request, so it can ask.
    assert_has(said_in(&ann, "draft", json!({})).await, &["is gone"]);
    let (call, request) = far.work(&ann).await;
    request.ask("Now?");
    asked(call, "Now?").await;
}

#[tokio::test]
async fn a_second_question_of_a_request_is_not_shown_to_another_call() {
    let mut far = Far::start(OLD, json!({})).await;
    let ann = far.session("ann");
    let (call, deleting) = far.work(&ann).await;
    deleting.ask("One?");
    let first = asked(call, "One?").await;
    let (call, other) = far.work(&ann).await;
    ask(&mut far, &deleting, "Two?").await;
    other.finish();
    assert_eq!(call.await.unwrap().unwrap().text(), "done");

    let second = ann.answer(first.pending().unwrap(), [("question", json!({}))]);
    let second = second.await.unwrap_err();
    assert_eq!(second.pending().unwrap().questions()[0].message(), "Two?");
    let yes = far.next().await.message;
    assert_eq!(
        (&yes["id"], &yes["result"]["action"]),
        (&json!("One?"), &json!("accept"))
    );
}

#[tokio::test]
async fn a_question_that_nobody_answers_makes_way_for_the_next() {
    let mut far = Far::start(OLD, json!({})).await;
    let ann = far.session("ann");
    let (call, abandoned) = far.work(&ann).await;
    abandoned.ask("One?");
    let first = asked(call, "One?").await;
    let (call, request) = far.work(&ann).await;
    ask(&mut far, &request, "Two?").await;
    pass(Duration::from_secs(11)).await;
    assert_refused(&mut far, "One?", "not answered").await;
    abandoned.finish();
    asked(call, "Two?").await;
    let late = ann.answer(first.pending().unwrap(), [("question", json!({}))]);
    assert_has(late.await.unwrap_err(), &["no longer waits"]);
}

#[tokio::test]
async fn a_question_that_has_expired_leaves_its_session_able_to_ask() {
    let mut far = Far::start(OLD, json!({})).await;
    let ann = far.session("ann");
    let (call, abandoned) = far.work(&ann).await;
    abandoned.ask("One?");
    asked(call, "One?").await;
    pass(Duration::from_secs(601)).await;
    assert_refused(&mut far, "One?", "not answered").await;
    abandoned.finish();
    let (call, request) = far.work(&ann).await;
    request.ask("Two?");
    asked(call, "Two?").await;
}

#[tokio::test]
async fn a_shared_server_is_refused_a_question_that_names_no_request() {
    let mut far = Far::start(OLD, json!({ "shared": true })).await;
    let (call, request) = far.work(&far.session("ann")).await;
    request.ask("Whose?");
    assert_refused(&mut far, "Whose?", "`shared`").await;
    request.finish();
    assert_eq!(call.await.unwrap().unwrap().text(), "done");
}

/// A server may give the ID of its question to another, as it does when it has restarted.
#[tokio::test]
async fn an_answer_is_not_sent_once_its_request_has_ended() {
    let mut far = Far::start(OLD, json!({})).await;
    let ann = far.session("ann");
    let (call, request) = far.work(&ann).await;
    request.ask("One?");
    let first = asked(call, "One?").await;
    request.finish();
    assert_refused(&mut far, "One?", "not answered").await;
    let late = ann.answer(first.pending().unwrap(), [("question", json!({}))]);
    assert_has(late.await.unwrap_err(), &["no longer waits"]);
}
