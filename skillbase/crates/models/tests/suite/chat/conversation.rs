//! Questions, cancelling and storing.

use std::time::Duration;

use serde_json::json;
use skillbase::Caller;
use skillbase_models::chat::{Chat, ChatErrorKind, Event, SavedChat, Script};
use support::skills::Depot;
use support::*;

use super::server::{End, Response, Server};
use super::wire::{APIS, frames, history, reply};
use super::{exchange, go_on, hear, stored};
use crate::provider_turns::office;

const SHRED_THEN_WRITE: [(&str, &str); 2] =
    [("shred", r#"{"page":1}"#), ("write", r#"{"entry":"a"}"#)];

#[tokio::test]
async fn events_come_in_order_and_name_their_call() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    for (api, id) in [("anthropic", "c0"), ("gemini", "call-1-0")] {
        server.will([
            reply(api, "On it", &SHRED_THEN_WRITE[1..]),
            reply(api, "Done.", &[]),
        ]);
        let (mut chat, mut heard) = (server.chat(api, &session), Vec::new());
        chat.send("Hello");
        while let Some(event) = chat.next().await.unwrap() {
            heard.push(match event {
                Event::Text(text) | Event::Reasoning(text) => text,
                Event::Usage(usage) => format!("{} tokens", usage.output_tokens),
                Event::Call { id, .. } => format!("call {id}"),
                Event::Progress { id, progress, .. } => format!("{} of {id}", progress.done),
                Event::Result { id, .. } => format!("result {id}"),
                other => panic!("{other:?}"),
            });
        }
        assert_eq!(
            heard.join("|"),
            format!("Hmm.|On it|5 tokens|call {id}|1 of {id}|result {id}|Hmm.|Done.|5 tokens")
        );
    }
}

#[tokio::test]
async fn a_chat_is_stored_at_a_question_and_its_calls_run_once() {
    let (server, events) = (Server::start().await, Events::default());
    for api in APIS {
        server.will([
            reply(api, "", &SHRED_THEN_WRITE),
            reply(api, "Done.", &[]),
            reply(api, "Oh.", &[]),
        ]);
        let mut first = server.chat(api, &office(&events).await);
        assert_has(exchange(&mut first, "Hello").await, &["? "]);
        assert!(events.take().is_empty());
        assert_lacks(json!(first.save()), &["sk-made-up"]);

        let elsewhere = office(&events).await;
        for ran in [vec!["shredded 1", "wrote a"], vec![]] {
            let mut chat =
                Chat::restore(elsewhere.clone(), server.model(api), stored(&first)).unwrap();
            let open = chat.question().unwrap();
            chat.approve(open.id(), true).unwrap();
            assert_eq!(
                chat.approve(open.id(), true).unwrap_err().kind(),
                ChatErrorKind::Answer
            );
            go_on(&mut chat).await;
            assert_eq!(events.take(), ran, "{api}");
            assert_eq!(history(&server.last_body()), "UCCRR", "{api}");
        }
    }
}

#[tokio::test]
async fn version_1_opens_for_its_own_caller_and_api() {
    let (server, events) = (Server::start().await, Events::default());
    let session = office(&events).await;
    let saved =
        || serde_json::from_value::<SavedChat>(json_data("release-2/saved-chat.json")).unwrap();
    let stranger = session
        .agent()
        .session(Caller::new("ann").with_claim("tenant", "south"));
    assert_has(
        Chat::restore(stranger, server.model("anthropic"), saved()).unwrap_err(),
        &["another caller"],
    );
    assert_has(
        Chat::restore(session.clone(), server.model("gemini"), saved()).unwrap_err(),
        &["`anthropic`"],
    );

    server.will([reply("anthropic", "Done.", &[])]);
    let mut chat = Chat::restore(session, server.model("anthropic"), saved()).unwrap();
    chat.approve(chat.question().unwrap().id(), false).unwrap();
    assert_has(go_on(&mut chat).await, &["did not approve", "Done."]);
    assert_eq!(events.take(), ["wrote a"]);

    let mut later = json_data("release-2/saved-chat.json");
    later["version"] = json!(3);
    assert_has(
        serde_json::from_value::<SavedChat>(later).unwrap_err(),
        &["version"],
    );
}

#[tokio::test]
async fn an_answer_that_does_not_fit_is_asked_for_again() {
    let events = Events::default();
    let session = agent_with(Depot::new(&events))
        .await
        .session(Caller::new("ann"));
    let script = Script::new()
        .call("ship", json!({ "item": "tea" }))
        .say("Done.");
    let mut chat = Chat::new(session.clone(), script.model()).unwrap();
    exchange(&mut chat, "Hello").await;
    let mut errors = Vec::new();
    for boxes in [99, 3] {
        let open = chat.question().unwrap();
        assert_has(chat.approve(open.id(), true).unwrap_err(), &["is a form"]);
        chat.answer(open.id(), json!({ "speed": "fast", "boxes": boxes }))
            .unwrap();
        assert_eq!(go_on(&mut chat).await, "? Any note?\n");
        chat = Chat::restore(session.clone(), script.model(), stored(&chat)).unwrap();
        chat.approve(chat.question().unwrap().id(), false).unwrap();
        errors.extend(hear(&mut chat).await.1);
    }
    assert_eq!(
        Vec::from_iter(errors.iter().map(skillbase_models::chat::ChatError::kind)),
        [ChatErrorKind::Answer]
    );
    assert_has(script.last_message(), &["Fast in 3 boxes"]);
    assert_eq!(events.take(), ["shipped 2 tea"]);
}

#[tokio::test]
async fn after_any_event_a_chat_can_be_cancelled_or_stored_and_go_on() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let calls = [
        ("write", r#"{"entry":"a"}"#),
        ("read", r#"{"year":"1999"}"#),
        ("shred", r#"{"page":1}"#),
    ];
    for api in APIS {
        let model = server.model(api);
        'stops: for count in 0.. {
            server.will([
                reply(api, "On it", &calls[..2]),
                reply(api, "", &calls[2..]),
            ]);
            let mut chat = Chat::new(session.clone(), model.clone()).unwrap();
            chat.send("Hello");
            for _ in 0..count {
                if chat.next().await.unwrap().is_none() {
                    break 'stops;
                }
            }
            let restored = Chat::restore(session.clone(), model.clone(), stored(&chat)).unwrap();
            events.take();
            for mut chat in [chat, restored] {
                server.will([reply(api, "Yes.", &[])]);
                assert_eq!(exchange(&mut chat, "Never mind").await, "Yes.");
                let letters = history(&server.last_body());
                assert!(
                    letters.starts_with('U') && letters.ends_with("MU"),
                    "{api} after {count}: {letters}"
                );
                assert!(events.take().is_empty(), "{api} after {count}");
            }
        }
    }
}

#[tokio::test]
async fn cancelling_keeps_what_was_said_and_tells_how_far_each_call_came() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let stalled = Response::stream(&frames("openai", "Once upon", &[])[..2]).ending(End::Never);
    let slow = reply(
        "openai",
        "",
        &[
            ("write", r#"{"entry":"a","millis":50000}"#),
            ("write", r#"{"entry":"b"}"#),
        ],
    );
    server.will([stalled, slow, reply("openai", "Yes.", &[])]);
    let mut chat = server.chat("openai", &session);
    for message in ["A story", "Write"] {
        chat.send(message);
        while !matches!(
            chat.next().await.unwrap().unwrap(),
            Event::Text(_) | Event::Progress { .. }
        ) {}
        assert!(
            tokio::time::timeout(Duration::from_millis(10), chat.next())
                .await
                .is_err()
        );
        chat.cancel();
        assert!(chat.next().await.unwrap().is_none());
    }
    exchange(&mut chat, "Stop").await;
    let request = server.last_body();
    assert_eq!(history(&request), "UMUCCRRMU");
    assert_has(
        request,
        &["Once ", "may or may not have taken effect", "was not run"],
    );
}

#[tokio::test]
async fn a_large_result_is_cut_and_the_tools_stay_as_they_were() {
    let session = agent_with(support::skills::Archive(Events::default()))
        .await
        .session(Caller::new("ann"));
    let script = Script::new()
        .call("rows", json!({ "count": 50000 }))
        .say("Done.");
    exchange(&mut Chat::new(session, script.model()).unwrap(), "Hello").await;
    let requests = script.requests();
    assert_has(&requests[0]["tools"], &["read_result_page"]);
    assert_eq!(requests[0]["tools"], requests[1]["tools"]);
    let result = script.last_message();
    assert!((39_000..=40_000).contains(&result.len()) && result.ends_with("\"page\":2}.]"));
}

#[tokio::test]
async fn a_question_shows_its_call_and_a_refusal_gives_its_reason() {
    let (events, script) = (
        Events::default(),
        Script::new()
            .call("shred", json!({ "page": "1" }))
            .say("Sorry."),
    );
    let mut chat = Chat::new(office(&events).await, script.model()).unwrap();
    exchange(&mut chat, "Hello").await;
    let open = chat.question().unwrap();
    assert_eq!(
        (open.tool(), open.call_id(), open.arguments()),
        ("shred", "call-0-0", &json!({ "page": 1 }))
    );
    let left = open
        .deadline()
        .unwrap()
        .duration_since(std::time::SystemTime::now())
        .unwrap();
    assert_eq!(left.as_secs().div_ceil(86_400), 7);

    chat.deny(open.id(), "Offer a voucher.").unwrap();
    let mut chat = Chat::restore(office(&events).await, script.model(), stored(&chat)).unwrap();
    assert_eq!(chat.question(), None);
    go_on(&mut chat).await;
    assert_has(
        script.last_message(),
        &["did not approve", "Offer a voucher."],
    );
    assert!(events.take().is_empty());
}

#[tokio::test]
async fn a_question_past_its_deadline_is_not_offered_and_the_model_is_told() {
    let (events, script) = (
        Events::default(),
        Script::new().calls(SHRED_THEN_WRITE).say("Sorry."),
    );
    let session = office(&events).await;
    let mut chat = Chat::new(session.clone(), script.model()).unwrap();
    exchange(&mut chat, "Hello").await;
    let (open, mut saved) = (chat.question().unwrap(), json!(chat.save()));
    *saved
        .pointer_mut("/turn/steps/0/pending/dialogue/expiry")
        .unwrap() = json!(1);

    let mut chat = Chat::restore(
        session,
        script.model(),
        serde_json::from_value(saved).unwrap(),
    )
    .unwrap();
    assert_eq!(chat.question(), None);
    assert_has(
        chat.approve(open.id(), true).unwrap_err(),
        &["deadline has passed"],
    );
    assert_has(go_on(&mut chat).await, &["has expired", "Sorry."]);
    assert!(events.take().is_empty());
}
