//! What SignalWire's platform needs of a document and a reply.

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Param, Run, Tool};
use skillbase_swaig::{Event, Language};
use support::skills::Bank;
use support::*;

use crate::platform::{Platform, mount, voice};

fn with_tool(tool: Tool) -> skillbase::AgentBuilder {
    Agent::builder("test").add_skill(skill_of([tool]))
}

fn idle(name: &str) -> Tool {
    Tool::raw(
        name,
        "Does nothing.",
        json!({ "type": "object" }),
        |_| async {},
    )
}

async fn post(url: &Value, body: Value) -> Value {
    http()
        .post(url.as_str().unwrap())
        .json(&body)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap()
}

#[tokio::test]
async fn all_functions_share_a_token_so_that_one_can_switch_another_on() {
    let own = idle("apart").meta("swaig", json!({ "meta_data_token": "own" }));
    let settings = voice().on_start(|_| async {}).on_hangup(|_| async {});
    let platform =
        Platform::dial(&mount(with_tool(own).add_skill(Bank), settings).await, "c1").await;
    let shared = &platform.function("startup_hook")["meta_data_token"];
    assert!(shared.is_string());
    for entry in platform.ai()["SWAIG"]["functions"].as_array().unwrap() {
        let expected = if entry["function"] == "apart" {
            &json!("own")
        } else {
            shared
        };
        assert_eq!(&entry["meta_data_token"], expected);
    }
    assert_eq!(platform.ai()["params"]["swaig_post_conversation"], true);
}

#[tokio::test]
async fn a_request_for_an_earlier_conversation_is_not_the_summary() {
    let events = Events::default();
    let heard = events.clone();
    let settings = voice().on_summary(move |_: Event| {
        heard.add("summary");
        async {}
    });
    let platform = Platform::dial(&mount(Agent::builder("test"), settings).await, "c1").await;
    post(
        &platform.ai()["post_prompt_url"],
        json!({ "action": "fetch_conversation", "call_id": "c1" }),
    )
    .await;
    assert_eq!(events.take(), [""; 0]);
}

#[tokio::test]
async fn fields_and_voices_are_taken_as_signalwire_s_sdk_takes_them() {
    let tool = idle("wait").meta(
        "swaig",
        json!({ "wait_file": "//cdn.example.com/a.mp3", "wait_file_loops": "5" }),
    );
    let settings = voice()
        .language(Language::new("English", "en-US", "elevenlabs.josh:turbo"))
        .verb_before_ai(json!({ "answer": { "max_duration": 60 } }));
    let platform = Platform::dial(&mount(with_tool(tool), settings).await, "c1").await;
    let (entry, verbs) = (
        platform.function("wait"),
        &platform.document["sections"]["main"],
    );
    assert_eq!(
        (&entry["wait_file"], &entry["wait_file_loops"]),
        (&json!("//cdn.example.com/a.mp3"), &json!(5))
    );
    assert_eq!(
        (&verbs[0], verbs.as_array().unwrap().len()),
        (&json!({ "answer": { "max_duration": 60 } }), 2)
    );
    assert_eq!(
        platform.ai()["languages"],
        json!([{ "name": "English", "code": "en-US", "voice": "josh", "engine": "elevenlabs", "model": "turbo" }])
    );
}

#[tokio::test]
async fn an_unknown_function_is_not_found() {
    let mut platform = Platform::dial(&mount(with_tool(idle("known")), voice()).await, "c1").await;
    let url = platform.ai()["SWAIG"]["defaults"]["web_hook_url"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_has(
        platform.call_at(&url, "nope", json!({})).await,
        &["'nope' not found"],
    );
    assert_has(
        platform.call_at(&url, "known", json!({})).await,
        &["token is missing"],
    );
}

#[tokio::test]
async fn the_caller_of_an_outbound_call_is_the_one_who_is_called() {
    let who = Tool::raw(
        "who",
        "Tells.",
        json!({ "type": "object" }),
        |_: Value, call: CallContext| async move { call.caller().id().to_owned() },
    );
    let url = mount(with_tool(who), voice()).await;
    let call = json!({ "call": { "call_id": "c1", "direction": "outbound", "from": "+15555550100", "to": "+15555550199" } });
    let document = http()
        .post(&url)
        .basic_auth("user", Some("p@ss/#word"))
        .json(&call)
        .send()
        .await
        .unwrap()
        .json()
        .await
        .unwrap();
    let mut platform = Platform {
        call_id: "c1",
        document,
        global_data: json!({}),
    };
    assert_eq!(
        platform.call("who", json!({})).await["response"],
        "+15555550199"
    );
}

#[tokio::test]
async fn a_long_number_that_the_platform_rounded_is_read_as_the_model_wrote_it() {
    let order = Tool::declared("order", "Tells.", [Param::new::<u64>("id")], |call| {
        let arguments: Value = call.arguments()?;
        Ok(Run::new(async move {
            Ok(Reply::llm_output(arguments["id"].to_string()))
        }))
    });
    let platform = Platform::dial(&mount(with_tool(order), voice()).await, "c1").await;
    for (parsed, expected) in [
        (1234567890123456800_u64, "1234567890123456789"),
        (9999999999999999, "9999999999999999"),
    ] {
        let argument =
            json!({ "parsed": [{ "id": parsed }], "raw": r#"{"id": 1234567890123456789}"# });
        let body = json!({ "function": "order", "call_id": "c1", "argument": argument });
        assert_eq!(
            post(&platform.function("order")["web_hook_url"], body).await["response"],
            expected
        );
    }
}

#[tokio::test]
async fn a_refused_token_is_logged_with_its_call() {
    let agent = agent_with(skill_of([raw_echo("echo", json!({ "type": "object" }))])).await;
    let url = serve(
        axum::Router::new()
            .fallback_service(skillbase_swaig::SwaigService::without_auth(&agent).unwrap()),
    )
    .await;
    let (logs, _guard) = Events::of_logs();
    let request = http()
        .post(format!("{url}/swaig/?__token=1.a.b"))
        .json(&json!({ "function": "echo", "call_id": "c-9" }));
    request.send().await.unwrap();
    let logs = logs.take().concat();
    assert_has(&logs, &["WARN", "SIGNALWIRE_SWAIG_SECRET", "c-9"]);
    assert_lacks(&logs, &["1.a.b"]);
}
