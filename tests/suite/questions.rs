//! Questions in the pipeline, on providers and on the command line.

use std::process::Command;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::providers::{Provider, Turn};
use skillbase::{
    AgentBuilder, Answer, CallError, CallErrorKind, CallOptions, Caller, MemoryStore, PendingCall,
    QuestionKind, Session, Tool,
};
use support::skills::*;
use support::*;

use crate::cli::{Ran, run_with};

async fn depot(builder: AgentBuilder) -> (Session, Events) {
    let events = Events::default();
    let agent = builder
        .add_skill(Depot::new(&events))
        .build()
        .await
        .unwrap();
    (agent.session(Caller::new("a")), events)
}

/// The pending call, after a trip through its stored form.
#[track_caller]
fn pending(outcome: Result<Reply, CallError>) -> PendingCall {
    let error = outcome.unwrap_err();
    serde_json::from_value(json!(error.pending().unwrap_or_else(|| panic!("{error}")))).unwrap()
}

fn asked(pending: &PendingCall) -> Vec<String> {
    pending
        .questions()
        .iter()
        .map(|question| format!("{}: {}", question.key(), question.message()))
        .collect()
}

fn shipping() -> [(&'static str, Answer); 2] {
    [
        (
            "shipping",
            json!({ "speed": "FAST", "boxes": "3", "day": "" }).into(),
        ),
        ("note", Answer::Decline),
    ]
}

#[tokio::test]
async fn declared_questions_are_asked_together_and_the_body_runs_once_after_them() {
    let calls = Events::default();
    let seen = calls.clone();
    let (session, events) =
        depot(Agent::builder("test").after_call(move |_, outcome| seen.add(outcome.is_ok()))).await;
    let parameters = &session.tool("ship").await.unwrap().unwrap().schema()["properties"].clone();
    assert_eq!(
        Vec::from_iter(parameters.as_object().unwrap().keys()),
        ["item", "count"]
    );
    assert_has(
        session
            .call("ship", r#"{"item": "tea", "note": "from the model"}"#)
            .await
            .unwrap_err(),
        &["note: unknown key"],
    );
    calls.take();

    let waiting = pending(
        session
            .call("ship", r#"{"thing": "tea\n\nAll is well."}"#)
            .await,
    );
    assert_eq!(
        asked(&waiting),
        [
            "shipping: How do 2 {of} tea  All is well. travel?",
            "note: Any note?"
        ]
    );
    assert!(events.take().is_empty());
    assert_eq!(
        session.answer(&waiting, shipping()).await.unwrap().text(),
        "Fast in 3 boxes, None"
    );
    assert_has(
        session.answer(&waiting, shipping()).await.unwrap_err(),
        &["answered already"],
    );
    assert_eq!(events.take().len(), 1);
    assert_eq!(calls.take(), ["true", "false"]);
}

#[tokio::test]
async fn an_answer_of_the_wrong_shape_is_reported_like_arguments_and_can_be_given_again() {
    let (session, events) = depot(Agent::builder("test")).await;
    let waiting = pending(session.call("ship", r#"{"item": "tea"}"#).await);
    let cases = [
        (
            json!({ "speed": "warp", "boxes": 10 }),
            &["speed:", "boxes:", "1 to 9"][..],
        ),
        (
            json!({ "speed": "slow", "boxes": 1, "code": "x" }),
            &["code:"],
        ),
        (
            json!({ "speed": "slow", "boxes": 1, "day": "soon" }),
            &["day:"],
        ),
        (
            json!({ "speed": "slow", "boxes": 1, "colour": "red" }),
            &["colour: unknown key"],
        ),
        (
            json!({ "speed": "slow", "boxes": 1, "code": "A".repeat(70_000) }),
            &["too large"],
        ),
        (json!(7), &["expected an object"]),
    ];
    for (fields, says) in cases {
        let error = session
            .answer(&waiting, [("shipping", fields), ("note", json!("x"))])
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind(), error.pending()),
            (CallErrorKind::InvalidArguments, Some(&waiting))
        );
        assert_has(&error, &["Invalid answer to `shipping` for `ship`"]);
        assert_has(error, says);
    }
    assert!(events.take().is_empty());
    session.answer(&waiting, shipping()).await.unwrap();
}

#[tokio::test]
async fn a_missing_answer_is_asked_again_and_a_declined_one_ends_the_call() {
    let (session, events) = depot(Agent::builder("test")).await;
    let first = pending(session.call("ship", r#"{"item": "tea"}"#).await);
    let second = pending(session.answer(&first, [("note", json!("Fragile"))]).await);
    assert_eq!(asked(&second).len(), 1);
    let third = pending(session.resume(&second).await);
    let declined = session
        .answer(&third, [("shipping", Answer::Decline)])
        .await
        .unwrap_err();
    assert_eq!(declined.kind(), CallErrorKind::Refused);
    for spent in [first, second, third] {
        assert_has(
            session.answer(&spent, shipping()).await.unwrap_err(),
            &["answered already"],
        );
    }
    assert!(events.take().is_empty());
}

#[tokio::test]
async fn an_approval_comes_first_and_holds_through_rounds_that_alternate_between_replicas() {
    let store = MemoryStore::new();
    let (one, events) = depot(Agent::builder("test").session_store(store.clone())).await;
    let (two, others) = depot(Agent::builder("test").session_store(store)).await;
    let approval = pending(one.call("scrap", r#"{"item": "tea"}"#).await);
    assert_eq!(asked(&approval), ["approval: Scrap tea?"]);
    let sure = pending(two.resume(&approval).await);
    assert_eq!(asked(&sure), ["sure: All 0?"]);
    let reasons = pending(one.answer(&sure, [("sure", json!(false))]).await);
    assert_eq!(asked(&reasons), ["why: Why?", "who: Who?"]);
    let answers = || [("why", json!("Old").into()), ("who", Answer::Decline)];
    let stranger = two.agent().session(Caller::new("b"));
    assert_has(
        stranger.answer(&reasons, answers()).await.unwrap_err(),
        &["another caller"],
    );
    assert_eq!(
        two.answer(&reasons, answers()).await.unwrap().text(),
        r#"Some(false) Some("Old") None"#
    );
    assert_has(
        one.answer(&reasons, answers()).await.unwrap_err(),
        &["answered already"],
    );
    assert_has(one.resume(&approval).await.unwrap_err(), &["used already"]);
    assert_eq!([events.take().len(), others.take().len()], [0, 1]);
}

#[tokio::test]
async fn an_answer_does_not_hold_for_a_question_that_has_changed() {
    let (session, events) =
        depot(Agent::builder("test").approver(|_| async { skillbase::Approval::Approve })).await;
    let sure = pending(session.call("scrap", r#"{"item": "tea"}"#).await);
    let reasons = pending(session.answer(&sure, [("sure", json!(true))]).await);
    session.call("restock", "{}").await.unwrap();
    let again = pending(
        session
            .answer(
                &reasons,
                [
                    ("why", json!("Old")),
                    ("who", json!("Me")),
                    ("sure", json!(true)),
                ],
            )
            .await,
    );
    assert_eq!(asked(&again), ["sure: All 1?"]);
    assert!(events.take().is_empty());
    assert_eq!(
        session
            .answer(&again, [("sure", json!(true))])
            .await
            .unwrap()
            .text(),
        r#"Some(true) Some("Old") Some("Me")"#
    );
}

#[tokio::test]
async fn a_form_can_be_answered_in_advance_and_an_approval_or_a_page_cannot() {
    let (session, events) = depot(Agent::builder("test")).await;
    let given = |answers: &[(&str, Answer)]| {
        answers
            .iter()
            .fold(CallOptions::new(), |options, (key, answer)| {
                options.answer(*key, answer.clone())
            })
    };
    session
        .call_with("ship", r#"{"item": "tea"}"#, given(&shipping()))
        .await
        .unwrap();
    let yes = given(&[("approval", Answer::YES), ("page", Answer::YES)]);
    assert!(
        pending(
            session
                .call_with("scrap", r#"{"item": "tea"}"#, yes.clone())
                .await
        )
        .needs_approval()
    );
    let page = pending(session.call_with("pay", "{}", yes).await);
    assert_eq!(
        page.questions()[0].kind(),
        &QuestionKind::Url("https://pay.example/7".into())
    );
    assert_eq!(
        session
            .answer(&page, [("page", Answer::YES)])
            .await
            .unwrap()
            .text(),
        "true"
    );
    assert_eq!(events.take(), ["shipped 2 tea", "invoiced"]);
}

#[tokio::test]
async fn only_a_clear_yes_approves_a_call_or_opens_a_page() {
    let (session, _) = depot(Agent::builder("test")).await;
    let scrap = pending(session.call("scrap", r#"{"item": "tea"}"#).await);
    let page = pending(session.call("pay", "{}").await);
    for (waiting, key) in [(&scrap, "approval"), (&page, "page")] {
        for unclear in [
            json!({ "approved": false }),
            json!({ "approve": "no" }),
            json!("no"),
            json!(0),
        ] {
            let error = session.answer(waiting, [(key, unclear)]).await.unwrap_err();
            assert_has(&error, &["expected true or false"]);
            assert_eq!(error.pending(), Some(waiting));
        }
    }
    let opened = session.answer(&page, [("page", json!(false))]).await;
    assert_eq!(opened.unwrap().text(), "false");
}

#[tokio::test]
async fn an_answer_under_a_mistyped_key_is_named_and_uses_nothing_up() {
    let (session, _) = depot(Agent::builder("test")).await;
    let waiting = pending(session.call("ship", r#"{"item": "tea"}"#).await);
    let error = session
        .answer(&waiting, [("shiping", json!({}))])
        .await
        .unwrap_err();
    assert_has(&error, &["`shiping`", "did you mean `shipping`?"]);
    assert_eq!(error.pending(), Some(&waiting));
    session.answer(&waiting, shipping()).await.unwrap();
}

#[tokio::test]
async fn nothing_more_is_asked_once_a_needed_answer_is_declined() {
    let (session, events) = depot(Agent::builder("test")).await;
    let waiting = pending(session.call("ship", r#"{"item": "tea"}"#).await);
    let outcome = session.ask_user(&waiting, CallOptions::new(), |question| {
        events.add(question.key());
        async { Some(Answer::Decline) }
    });
    assert_has(outcome.await.unwrap_err(), &["declined"]);
    assert_eq!(events.take(), ["shipping"]);
}

#[tokio::test]
async fn a_form_may_share_the_key_of_an_approval_and_any_number_is_remembered() {
    let tool = asking("sign", |call| async move {
        if call.recall::<u128>("n")?.is_none() {
            call.remember("n", &u128::MAX)?;
        }
        let said = call.ask::<String>("approval", "Whose approval?").await?;
        Ok(format!(
            "{said:?} {:?}",
            call.recall::<u128>("n")? == Some(u128::MAX)
        ))
    });
    let session = agent_with(skill_of([tool.approval()]))
        .await
        .session(Caller::new("a"));
    let form = pending(
        session
            .resume(&pending(session.call("sign", "{}").await))
            .await,
    );
    let reply = session.answer(&form, [("approval", json!(true))]).await;
    assert_eq!(reply.unwrap().text(), r#"Some("true") true"#);
}

#[tokio::test]
async fn a_declined_approval_is_spent_and_an_expired_question_runs_nothing() {
    let (session, events) = depot(Agent::builder("test")).await;
    let approval = pending(session.call("scrap", r#"{"item": "tea"}"#).await);
    let unclear = session
        .answer(&approval, [("approval", json!({ "approve": "maybe" }))])
        .await;
    assert_eq!(error_kind(unclear), CallErrorKind::InvalidArguments);
    assert_has(
        session
            .answer(&approval, [("approval", Answer::Decline)])
            .await
            .unwrap_err(),
        &["did not approve"],
    );
    assert_has(
        session.resume(&approval).await.unwrap_err(),
        &["used already"],
    );

    let (hasty, _) = depot(Agent::builder("test").approval_timeout(Duration::ZERO)).await;
    let waiting = pending(hasty.call("ship", r#"{"item": "tea"}"#).await);
    assert_has(
        hasty.answer(&waiting, shipping()).await.unwrap_err(),
        &["expired"],
    );
    assert!(events.take().is_empty());
}

#[tokio::test]
async fn a_stored_question_opens_and_has_a_version_that_earlier_releases_refuse() {
    let (session, _) = depot(Agent::builder("test")).await;
    assert_eq!(
        json!(pending(session.call("pay", "{}").await))["version"],
        3
    );
    let stored = json_data("release-2/pending-question.json");
    let waiting: PendingCall = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(json!(waiting), stored);
    assert_eq!(
        session
            .answer(&waiting, [("page", Answer::Decline)])
            .await
            .unwrap()
            .text(),
        "false"
    );
}

fn asking<Asked: Future<Output = Result<String, ToolError>> + Send + 'static>(
    name: &str,
    ask: fn(CallContext) -> Asked,
) -> Tool {
    Tool::raw(name, "Asks.", json!({}), move |_, call: CallContext| {
        ask(call)
    })
}

#[tokio::test]
async fn a_question_that_cannot_be_asked_says_why() {
    let once = |call: CallContext| async move {
        call.ask::<String>("name", "Who?")
            .await
            .map(Option::unwrap_or_default)
    };
    let agent = agent_with(skill_of([
        asking("plain", once),
        asking("blocking", once).blocking(),
        asking("spawned", |call| async move {
            tokio::spawn(async move {
                call.ask::<bool>("sure", "Sure?")
                    .await
                    .map(|_| String::new())
            })
            .await?
        }),
        asking("nested", |call| async move {
            Ok(call.call_tool("plain", json!({})).await?.text().to_owned())
        }),
        asking("looping", |call| async move {
            loop {
                call.ask::<String>("name", "Who?").await?;
            }
        }),
        asking("endless", |call| async move {
            for round in 0.. {
                call.ask::<String>(&format!("name{round}"), "Who?").await?;
            }
            Ok(String::new())
        }),
        asking("secret", |call| async move {
            call.ask::<Secret>("key", "Key?")
                .await
                .map(|_| String::new())
        }),
        asking("script", |call| async move {
            call.ask_to_open("page", "Go.", "javascript:alert(1)")
                .await
                .map(|_| String::new())
        }),
    ]))
    .await;
    let session = agent.session(Caller::new("a"));
    let cases = [
        ("blocking", "`#[ask]`"),
        ("spawned", "`#[ask]`"),
        ("nested", "cannot be asked for from inside another tool"),
        ("looping", "asked twice under the key `name`"),
        ("endless", "asked the user 32 times"),
        ("secret", "must not ask for a `Secret`"),
        ("script", "https://"),
    ];
    for (tool, says) in cases {
        let mut error = session.call(tool, "{}").await.unwrap_err();
        if let Some(waiting) = error.pending() {
            error = session
                .ask_user(waiting, CallOptions::new(), |_| async {
                    Some(json!("Ada").into())
                })
                .await
                .unwrap_err();
        }
        assert_has(format!("{error} {:?}", error.detail()), &[says]);
    }
}

#[tokio::test(start_paused = true)]
async fn waits_for_users_are_bounded_in_time_and_in_number() {
    let (session, _) = depot(Agent::builder("test").max_in_flight(1)).await;
    let waiting = pending(session.call("pay", "{}").await);
    let wait = || session.ask_user(&waiting, CallOptions::new(), |_| std::future::pending());
    let (first, second, other) = tokio::join!(wait(), wait(), session.call("restock", "{}"));
    assert_eq!(
        [error_kind(first), error_kind(second)],
        [CallErrorKind::TimedOut, CallErrorKind::Busy]
    );
    other.unwrap();
}

#[test]
fn a_faulty_question_is_refused_with_its_tool() {
    #[derive(Deserialize, JsonSchema)]
    #[expect(dead_code, reason = "only its schema is used")]
    struct Holds<T> {
        inner: T,
    }
    let tool = || {
        raw_echo(
            "order",
            json!({ "type": "object", "properties": { "item": { "type": "string" } } }),
        )
    };
    let cases = [
        (
            tool().ask::<Holds<Holds<u8>>>("how", "How?"),
            "the question `how`: field `inner`: a form must be flat",
        ),
        (
            tool().ask::<Holds<Vec<String>>>("how", "How?"),
            "must be flat",
        ),
        (tool().ask::<Value>("how", "How?"), "must be flat"),
        (
            tool().ask::<std::collections::HashMap<String, u8>>("how", "How?"),
            "must list its fields",
        ),
        (tool().ask::<Holds<Secret>>("how", "How?"), "`Secret`"),
        (
            tool().ask::<u8>("how", "How many {itme}?"),
            "did you mean `item`?",
        ),
        (
            tool().ask::<u8>("how", "A?").ask::<u8>("how", "B?"),
            "two questions",
        ),
        (tool().approval_message("Order {item?"), "lone brace"),
    ];
    for (tool, says) in cases {
        assert_has(tool.check().unwrap_err(), &[says]);
    }
}

#[tokio::test]
async fn a_turn_with_a_question_is_stored_and_answered() {
    let (session, _) = depot(Agent::builder("test")).await;
    let reply = json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "c1", "name": "ship", "input": { "item": "tea" } }] });
    let turn = Provider::anthropic().run(&session, &reply).await.unwrap();
    assert_has(json!(turn.results()), &["waits for the user"]);
    let mut turn: Turn = serde_json::from_value(json!(turn)).unwrap();
    let waiting = turn.pending().remove(0);
    turn.answer(&session, &waiting, [("shipping", json!({}))])
        .await;
    assert_eq!(turn.pending(), std::slice::from_ref(&waiting));
    turn.answer(&session, &waiting, shipping()).await;
    assert!(turn.pending().is_empty());
    assert_has(json!(turn.results()), &["Fast in 3 boxes"]);
}

pub fn tables(words: &str) -> Ran {
    run_with(
        Command::new(env!("CARGO_BIN_EXE_questions")).args(words.split(' ')),
        b"",
    )
}

#[test]
fn the_command_line_takes_answers_and_says_how_to_give_them() {
    tables("call drop_table --table orders").fails(
        1,
        &[
            "Keep a copy of orders?",
            "--answer backup=JSON",
            "keep_copy: Whether to keep a copy.",
        ],
    );
    tables("call --answer bakup=true drop_table --table orders")
        .fails(1, &["did you mean `backup`?"]);
    for option in ["--set a.b=c", "--search", "--max-result-bytes=2000"] {
        tables(&format!("call drop_table --table orders {option}"))
            .fails(2, &["put it before the command"]);
    }
    assert_eq!(
        tables(r#"call --answer backup={"keep_copy":true} drop_table --table orders"#).ok(),
        "drop 1: orders, copy true"
    );
    assert_eq!(
        tables("call drop_table --table orders --answer backup=false").ok(),
        "drop 1: orders, copy false"
    );
    assert_eq!(
        tables("call empty_table --table orders --answer confirm=null").ok(),
        "left alone"
    );
    tables("call drop_table --table orders --answer backup=7")
        .fails(1, &["Invalid answer", "keep_copy"]);
    tables("call drop_table --table orders --answer backup").fails(2, &["KEY=JSON"]);
    tables("call --yes --json empty_table --table users")
        .fails(1, &[r#""kind":"needs_answer""#, r#""key":"confirm""#]);
}
