use std::process::Command;

use axum::Json;
use serde_json::{Value, json};

use crate::support::*;

/// Notes what the user said, and then repeats the tool's result.
async fn stand_in(Json(request): Json<Value>) -> Json<Value> {
    let content = match &request["messages"].as_array().unwrap().last().unwrap()["content"] {
        Value::String(text) => {
            json!({ "type": "tool_use", "id": "t", "name": request["tools"][0]["name"], "input": { "text": text } })
        }
        results => json!({ "type": "text", "text": results[0]["content"] }),
    };
    Json(json!({ "role": "assistant", "content": [content] }))
}

#[tokio::test]
async fn each_user_has_a_session_and_both_hosts_are_under_the_application_s_paths() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let model = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(
        axum::serve(
            listener,
            axum::Router::new().route("/v1/messages", axum::routing::post(stand_in)),
        )
        .into_future(),
    );
    let variables = [
        ("PORTAL_USERS", "first=one,second=two"),
        ("ANTHROPIC_BASE_URL", &model),
        ("ANTHROPIC_API_KEY", "key"),
        ("MODEL", "m"),
    ];
    let portal = Server::start(Command::new(env!("CARGO_BIN_EXE_portal")).envs(variables));

    let chat = |token, text| {
        portal
            .http
            .post(format!("{}/app/chat", portal.url))
            .bearer_auth(token)
            .body(text)
    };
    assert_eq!(answer(chat("one", "a")).await, json!(["a"]));
    assert_eq!(answer(chat("two", "b")).await, json!(["b"]));
    assert_eq!(answer(chat("one", "c")).await, json!(["a", "c"]));
    assert_eq!(chat("three", "d").send().await.unwrap().status(), 401);

    let note = json!({ "name": "take_note", "arguments": { "text": "e" } });
    for (token, notes) in [
        ("one", r#"["e"]"#),
        ("two", r#"["e"]"#),
        ("one", r#"["e","e"]"#),
    ] {
        assert_eq!(
            said(&portal.mcp("/app/tools", token, note.clone()).await),
            notes
        );
    }

    let call = &mut portal.dial("/phone", "+15555550123").await;
    portal
        .function(call, "take_note", json!({ "text": "f" }))
        .await;
    assert_eq!(
        portal
            .function(call, "take_note", json!({ "text": "g" }))
            .await["response"],
        r#"["f","g"]"#
    );
}
