//! What a yes is good for.

use std::time::{Duration, SystemTime};

use skillbase::providers::Provider;
use skillbase::{CallErrorKind, Next, PendingCall, Session, Tool};

use super::clients::{call, rpc, text, verdict};
use super::store::FragileStore;
use super::*;

const DAY: Duration = Duration::from_secs(86_400);

async fn asked(session: &Session, tool: &str) -> PendingCall {
    let error = session.call(tool, r#"{"amount": 5}"#).await.unwrap_err();
    error.pending().unwrap().clone()
}

#[tokio::test]
async fn middleware_that_runs_a_tool_again_needs_another_yes() {
    let events = Events::default();
    let in_turn = desk(&events)
        .around_call(|_, next: Next| async move { next.run().await.and(next.run().await) });
    let together = desk(&events).around_call(|_, next: Next| async move {
        let (first, second) = tokio::join!(next.run(), next.run());
        first.and(second)
    });
    for builder in [in_turn, together] {
        let session = builder.build().await.unwrap().session(Caller::new("ann"));
        let error = session
            .resume(&asked(&session, "pay").await)
            .await
            .unwrap_err();
        assert_has(&error, &["needs approval again"]);
        assert!(error.pending().unwrap().needs_approval());
        assert_eq!(events.take(), ["paid 5"]);
    }
}

#[tokio::test]
async fn middleware_that_panics_after_the_tool_says_that_it_had_begun() {
    let builder = desk(&Events::default()).around_call(|call, next: Next| async move {
        if call.arguments()["text"] == "after" {
            next.run().await?;
        }
        panic!("a mistake")
    });
    let agent = builder.build().await.unwrap();
    assert_has(
        said(&agent, "say", json!({ "text": "after" })).await,
        &["had begun"],
    );
    assert_lacks(
        said(&agent, "say", json!({ "text": "before" })).await,
        &["had begun"],
    );
}

#[tokio::test]
async fn a_yes_is_for_the_skill_that_asked_and_outlasts_a_restart() {
    let events = Events::default();
    let till = |skill: &str, owner: &'static str| {
        let refund = Tool::raw(
            "refund",
            "Refunds.",
            json!({}),
            move |_| async move { owner },
        );
        skillbase::Definition::<()>::new(skill, "Is a till.").tool(refund.approval())
    };
    let started = async || {
        let agent = desk(&events).build().await.unwrap();
        agent.add_skill(till("till", "north")).await.unwrap();
        agent.session(Caller::new("ann"))
    };
    let session = started().await;
    let pending = asked(&session, "refund").await;
    for (removed, added) in [("till", "till"), ("till", "drawer")] {
        session.agent().remove_skill(removed).await.unwrap();
        session
            .agent()
            .add_skill(till(added, "south"))
            .await
            .unwrap();
        assert_has(session.resume(&pending).await.unwrap_err(), &["is gone"]);
        assert_eq!(
            session
                .resume(&asked(&session, "refund").await)
                .await
                .unwrap()
                .text(),
            "south"
        );
    }
    assert_eq!(
        started().await.resume(&pending).await.unwrap().text(),
        "north"
    );
}

#[tokio::test(start_paused = true)]
async fn an_approval_shows_its_deadline_and_its_use_is_remembered_until_then() {
    let agent = desk(&Events::default()).build().await.unwrap();
    let session = || agent.session(Caller::new("ann"));
    let pending = asked(&session(), "pay").await;
    let left = pending.questions()[0]
        .deadline()
        .unwrap()
        .duration_since(SystemTime::now())
        .unwrap();
    assert!(left > 7 * DAY - Duration::from_secs(600) && left <= 7 * DAY);
    let of_format_1 = json!({ "version": 1, "id": "0f", "caller": "ann", "tool": "pay", "arguments": "{\"amount\":5}" });
    let both = [pending, serde_json::from_value(of_format_1).unwrap()];
    for pending in &both {
        session().resume(pending).await.unwrap();
    }
    tokio::time::sleep(7 * DAY - Duration::from_secs(60)).await;
    for pending in &both {
        assert_has(
            session().resume(pending).await.unwrap_err(),
            &["used already"],
        );
    }

    let hasty = desk(&Events::default()).approval_timeout(Duration::ZERO);
    let session = hasty.build().await.unwrap().session(Caller::new("ann"));
    assert_has(
        session
            .resume(&asked(&session, "pay").await)
            .await
            .unwrap_err(),
        &["expired"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_withdrawal_that_the_store_missed_holds_here_and_reaches_the_others_later() {
    let (events, store) = (Events::default(), FragileStore::default());
    let session = async || {
        desk(&events)
            .session_store(store.clone())
            .build()
            .await
            .unwrap()
            .session(Caller::new("ann"))
    };
    let (one, two) = (session().await, session().await);
    let pending = asked(&one, "pay").await;
    store.set_down(true);
    assert_eq!(
        error_kind(one.withdraw(&pending).await),
        CallErrorKind::Unavailable
    );
    store.set_down(false);
    assert_has(one.resume(&pending).await.unwrap_err(), &["withdrawn"]);
    tokio::time::sleep(Duration::from_secs(5)).await;
    assert_has(two.resume(&pending).await.unwrap_err(), &["withdrawn"]);
}

#[tokio::test]
async fn a_question_that_was_sent_to_a_client_can_be_withdrawn() {
    let (events, (seen, mut pending)) = (Events::default(), tokio::sync::mpsc::unbounded_channel());
    let builder = desk(&events).around_call(move |_, next: Next| {
        let seen = seen.clone();
        async move {
            next.run()
                .await
                .inspect_err(|error| _ = seen.send(error.pending().cloned()))
        }
    });
    let replica = Replica::start(builder).await;
    let state = call(&replica.mcp, "ann.user", "pay", json!({ "amount": 5 })).await["result"]["requestState"].clone();
    let (session, pending) = (
        replica.agent.session(Caller::new("ann")),
        pending.recv().await.unwrap().unwrap(),
    );
    session.withdraw(&pending).await.unwrap();
    let again = json!({ "name": "pay", "arguments": { "amount": 5 }, "requestState": state, "inputResponses": { "approval": verdict(true) } });
    assert_has(
        rpc(&replica.mcp, "ann.user", "tools/call", again).await,
        &["was not run"],
    );
    assert_has(
        session.withdraw(&pending).await.unwrap_err(),
        &["may have run"],
    );
    assert!(events.take().is_empty());
}

#[tokio::test]
async fn only_one_copy_of_a_turn_goes_on_past_an_answer_that_was_refused() {
    let agent = desk(&Events::default()).build().await.unwrap();
    let calls = [
        ("pay", json!({ "amount": 5 })),
        ("say", json!({ "text": "behind" })),
    ];
    let calls = calls.map(
        |(name, input)| json!({ "type": "tool_use", "id": name, "name": name, "input": input }),
    );
    let (user, reply) = (
        agent.session(Caller::new("ann")),
        json!({ "content": calls }),
    );
    let stored = Provider::anthropic().run(&user, &reply).await.unwrap();
    let demoted = agent.session(Caller::new("ann").with_access(Access::Guest));
    for has_gone_on in [true, false] {
        let mut copy = stored.clone();
        copy.approve(&demoted, &stored.pending()[0]).await;
        assert_eq!(
            copy.results()[0].to_string().contains("behind"),
            has_gone_on
        );
    }
}

#[tokio::test]
async fn a_no_stands_even_if_its_call_was_refused_first() {
    let agent = desk(&Events::default()).build().await.unwrap();
    let session = |access| agent.session(Caller::new("ann").with_access(access));
    let pending = asked(&session(Access::User), "pay").await;
    let no = [("approval", skillbase::Answer::Decline)];
    assert_eq!(
        error_kind(session(Access::Guest).answer(&pending, no).await),
        CallErrorKind::Forbidden
    );
    assert_has(
        session(Access::User).resume(&pending).await.unwrap_err(),
        &["withdrawn"],
    );
}

#[tokio::test]
async fn a_caller_who_leaves_questions_open_loses_only_their_own_oldest() {
    let (logs, _guard) = Events::of_logs();
    let url = Replica::start(desk(&Events::default())).await.mcp;
    let ask = async |token: &str| {
        call(&url, token, "pay", json!({ "amount": 5 })).await["result"]["requestState"].clone()
    };
    let approve = async |token: &str, state| {
        let responses = json!({ "approval": verdict(true) });
        let again = json!({ "name": "pay", "arguments": { "amount": 5 }, "requestState": state, "inputResponses": responses });
        text(&rpc(&url, token, "tools/call", again).await).to_owned()
    };
    let (of_bob, oldest) = (ask("bob.user").await, ask("ann.user").await);
    // Her oldest goes when 128 later ones share its record, which is one of 16.
    for _ in 0..3500 {
        ask("ann.user").await;
    }
    assert_has(approve("ann.user", oldest).await, &["ask again"]);
    assert_has(logs.take().concat(), &["SKILLBASE_REDIS_URL"]);
    assert_eq!(approve("ann.user", ask("ann.user").await).await, "Paid 5.");
    assert_eq!(approve("bob.user", of_bob).await, "Paid 5.");
}

#[tokio::test]
async fn a_tool_s_agent_acts_for_its_caller_and_can_shut_itself_down() {
    let relay = Tool::raw(
        "relay",
        "Relays.",
        json!({}),
        |_, call: CallContext| async move {
            let agent = call.agent();
            let level = agent.call("level", "{}").await.unwrap();
            let of_other = agent.session(Caller::new("other")).caller().access();
            format!("{} {of_other} {}", level.text(), agent.catalog().access())
        },
    );
    let stop = Tool::raw(
        "stop",
        "Stops.",
        json!({}),
        |_, call: CallContext| async move { call.agent().shutdown().await.to_string() },
    );
    let builder = desk(&Events::default()).add_skill(skill_of([relay, stop]).access(Access::Guest));
    let agent = builder.shutdown_deadline(DAY).build().await.unwrap();
    let guest = agent.session(Caller::new("ann").with_access(Access::Guest));
    assert_eq!(
        guest.call("relay", "{}").await.unwrap().text(),
        "guest guest guest"
    );
    assert_eq!(guest.call("stop", "{}").await.unwrap().text(), "false");
    assert!(agent.is_closed() && agent.shutdown().await);
}
