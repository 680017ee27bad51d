use std::process::Command;

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn a_launch_is_approved_and_reports_its_progress() {
    let pad = Server::start(Command::new(env!("CARGO_BIN_EXE_json_host")).env("TOKEN", "a token"));
    let post = |path: &str| {
        pad.http
            .post(format!("{}{path}", pad.url))
            .bearer_auth("a token")
    };
    let session = answer(post("/sessions")).await;
    let path = format!("/sessions/{}", session["id"].as_str().unwrap());

    let call = json!({ "tool": "launch", "arguments": { "seconds": "1" } });
    let asked = answer(post(&path).json(&call)).await;
    assert_eq!(asked["questions"][0]["message"], "Launch in 1 seconds?");

    let yes = json!({ "state": asked["state"], "answers": { "approval": true } });
    let lines = post(&path)
        .json(&yes)
        .send()
        .await
        .unwrap()
        .text()
        .await
        .unwrap();
    let lines: Vec<Value> = lines.lines().map(|line| line.parse().unwrap()).collect();
    assert_eq!(
        lines,
        [
            json!({ "done": 0, "total": 1 }),
            json!({ "result": "Launched." })
        ]
    );
}
