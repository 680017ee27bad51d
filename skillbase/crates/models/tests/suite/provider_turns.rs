//! What a `Turn` makes of sloppy calls, of each way that a reply ends, and of the order of its calls.

use std::time::Duration;

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Caller, Progress, Session};
use skillbase_models::providers::{Ending, Provider, Turn};
use support::skills::Shredder;
use support::*;

pub struct Ledger(pub Events);

/// Keeps accounts.
#[skill(name = "ledger", undocumented_params)]
impl Ledger {
    /// Writes an entry.
    #[tool]
    async fn write(
        &self,
        entry: String,
        millis: Option<u64>,
        #[inject] call: &CallContext,
    ) -> String {
        call.report(Progress::new(1).of(2));
        tokio::time::sleep(Duration::from_millis(millis.unwrap_or(0))).await;
        self.0.add(format!("wrote {entry}"));
        format!("Wrote {entry}.")
    }

    /// Reads a year.
    #[tool(read_only)]
    async fn read(
        &self,
        #[param(pattern = r"^\d{4}$", max_len = 3000)] year: String,
        millis: Option<u64>,
    ) -> String {
        tokio::time::sleep(Duration::from_millis(millis.unwrap_or(0))).await;
        self.0.add(format!("read {year}"));
        format!("Year {year}.")
    }
}

pub async fn office(events: &Events) -> Session {
    let builder = Agent::builder("office")
        .prompt("Be brief.")
        .add_skill(Ledger(events.clone()));
    builder
        .add_skill(Shredder(events.clone()))
        .build()
        .await
        .unwrap()
        .session(Caller::new("ann"))
}

fn completion(calls: &[(&str, &str)]) -> Value {
    let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
        json!({ "id": format!("c{index}"), "type": "function", "function": { "name": name, "arguments": arguments } })
    });
    json!({ "choices": [{ "message": { "role": "assistant", "tool_calls": Value::from_iter(calls) }, "finish_reason": "tool_calls" }] })
}

#[tokio::test]
async fn sloppy_calls_go_back_in_a_form_that_a_strict_server_takes() {
    let events = Events::default();
    let mut reply = completion(&[
        ("write", "```json\n{\"entry\": \"a\"}\n```"),
        ("write", r#"{"entry": "b"#),
        ("write", ""),
        ("functions.write<|channel|>commentary", r#"{"entry": "d"}"#),
        ("no such!", "[1]"),
    ]);
    let sent = &mut reply["choices"][0]["message"]["tool_calls"];
    (sent[0]["id"], sent[2]["id"]) = (Value::Null, json!("c1"));
    let turn = Provider::openai()
        .run(&office(&events).await, &reply)
        .await
        .unwrap();
    assert_eq!(events.take(), ["wrote a", "wrote d"]);

    let messages = turn.messages();
    let calls = messages[0]["tool_calls"].as_array().unwrap();
    let of_calls = |place: &str| {
        Vec::from_iter(
            calls
                .iter()
                .map(|call| call.pointer(place).unwrap().as_str().unwrap()),
        )
    };
    assert_eq!(
        of_calls("/function/arguments"),
        [r#"{"entry":"a"}"#, "{}", "{}", r#"{"entry": "d"}"#, "{}"]
    );
    assert_eq!(
        of_calls("/function/name"),
        ["write", "write", "write", "write", "no_such_"]
    );
    assert_eq!(
        std::collections::HashSet::<&str>::from_iter(of_calls("/id")).len(),
        5
    );
    assert_eq!(
        of_calls("/id"),
        Vec::from_iter(
            messages[1..]
                .iter()
                .map(|result| result["tool_call_id"].as_str().unwrap())
        )
    );
}

#[tokio::test]
async fn a_reply_that_was_refused_failed_or_paused_never_looks_finished() {
    let session = office(&Events::default()).await;
    let chat = |message: Value, reason: &str| json!({ "choices": [{ "message": message, "finish_reason": reason }] });
    let claude = |reason: &str| json!({ "role": "assistant", "content": [{ "type": "text", "text": "So" }], "stop_reason": reason });
    let gemini = |reason: &str| json!({ "candidates": [{ "finishReason": reason }] });
    let cases = [
        (
            Provider::openai(),
            chat(json!({ "role": "assistant", "content": "So" }), "stop"),
            Ok(Ending::Finished),
        ),
        (
            Provider::openai(),
            chat(json!({ "role": "assistant", "content": "So" }), "length"),
            Ok(Ending::CutOff),
        ),
        (
            Provider::openai(),
            chat(json!({ "role": "assistant", "content": null }), "length"),
            Err(Ending::CutOff),
        ),
        (
            Provider::openai(),
            chat(json!({ "role": "assistant", "refusal": "No." }), "stop"),
            Err(Ending::Refused),
        ),
        (
            Provider::openai(),
            chat(
                json!({ "role": "assistant", "content": "So" }),
                "content_filter",
            ),
            Err(Ending::Refused),
        ),
        (
            Provider::openai_responses(),
            json!({ "status": "failed", "output": [], "error": { "message": "Down." } }),
            Err(Ending::Failed),
        ),
        (
            Provider::anthropic(),
            claude("pause_turn"),
            Ok(Ending::Paused),
        ),
        (
            Provider::anthropic(),
            claude("refusal"),
            Err(Ending::Refused),
        ),
        (
            Provider::anthropic(),
            claude("model_context_window_exceeded"),
            Ok(Ending::CutOff),
        ),
        (
            Provider::gemini(),
            gemini("MALFORMED_FUNCTION_CALL"),
            Err(Ending::Failed),
        ),
        (Provider::gemini(), gemini("SAFETY"), Err(Ending::Refused)),
        (
            Provider::gemini(),
            json!({ "promptFeedback": { "blockReason": "SAFETY" } }),
            Err(Ending::Refused),
        ),
    ];
    for (provider, reply, expected) in cases {
        let turn = provider.run(&session, &reply).await;
        assert_eq!(
            turn.as_ref()
                .map(Turn::ending)
                .map_err(skillbase_models::providers::ReplyError::ending),
            expected,
            "{reply}"
        );
        assert!(
            turn.iter()
                .all(|turn| turn.is_final() != (expected == Ok(Ending::Paused)))
        );
    }
}

#[tokio::test]
async fn no_call_of_a_discarded_reply_is_run() {
    let events = Events::default();
    let call = json!({ "type": "tool_use", "id": "t", "name": "write", "input": { "entry": "a" } });
    let reply = json!({ "role": "assistant", "content": [call], "stop_reason": "schema_enforcement_failed" });
    let turn = Provider::anthropic()
        .run(&office(&events).await, &reply)
        .await
        .unwrap();
    assert_eq!(
        (turn.ending(), turn.is_final(), events.take()),
        (Ending::Failed, false, vec![])
    );
    assert_has(json!(turn.results()), &["was not run"]);
}

#[tokio::test(start_paused = true)]
async fn only_neighbours_that_read_run_together() {
    let events = Events::default();
    let session = office(&events).await;
    let reply = completion(&[
        ("write", r#"{"entry": "a", "millis": 40}"#),
        ("read", r#"{"year": "2001", "millis": 30}"#),
        ("read", r#"{"year": "2002", "millis": 20}"#),
        ("write", r#"{"entry": "b", "millis": 10}"#),
    ]);

    Provider::openai().run(&session, &reply).await.unwrap();
    assert_eq!(
        events.take(),
        ["wrote a", "read 2002", "read 2001", "wrote b"]
    );
}

#[tokio::test]
async fn a_call_waits_behind_a_question_and_runs_once() {
    let events = Events::default();
    let session = office(&events).await;
    let reply = completion(&[("shred", r#"{"page": 1}"#), ("write", r#"{"entry": "a"}"#)]);
    let waiting = Provider::openai().run(&session, &reply).await.unwrap();
    assert!(events.take().is_empty());
    assert_has(&waiting.results()[1], &["was not run"]);

    let pending = waiting.pending().remove(0);
    let copy = || serde_json::from_value::<Turn>(json!(waiting)).unwrap();
    copy().approve(&session, &pending).await;
    assert_eq!(events.take(), ["shredded 1", "wrote a"]);
    copy().approve(&session, &pending).await;
    assert!(events.take().is_empty());

    let mut denied = copy();
    denied.deny(&session, &pending, "not today").await;
    assert_has(&denied.results()[0], &["may have run"]);
    assert!(events.take().is_empty());

    let waiting = Provider::openai().run(&session, &reply).await.unwrap();
    let pending = waiting.pending().remove(0);
    let copy = || serde_json::from_value::<Turn>(json!(waiting)).unwrap();
    copy().deny(&session, &pending, "not today").await;
    assert_eq!(events.take(), ["wrote a"]);
    copy().approve(&session, &pending).await;
    copy().deny(&session, &pending, "not today").await;
    assert!(events.take().is_empty());
}

#[tokio::test]
async fn a_local_server_gets_limits_in_words_and_they_still_hold() {
    let session = office(&Events::default()).await;
    let provider = Provider::openai().local();
    let tools = provider.tools(&session.catalog().await.unwrap()).unwrap();
    let year = &tools[1]["function"]["parameters"]["properties"]["year"];
    assert_eq!(
        Vec::from_iter(year.as_object().unwrap().keys()),
        ["type", "description"]
    );
    assert_has(year["description"].as_str().unwrap(), &[r"^\d{4}$", "3000"]);
    let turn = provider
        .run(&session, &completion(&[("read", r#"{"year": "x"}"#)]))
        .await
        .unwrap();
    assert_has(&turn.results()[0], &["Error:", "year"]);
}

#[tokio::test]
async fn an_image_follows_its_result_for_a_gemini_that_refuses_one_inside() {
    let draw = skillbase::Tool::raw("draw", "Draws.", json!({}), |_| async {
        Reply::new().with_media("image/png", [1])
    });
    let session = agent_with(skill_of([draw]))
        .await
        .session(Caller::default());
    for (model, place) in [
        ("gemini-2.5-flash", "/parts/1"),
        ("gemini-3-pro", "/parts/0/functionResponse/parts/0"),
    ] {
        let reply = json!({ "modelVersion": model, "candidates": [{ "content": { "parts": [{ "functionCall": { "name": "draw" } }] } }] });
        let turn = Provider::gemini().run(&session, &reply).await.unwrap();
        assert_eq!(
            turn.results()[0].pointer(place).unwrap()["inlineData"]["mimeType"],
            "image/png"
        );
    }
}
