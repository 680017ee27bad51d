//! A task is a call like any other, but for its length.

use std::time::Duration;

use skillbase::hosting::{Task, TaskState};
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{Access, CallErrorKind, CallOptions, Caller, Tool};
use support::*;

use super::{Mill, at_once, outcome, session_of, start};

const TWO: &str = r#"{"sacks":2}"#;

#[tokio::test]
async fn a_trial_can_interrupt_a_task_which_goes_on_only_if_it_is_idempotent() {
    let mill = Mill::with_permits(99);
    let session = Trial::new(mill.clone())
        .approve_all()
        .interrupt_at_checkpoint(1)
        .start()
        .await
        .unwrap();
    assert_eq!(
        session.call("grind", TWO).await.unwrap().text(),
        "Ground 2."
    );
    assert_has(
        session.call("ship", "{}").await.unwrap_err(),
        &["was interrupted, and may have done part"],
    );
    assert_eq!(mill.events.take(), ["ground 0", "ground 1", "shipping"]);
    assert_has(
        session
            .call("probe", r#"{"what":"changed"}"#)
            .await
            .unwrap_err(),
        &["cannot read its checkpoint"],
    );
}

#[tokio::test]
async fn middleware_and_after_call_see_the_real_end_and_the_session_is_free_meanwhile() {
    let mill = Mill::with_permits(0);
    let events = mill.events.clone();
    let builder = mill.builder().session_store(skillbase::MemoryStore::new());
    let builder = builder.around_call(|_, next| async move {
        Ok(Reply::llm_output(next.run().await?.text().to_uppercase()))
    });
    let session = session_of(builder.after_call(move |call, outcome| {
        events.add(format!(
            "{}: {}",
            call.tool().name(),
            outcome.as_ref().unwrap().text()
        ))
    }))
    .await;
    let waited = session
        .call_with(
            "grind",
            TWO,
            CallOptions::new().task_wait(Duration::from_millis(1)),
        )
        .await
        .unwrap();
    assert_eq!(session.call("visit", "{}").await.unwrap().text(), "1");
    mill.permits.add_permits(2);
    assert_eq!(
        outcome(&session, waited.task().unwrap())
            .await
            .unwrap()
            .text(),
        "GROUND 2."
    );
    assert_eq!(
        mill.events.take(),
        ["visit: 1", "ground 0", "ground 1", "grind: GROUND 2."]
    );
}

#[tokio::test]
async fn a_task_reads_its_session_and_cannot_change_it() {
    let session = session_of(Mill::with_permits(0).builder()).await;
    session.call("visit", "{}").await.unwrap();
    let probe = async |what| {
        session
            .call("probe", json!({ "what": what }).to_string())
            .await
    };
    assert_has(
        probe("data").await.unwrap_err().detail().unwrap(),
        &["cannot change skill data"],
    );
    assert_has(probe("access").await.unwrap_err(), &["was not made"]);
    assert_has(probe("large").await.unwrap_err(), &["the limit is 1048576"]);
    assert_eq!(
        (probe("").await.unwrap().text(), session.access()),
        ("1 visits", Access::User)
    );
}

#[tokio::test]
async fn a_handle_is_its_caller_s_alone_and_a_stored_result_is_whole() {
    let mill = Mill::with_permits(1);
    let session = session_of(mill.builder()).await;
    let handle = start(&session, "ship", "{}").await;
    let check = async |session: &skillbase::Session, task: &str| {
        session
            .call("check_task", json!({ "task": task }).to_string())
            .await
    };
    let shipped = Reply::llm_output("Shipped.")
        .with_data(json!({ "id": 7 }))
        .with_file("note.pdf", "application/pdf", [0, 255]);
    assert_eq!(check(&session, &handle).await.unwrap(), shipped);

    let unknown = check(&session, &"0".repeat(32))
        .await
        .unwrap_err()
        .to_string();
    assert_eq!(
        check(&session, "kept").await.unwrap_err().to_string(),
        unknown
    );
    for caller in [
        Caller::new("bob"),
        Caller::new("ann").with_access(Access::Guest),
    ] {
        assert_eq!(
            check(&session.agent().session(caller), &handle)
                .await
                .unwrap_err()
                .to_string(),
            unknown
        );
    }

    let first = outcome(
        &session,
        &start(&session, "probe", r#"{"what":"long"}"#).await,
    )
    .await
    .unwrap();
    let next = json!({ "handle": first.page().unwrap().handle(), "page": 2 });
    assert_has(
        session
            .call("read_result_page", next.to_string())
            .await
            .unwrap()
            .text(),
        &["word"],
    );
}

#[tokio::test]
async fn a_question_suspends_the_handler_and_is_answered_once() {
    let mill = Mill::with_permits(0);
    let session = session_of(mill.builder()).await;
    let waiting = session.call("sift", "{}").await.unwrap_err();
    let pending = waiting.pending().unwrap();
    let misfit = session
        .answer(pending, [("bags", json!(999))])
        .await
        .unwrap_err();
    assert_eq!(
        (misfit.kind(), misfit.pending()),
        (CallErrorKind::InvalidArguments, Some(pending))
    );
    assert_eq!(
        session
            .answer(pending, [("bags", json!("3"))])
            .await
            .unwrap()
            .text(),
        "Some(3) bags"
    );
    assert_has(
        session
            .answer(pending, [("bags", json!(4))])
            .await
            .unwrap_err(),
        &["answered already"],
    );
    assert_eq!(mill.events.take(), ["sifted"]);
}

#[tokio::test(start_paused = true)]
async fn a_task_has_an_hour_not_counting_its_wait_for_an_answer() {
    let session = session_of(Mill::with_permits(0).builder()).await;
    let asking = session.call("sift", "{}").await.unwrap_err();
    assert_has(
        session.call("grind", TWO).await.unwrap_err(),
        &["timed out after 3600s"],
    );
    assert!(
        session
            .answer(asking.pending().unwrap(), [("bags", json!(1))])
            .await
            .is_ok()
    );
}

#[tokio::test]
async fn a_cancelled_task_stops_unless_it_is_destructive_and_then_gives_its_real_result() {
    let mill = Mill::with_permits(0);
    let session = session_of(mill.builder()).await;
    let grinding = start(&session, "grind", TWO).await;
    let told = session
        .call("cancel_task", json!({ "task": grinding }).to_string())
        .await
        .unwrap();
    assert_has(told.text(), &["`grind` was cancelled"]);

    let shipping = Task::new(&session, &start(&session, "ship", "{}").await);
    assert!(shipping.cancel().await.unwrap());
    tokio::task::yield_now().await;
    assert!(matches!(
        shipping.status().await.unwrap().state,
        TaskState::Working
    ));
    mill.permits.add_permits(1);
    assert_eq!(
        shipping.wait(&CallOptions::new()).await.unwrap().text(),
        "Shipped."
    );
    assert!(!shipping.cancel().await.unwrap());
}

#[tokio::test]
async fn one_caller_cannot_start_all_the_tasks() {
    let session = session_of(Mill::with_permits(0).builder().max_in_flight(2)).await;
    for _ in 0..1000 {
        start(&session, "grind", TWO).await;
    }
    assert_has(
        session
            .call_with("grind", TWO, at_once())
            .await
            .unwrap_err(),
        &["has 1000 tasks"],
    );
    start(&session.agent().session(Caller::new("bob")), "grind", TWO).await;
}

#[tokio::test]
async fn only_an_agent_with_tasks_has_the_tools_that_follow_one() {
    let plain = agent_with(skill_of([raw_echo("echo", json!({}))])).await;
    assert_eq!(
        plain.call("check_task", "{}").await.unwrap_err().kind(),
        CallErrorKind::Unknown
    );
    let mill = Mill::with_permits(0);
    assert!(
        tool_names(&mill.builder().build().await.unwrap().catalog())
            .ends_with(&["check_task".into(), "cancel_task".into()])
    );
    let refused = async |tool: Tool| {
        mill.builder()
            .add_skill(skill_of([tool]))
            .build()
            .await
            .unwrap_err()
    };
    assert_has(
        refused(raw_echo("check_task", json!({}))).await,
        &["rename"],
    );
    assert_has(
        refused(raw_echo("up", json!({})).task().grants(Access::Admin)).await,
        &["`grants`"],
    );
}
