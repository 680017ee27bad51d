use std::path::Path;
use std::process::Command;

use serde_json::json;

use crate::support::*;

const PHONE: &str = "+15555550123";
const SLOT: &str = "2099-01-31 09:00";

fn clinic(database: &Path) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_clinic"));
    command
        .env("CLINIC_DATABASE", database)
        .env("CLINIC_PIN_KEY", "a key");
    command
}

/// Only the north has the patient and the slot.
fn open(database: &Path) -> Server {
    for call in [
        &["enrol", "--phone", PHONE, "--pin", "0417"][..],
        &["add_slot", "--starts", SLOT],
    ] {
        run(clinic(database)
            .args(["--access", "admin", "--claim", "tenant=north", "call"])
            .args(call))
        .map(|said| assert_eq!(said, "Done."))
        .unwrap();
    }
    Server::start(clinic(database).arg("serve"))
}

#[tokio::test]
async fn a_patient_signs_in_books_and_is_put_through_and_the_summary_is_kept() {
    let database = tempfile::NamedTempFile::new().unwrap();
    let line = open(database.path());
    let call = &mut line.dial("/?tenant=north", PHONE).await;
    assert!(call["prompt"].to_string().contains("the North Clinic"));

    let booking = json!({ "starts": SLOT });
    assert_eq!(
        line.function(call, "book", booking.clone()).await["response"],
        "`book` is not available to this caller."
    );
    let signed_in = line
        .function(call, "sign_in", json!({ "pin": "0417" }))
        .await;
    assert_eq!(
        signed_in["action"][1]["toggle_functions"],
        json!([{ "function": "free_slots", "active": true }, { "function": "book", "active": true }])
    );
    assert_eq!(
        line.function(call, "free_slots", json!({})).await["response"],
        json!([SLOT]).to_string()
    );
    assert_eq!(
        line.function(call, "book", booking).await["response"],
        format!("Booked for {SLOT}.")
    );
    assert_eq!(
        line.function(call, "free_slots", json!({})).await["response"],
        "[]"
    );
    assert!(
        line.function(call, "talk_to_a_person", json!({})).await["action"]
            .to_string()
            .contains("+15555550101")
    );

    let summary = json!({ "call_id": "c", "post_prompt_data": { "raw": "Booked." } });
    answer(
        line.http
            .post(call["post_prompt_url"].as_str().unwrap())
            .json(&summary),
    )
    .await;
    let records = rusqlite::Connection::open(database.path()).unwrap();
    let kept: String = records
        .query_one(
            "SELECT clinic || ' ' || summary FROM summaries",
            [],
            |row| row.get(0),
        )
        .unwrap();
    assert_eq!(kept, r#"north "Booked.""#);
}

#[tokio::test]
async fn a_pin_works_at_one_clinic_and_a_new_call_brings_no_new_tries() {
    let database = tempfile::NamedTempFile::new().unwrap();
    let line = open(database.path());
    let works = async |path: &str, pin: &str| {
        line.function(
            &mut line.dial(path, PHONE).await,
            "sign_in",
            json!({ "pin": pin }),
        )
        .await["response"]
            == "Signed in."
    };
    assert!(!works("/?tenant=south", "0417").await);
    let mut outcomes = Vec::new();
    for pin in ["1111", "2222", "0417", "1111", "2222", "3333", "0417"] {
        outcomes.push(works("/?tenant=north", pin).await);
    }
    assert_eq!(outcomes, [false, false, true, false, false, false, false]);
    assert!(line.dial("/?tenant=west", PHONE).await.is_null());
    let listed = run(clinic(database.path()).args(["--claim", "tenant=west", "list"]));
    assert!(listed.unwrap_err().contains("no such clinic"));
    assert!(
        run(clinic(database.path()).args(["--claim", "west", "list"]))
            .unwrap_err()
            .contains("NAME=VALUE")
    );
}

#[test]
fn the_command_line_can_stand_in_for_a_caller_and_read_the_settings_from_a_file() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(
        folder.path().join("settings"),
        "CLINIC_DATABASE=named.db\nCLINIC_PIN_KEY=a key",
    )
    .unwrap();
    let clinic = |words: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_clinic"));
        run(command
            .current_dir(&folder)
            .args(["--env-file", "settings", "--claim", "tenant=north"])
            .args(words.split(',')))
    };
    clinic("--access,admin,call,enrol,--phone,5,--pin,0417").unwrap();
    assert!(folder.path().join("named.db").exists());
    assert_eq!(
        clinic("--caller,5,call,sign_in,--pin,0417").unwrap(),
        "Signed in."
    );
    assert!(clinic("--caller,6,call,sign_in,--pin,0417").is_err());
    assert!(
        clinic("--access,admin,call,add_slot,--starts,2099-02-30 09:00")
            .unwrap_err()
            .contains("no time")
    );
    assert!(clinic("serve").unwrap_err().contains("leave out"));
}
