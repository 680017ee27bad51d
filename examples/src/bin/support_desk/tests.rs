use skillbase::chat::Script;
use skillbase::prelude::json;
use tempfile::TempDir;

use super::step;

async fn run(script: &Script, folder: &TempDir, command: &[&str]) -> String {
    let file = folder.path().join("case.json");
    let outcome = step(script.model(), file.to_str().unwrap(), command).await;
    outcome.unwrap_or_else(|error| format!("failed: {error}"))
}

async fn waiting_refund() -> (Script, TempDir) {
    let script = Script::new()
        .call("order", json!({ "number": 7 }))
        .call("refund", json!({ "number": 7, "euros": 40 }));
    let folder = TempDir::new().unwrap();
    assert_eq!(
        run(&script, &folder, &["say", "Order 7 came broken."]).await,
        "For a manager: Refund 40 euros for order 7?"
    );
    (script, folder)
}

#[tokio::test]
async fn a_refund_waits_through_other_messages_and_runs_once() {
    let (script, folder) = waiting_refund().await;
    assert!(
        run(&script, &folder, &["say", "Any news?"])
            .await
            .contains("has yet to decide")
    );

    script.say(json!({ "advice": "You are refunded.", "risk": 2 }));
    assert_eq!(
        run(&script, &folder, &["approve"]).await,
        "You are refunded. (risk 2)"
    );
    assert_eq!(
        script.last_message(),
        "40 euros are on their way for order 7."
    );
    assert!(
        run(&script, &folder, &["approve"])
            .await
            .starts_with("failed")
    );
}

#[tokio::test]
async fn the_model_reads_a_refusal_s_reason_and_mends_its_verdict() {
    let (script, folder) = waiting_refund().await;
    script
        .say(json!({ "advice": "Have a voucher.", "risk": 99 }))
        .say(json!({ "advice": "Have a voucher.", "risk": 9 }));
    assert_eq!(
        run(&script, &folder, &["deny", "Offer a voucher."]).await,
        "Have a voucher. (risk 9)"
    );
    assert!(
        script.requests()[2]
            .to_string()
            .contains("Offer a voucher.")
    );
}

#[tokio::test]
async fn a_model_that_loops_is_stopped_by_the_budget() {
    let script = Script::new();
    for number in 0..20 {
        script.call("order", json!({ "number": number }));
    }
    let outcome = run(&script, &TempDir::new().unwrap(), &["say", "Hello."]).await;
    assert!(outcome.contains("budget of 10 tool calls"), "{outcome}");
    assert_eq!(script.requests().len(), 11);
}
