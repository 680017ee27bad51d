//! Typed answers.

use std::collections::BTreeMap;

use serde_json::json;
use skillbase_models::chat::{Chat, ChatErrorKind, Event, Model, Script};
use support::*;

use super::judge::check;
use super::server::{Response, Server};
use super::wire::{APIS, reply};
use super::{exchange, stored};
use crate::provider_turns::office;

#[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
struct Verdict {
    advice: String,
    /// From safe to dire.
    #[schemars(range(max = 10))]
    risk: u8,
    #[serde(default)]
    tags: Vec<String>,
    due: Option<chrono::NaiveDate>,
}

const ANSWER: &str = r#"{"advice":"Wait.","risk":"3","tags":null,"due":""}"#;

fn verdict() -> Option<Verdict> {
    Some(Verdict {
        advice: "Wait.".into(),
        risk: 3,
        tags: Vec::new(),
        due: None,
    })
}

async fn scripted(script: &Script) -> Chat {
    let mut chat = Chat::new(office(&Events::default()).await, script.model()).unwrap();
    chat.send("Judge.");
    chat
}

#[tokio::test]
async fn a_provider_s_own_model_is_given_its_structured_output() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    for (api, name, settings, schema) in [
        ("openai", "gpt-9", "response_format", "/json_schema/schema"),
        ("openai-responses", "gpt-9", "text", "/format/schema"),
        ("anthropic", "claude-9", "output_config", "/format/schema"),
        (
            "gemini",
            "gemini-9",
            "generationConfig",
            "/responseJsonSchema",
        ),
    ] {
        let model = Model::new(&format!("{api}:{name}"))
            .unwrap()
            .base_url(&server.url);
        let mut chat = Chat::new(
            session.clone(),
            model.parameter(settings, json!({ "own": 1 })),
        )
        .unwrap();
        server.will([
            reply(api, r#"{"advice":"x","risk":99}"#, &[]),
            reply(api, ANSWER, &[]),
        ]);
        chat.send("Judge.");
        assert_eq!(chat.final_answer().await.unwrap(), verdict());
        let request = server.last_body();
        assert_has(
            request[settings].pointer(schema).unwrap(),
            &["From safe to dire."],
        );
        assert_eq!(request[settings]["own"], 1);
        assert_has(&request, &["risk", "99", "as JSON"]);
        assert_lacks(&request["tools"], &["final_answer"]);
        assert_eq!(request["cache_control"].is_object(), api == "anthropic");

        // A gateway or an older model may take neither the format nor the cache.
        let refusal = |field: &str| {
            Response::status(
                400,
                &[],
                json!({ "error": { "message": format!("{field}: not supported") } }),
            )
        };
        let refusals = [refusal("response_format")]
            .into_iter()
            .chain((api == "anthropic").then(|| refusal("cache_control")));
        server.will(refusals.chain([reply(api, "", &[("final_answer", ANSWER)])]));
        chat.send("Again.");
        assert_eq!(chat.final_answer().await.unwrap(), verdict());
        assert_lacks(
            server.last_body(),
            &["json_schema", "responseJsonSchema", "cache_control"],
        );
    }
}

#[tokio::test]
async fn any_other_model_answers_through_a_tool_and_the_chat_goes_on() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    for api in APIS {
        server.will([
            reply(api, "It is fine.", &[]),
            reply(api, "", &[("final_answer", ANSWER)]),
            reply(api, "Bye.", &[]),
        ]);
        let mut chat = server.chat(api, &session);
        chat.send("Judge.");
        assert_eq!(chat.final_answer().await.unwrap(), verdict());
        let request = server.last_body();
        assert_has(&request["tools"], &["final_answer", "From safe to dire."]);
        assert!(api != "gemini" || request["tools"][1].is_null());

        assert_eq!(exchange(&mut chat, "Thanks.").await, "Bye.");
        let request = server.last_body();
        assert_lacks(&request, &["not finished"]);
        assert_lacks(&request["tools"], &["final_answer"]);
        if api != "anthropic" {
            check(api, &request);
        }
        assert_eq!(
            chat.history()
                .iter()
                .filter(|message| message.role() == "user")
                .count(),
            2
        );
    }
}

#[tokio::test]
async fn an_answer_is_asked_for_three_times_and_no_more() {
    let script = Script::new()
        .say("{}")
        .call("final_answer", json!({ "advice": "x", "risk": 11 }))
        .say("Sorry.")
        .say(ANSWER);
    let mut chat = scripted(&script).await;
    for _ in 0..2 {
        assert_eq!(
            chat.final_answer::<Verdict>().await.unwrap_err().kind(),
            ChatErrorKind::NoFinalAnswer
        );
    }
    assert_eq!(script.requests().len(), 3);
    assert_has(script.last_message(), &["risk", "10", "`final_answer`"]);
}

#[tokio::test]
async fn each_answer_is_an_event_and_one_that_does_not_fit_is_taken_back() {
    let script = Script::new().say("{}").call("final_answer", ANSWER);
    let mut chat = scripted(&script).await;
    chat.expect::<Verdict>().unwrap();
    let mut seen = Vec::new();
    while let Some(event) = chat.next().await.unwrap() {
        match event {
            Event::Text(text) => seen.push(text),
            Event::Retry { error, .. } => seen.push(format!("{:?}", error.kind())),
            _ => {}
        }
    }
    assert_eq!(seen, ["{}", "NoFinalAnswer", ANSWER]);
    assert_eq!(chat.final_answer().await.unwrap(), verdict());
}

#[tokio::test]
async fn an_answer_beside_other_calls_is_not_taken() {
    let script = Script::new().calls([
        ("shred", r#"{"page":1}"#),
        ("final_answer", r#"{"answer":true}"#),
    ]);
    let mut chat = scripted(&script).await;
    assert_eq!(chat.final_answer::<bool>().await.unwrap(), None);

    let mut chat = Chat::restore(
        office(&Events::default()).await,
        script.model(),
        stored(&chat),
    )
    .unwrap();
    chat.approve(chat.question().unwrap().id(), false).unwrap();
    script.say("false");
    assert_eq!(chat.final_answer().await.unwrap(), Some(false));
    assert_has(script.last_message(), &["was not taken"]);
}

#[tokio::test]
async fn any_type_can_be_an_answer() {
    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    enum Outcome {
        Refund { euros: u32 },
        Escalate,
    }
    async fn read<T: skillbase::Parameter + 'static>(text: &str) -> T {
        scripted(&Script::new().say(text))
            .await
            .final_answer()
            .await
            .unwrap()
            .unwrap()
    }
    assert_eq!(
        read::<Outcome>(r#"{"answer":{"Refund":{"euros":"5"}}}"#).await,
        Outcome::Refund { euros: 5 }
    );
    assert_eq!(read::<Outcome>(r#""Escalate""#).await, Outcome::Escalate);
    assert_eq!(
        read::<Vec<u8>>("```json\n{\"answer\": [1, 2]}\n```").await,
        [1, 2]
    );
    assert_eq!(read::<BTreeMap<String, u8>>(r#"{"a":1}"#).await["a"], 1);
    assert_eq!(read::<Option<Verdict>>(r#"{"answer":null}"#).await, None);
    assert_eq!(read::<u128>(&u128::MAX.to_string()).await, u128::MAX);
    assert_eq!(read::<Vec<u8>>("```json\n[1]\n```").await, [1]);
    assert_eq!(
        read::<BTreeMap<String, u8>>(r#"{"answer":1}"#).await["answer"],
        1
    );
    assert_eq!(read::<String>("{ so }").await, "{ so }");
}
