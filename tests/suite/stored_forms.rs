//! What the release stored must still open. `data/release-1` has one of each form, as the release wrote it.
//! Its Redis keys are opened by `interop/test_redis.py`.

use std::process::Command;
use std::time::Duration;

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::providers::Turn;
use skillbase::swaig::{Swaig, SwaigService};
use skillbase::{Access, Caller, PendingCall, SavedSession};
use support::skills::{Bank, Counter, Shredder};
use support::*;

async fn agent() -> Agent {
    let century = Duration::from_secs(100 * 365 * 24 * 3600);
    let voice = Swaig::new()
        .token_secret("the secret of the stored tokens")
        .token_lifetime(century);
    Agent::builder("stored")
        .default_access(Access::Guest)
        .add_skill(Counter)
        .add_skill(Bank)
        .add_skill(Shredder(Events::default()))
        .swaig(voice)
        .build()
        .await
        .unwrap()
}

fn caller() -> Caller {
    Caller::new("u-17")
        .with_language("fr")
        .with_claim("tenant", "north")
}

fn stored<T: serde::de::DeserializeOwned>(name: &str) -> T {
    serde_json::from_value(json_data(&format!("release-1/{name}.json"))).unwrap()
}

#[tokio::test]
async fn a_saved_session_keeps_its_caller_data_and_used_approvals() {
    let session = agent().await.restore(stored::<SavedSession>("session"));
    assert_eq!(json!(session.save()), stored::<Value>("session"));
    assert_eq!(session.caller(), caller().with_access(Access::User));
    assert_eq!(session.call("bump", "").await.unwrap().text(), "Count is 2");
    assert_has(
        session.resume(&stored("used-call")).await.unwrap_err(),
        &["used already"],
    );
}

#[tokio::test]
async fn a_pending_call_runs() {
    let pending: PendingCall = stored("pending-call");
    assert_eq!(json!(pending), stored::<Value>("pending-call"));
    let session = agent().await.restore(stored("session"));
    assert_eq!(
        session.resume(&pending).await.unwrap().text(),
        "Page 8 is gone."
    );
}

#[tokio::test]
async fn a_turn_of_each_provider_can_be_approved() {
    let session = agent().await.restore(stored("session"));
    let turns: Vec<Turn> = stored("turns");
    assert_eq!(turns.len(), 4);
    for mut turn in turns {
        assert_has(json!(turn.results()), &["needs approval"]);
        turn.approve(&session, &turn.pending()[0]).await;
        assert_has(json!(turn.results()), &["Page 9 is gone."]);
    }
}

#[tokio::test]
async fn a_phone_call_goes_on_with_its_token_access_level_and_data() {
    let service = SwaigService::without_auth(&agent().await).unwrap();
    let url = serve(axum::Router::new().fallback_service(service)).await;
    let call: Value = stored("phone-call");
    let body = json!({ "function": "bump", "call_id": "c-1", "global_data": call["global_data"] });
    let request = http()
        .post(format!("{url}{}", call["path"].as_str().unwrap()))
        .json(&body);
    let reply: Value = request.send().await.unwrap().json().await.unwrap();
    assert_eq!(reply["response"], "Count is 2");
}

#[tokio::test]
async fn an_export_replaces_the_files_that_its_record_lists() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("bank")).unwrap();
    for (name, text) in stored::<std::collections::BTreeMap<String, String>>("export") {
        std::fs::write(folder.path().join("bank").join(name), text).unwrap();
    }
    let session = agent().await.restore(stored("session"));
    skillbase::skill_files::export(&session, folder.path(), "newer")
        .await
        .unwrap();
    assert_has(
        std::fs::read_to_string(folder.path().join("bank/SKILL.md")).unwrap(),
        &["newer call"],
    );
}

#[test]
fn configuration_and_env_files_are_read() {
    for config in ["config.toml", "config.json"] {
        let call = |tool: &str| {
            let output = Command::new(env!("CARGO_BIN_EXE_desk"))
                .current_dir(data("release-1"))
                .args([
                    "--access",
                    "admin",
                    "--env-file",
                    "variables",
                    "--config",
                    config,
                    "call",
                    tool,
                ])
                .output()
                .unwrap();
            String::from_utf8(output.stdout).unwrap()
        };
        assert_eq!(call("sign"), "Front desk\n");
        assert_eq!(call("my_key_length"), "12\n");
    }
}
