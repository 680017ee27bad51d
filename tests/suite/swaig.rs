use skillbase::Access;
use skillbase::prelude::*;
use support::*;

use crate::cli::probe;
use crate::platform::{Platform, mount, voice};

#[test]
fn the_command_line_prints_the_document_and_stays_closed_off_loopback() {
    assert_eq!(
        probe(&["swml"]).json()["sections"]["main"][1]["ai"]["prompt"],
        json!({ "text": "You help with checks." })
    );
    let limit =
        &probe(&["schema", "--for", "swaig"]).json()[1]["parameters"]["properties"]["limit"];
    assert_eq!(
        limit,
        &json!({ "type": "integer", "description": "Most results to return. At least 1. At most 100.", "default": 10 })
    );
    probe(&["serve", "--no-auth", "--host", "0.0.0.0"]).fails(2, &["loopback"]);
}

#[tokio::test]
async fn an_update_that_comes_after_the_reply_is_logged_as_lost() {
    let (logs, _guard) = Events::of_logs();
    let ledger = skillbase_tests::scenario::Ledger::default();
    let url = mount(
        skillbase_tests::scenario::builder("test", &ledger).default_access(Access::User),
        voice(),
    )
    .await;
    let mut platform = Platform::dial(&url, "c1").await;
    assert_has(platform.call("count_late", json!({})).await, &["timed out"]);
    while !platform
        .call("ledger", json!({ "entry": "late" }))
        .await
        .to_string()
        .contains("ended")
    {}
    assert_has(logs.take().concat(), &["WARN", "lost"]);
}
