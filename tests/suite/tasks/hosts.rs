//! Tasks in a chat, through a provider, and under rmcp's client.

use rmcp::model::*;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::TokioChildProcess;
use skillbase::Environment;
use skillbase::chat::{Chat, Event, Script};
use skillbase::prelude::*;
use skillbase::providers::Provider;
use support::*;

use super::{Mill, session_of};

#[tokio::test]
async fn a_saved_chat_goes_on_waiting_and_a_cancelled_one_stops_its_task() {
    let mill = Mill::with_permits(0);
    let session = session_of(mill.builder()).await;
    let script = Script::new()
        .calls([("grind", r#"{"sacks":1}"#), ("sift", "{}")])
        .say("Done.")
        .call("grind", r#"{"sacks":5}"#);
    let mut chat = Chat::new(session.clone(), script.model()).unwrap();
    chat.send("Go.");
    while !matches!(chat.next().await.unwrap().unwrap(), Event::Progress { .. }) {}
    let saved = serde_json::from_value(json!(chat.save())).unwrap();
    drop(chat);

    mill.permits.add_permits(1);
    let mut chat = Chat::restore(session.clone(), script.model(), saved).unwrap();
    assert_eq!(chat.final_answer::<String>().await.unwrap(), None);
    chat.answer(chat.question().unwrap().id(), json!(2))
        .unwrap();
    assert_eq!(
        chat.final_answer::<String>().await.unwrap().unwrap(),
        "Done."
    );
    assert_has(&script.requests()[1], &["Ground 1.", "Some(2) bags"]);
    assert_lacks(&script.requests()[1], &["check_task"]);
    assert_eq!(mill.events.take(), ["ground 0", "sifted"]);

    chat.send("Again.");
    while !matches!(chat.next().await.unwrap().unwrap(), Event::Progress { .. }) {}
    let handle = json!(chat.save())["turn"]["steps"][0]["task"]
        .as_str()
        .unwrap()
        .to_owned();
    chat.cancel();
    assert_has(
        super::outcome(&session, &handle).await.unwrap_err(),
        &["was cancelled"],
    );
}

#[tokio::test]
async fn a_provider_s_model_gets_a_handle() {
    let builder = |wait| {
        Mill::with_permits(0)
            .builder()
            .environment(Environment::empty().with("SKILLBASE_TASK_WAIT", wait))
    };
    let reply = json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "t1", "name": "grind", "input": { "sacks": 1 } }] });
    let turn = Provider::anthropic()
        .run(&session_of(builder("0.01")).await, &reply)
        .await
        .unwrap();
    assert_has(
        json!(turn.results()),
        &["(0 of 1)", "`check_task`", "task: "],
    );
    assert_has(
        builder("soon").build().await.unwrap_err(),
        &["number of seconds"],
    );
}

#[tokio::test]
async fn rmcp_s_client_polls_a_task_and_answers_its_question() {
    let folder = tempfile::TempDir::new().unwrap();
    let mut command = tokio::process::Command::new(env!("CARGO_BIN_EXE_works"));
    command.arg("mcp").env("SKILLBASE_DATA_DIR", folder.path());
    let mut about = ClientConfig::default();
    about.capabilities = serde_json::from_value(
        json!({ "elicitation": {}, "extensions": { TASKS_EXTENSION_ID: {} } }),
    )
    .unwrap();
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::V_2026_07_28],
        legacy_version: None,
    };
    let client = about
        .serve_with_lifecycle(TokioChildProcess::new(command).unwrap(), lifecycle)
        .await
        .unwrap();
    let CallToolResponse::Task(created) = client
        .call_tool_once(CallToolRequestParams::new("confirm_delete"))
        .await
        .unwrap()
    else {
        panic!("the call is no task");
    };
    let id = created.task.task_id;
    let result = loop {
        match client
            .get_task(GetTaskParams::new(&id))
            .await
            .unwrap()
            .task
            .payload
        {
            TaskPayload::Working => {}
            TaskPayload::InputRequired { input_requests } => {
                let yes = json!({ "action": "accept", "content": { "confirm": true } });
                let responses = input_requests
                    .into_keys()
                    .map(|key| (key, yes.clone()))
                    .collect();
                client
                    .update_task(UpdateTaskParams::new(&id, responses))
                    .await
                    .unwrap();
            }
            TaskPayload::Completed { result } => break json!(result),
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(result["content"][0]["text"], "Deleted.");
}
