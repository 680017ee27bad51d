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

    let call = json!({ "tool": "launch" });
    let asked = answer(post(&path).json(&call)).await;
    assert_eq!(asked["questions"][0]["message"], "Launch?");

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
            json!({ "done": 1, "total": 2 }),
            json!({ "result": "Launched." })
        ]
    );

    let asked = answer(post(&path).json(&call)).await;
    let null = json!({ "state": asked["state"], "answers": { "approval": null } });
    let declined = answer(post(&path).json(&null)).await;
    assert_eq!(
        declined["error"],
        "`launch` was not run: the user did not approve it."
    );

    let end = pad
        .http
        .delete(format!("{}{path}", pad.url))
        .bearer_auth("a token");
    assert_eq!(end.send().await.unwrap().status(), 200);
    assert_eq!(post(&path).json(&call).send().await.unwrap().status(), 404);
}
