//! An answer goes once, and only to the process that asked.

use serde_json::{Value, json};
use skillbase::{Agent, CallError, CallInfo, Next, Session};
use support::{assert_has, said_in};

use super::stdio::{Far, NEW, question, soon};

/// Its state is a number that every process could give, as a server that keeps its questions in memory may have.
fn input_required() -> Value {
    json!({ "resultType": "input_required", "requestState": "1", "inputRequests": { "q": question("Sure?") } })
}

async fn asked(far: &mut Far, session: &Session) -> CallError {
    let (call, request) = far.work(session).await;
    request.reply(input_required());
    call.await.unwrap().unwrap_err()
}

#[tokio::test]
async fn an_answer_goes_to_the_process_that_asked_from_any_session_of_its_caller() {
    let mut far = Far::start(NEW, json!({ "max_sessions": 1 })).await;
    let (first, second) = (far.session("ann"), far.session("ann"));
    let asked = asked(&mut far, &first).await;
    assert_has(
        said_in(&far.session("bob"), "draft", json!({})).await,
        &["max_sessions"],
    );
    let (answered, ()) = tokio::join!(
        second.answer(asked.pending().unwrap(), [("q", json!({}))]),
        async { far.next().await.finish() }
    );
    assert_eq!(answered.unwrap().text(), "done");
    assert_eq!(*far.processes.borrow(), (2, 0));
}

#[tokio::test]
async fn an_answer_does_not_reach_the_process_of_another_replica() {
    let mut here = Far::start(NEW, json!({})).await;
    let there = Far::start(NEW, json!({})).await;
    let (ann, elsewhere) = (here.session("ann"), there.session("ann"));
    let asked = asked(&mut here, &ann).await;
    let answered = elsewhere.answer(asked.pending().unwrap(), [("q", json!({}))]);
    assert_has(soon(answered).await.unwrap_err(), &["no longer waits"]);
}

#[tokio::test]
async fn middleware_that_retries_does_not_send_a_yes_twice() {
    let retrying = Agent::builder("near").around_call(|_: CallInfo, next: Next| async move {
        match next.run().await {
            Err(error) if error.pending().is_none() => next.run().await,
            outcome => outcome,
        }
    });
    let mut far = Far::behind(retrying, NEW, json!({ "shared": true })).await;
    let ann = far.session("ann");
    let asked = asked(&mut far, &ann).await;
    let (answered, ()) = tokio::join!(
        soon(ann.answer(asked.pending().unwrap(), [("q", json!({}))])),
        async {
            far.next()
                .await
                .reply(json!({ "isError": true, "content": [] }))
        }
    );
    assert_has(answered.unwrap_err(), &["has been sent"]);
}

#[tokio::test]
async fn one_caller_cannot_take_every_place_for_an_open_question() {
    let mut far = Far::start(NEW, json!({})).await;
    let (ann, bob) = (far.session("ann"), far.session("bob"));
    for _ in 0..750 {
        assert!(asked(&mut far, &ann).await.pending().is_some());
    }
    assert_has(asked(&mut far, &ann).await, &["Too many questions"]);
    assert!(asked(&mut far, &bob).await.pending().is_some());
}
