use serde_json::json;
use skillbase::testing::Trial;
use skillbase::{Agent, Caller};
use skillbase_swaig::reply_body;
use support::*;

#[tokio::test]
async fn datetime_tells_the_time_and_converts_across_daylight_saving() {
    let session = Trial::new("datetime")
        .config(json!({ "timezone": "Asia/Tokyo" }))
        .start()
        .await
        .unwrap();
    assert_has(
        said_in(&session, "get_current_time", json!({})).await,
        &["in Asia/Tokyo (UTC+09:00)"],
    );
    assert_has(
        said_in(
            &session,
            "get_current_time",
            json!({ "timezone": "asia/kathmandu" }),
        )
        .await,
        &["(UTC+05:45)"],
    );
    let date = async |zone: &str| {
        said_in(&session, "get_current_date", json!({ "timezone": zone }))
            .await
            .split(' ')
            .nth(1)
            .unwrap()
            .to_owned()
    };
    assert!(date("Pacific/Pago_Pago").await < date("Pacific/Kiritimati").await);
    assert_has(
        said_in(
            &session,
            "get_current_date",
            json!({ "timezone": "New York" }),
        )
        .await,
        &["Error", "Did you mean America/New_York?"],
    );

    let cases = [
        (
            "2027-03-13T12:00",
            "17:00:00 on Saturday, 2027-03-13 in Europe/London (UTC+00:00)",
        ),
        ("2027-03-14 12:00", "16:00:00 on Sunday, 2027-03-14"),
        (
            "2027-03-28T12:00",
            "17:00:00 on Sunday, 2027-03-28 in Europe/London (UTC+01:00)",
        ),
        ("2027-03-14T02:30", "does not exist"),
        (
            "2027-11-07T01:30",
            "The first is 05:30:00 on Sunday, 2027-11-07 in Europe/London (UTC+00:00), and the second is 06:30:00",
        ),
        ("9:30", ":30:00 on"),
        ("2027-03-13T12:00+09:00", "no offset"),
        ("2027-02-30T12:00", "Write the time"),
        ("9999-12-31T23:59", "Error"),
    ];
    for (time, expected) in cases {
        assert_has(
            said_in(
                &session,
                "convert_time",
                json!({ "time": time, "from_timezone": "America/New_York", "to_timezone": "Europe/London" }),
            )
            .await,
            &[expected],
        );
    }
    assert_has(
        Trial::new("datetime")
            .config(json!({ "timezone": "Mars" }))
            .start()
            .await
            .unwrap_err(),
        &["Mars"],
    );
}

#[tokio::test]
async fn datetime_counts_days_adds_to_dates_and_reads_rfc_3339() {
    let session = Trial::new("datetime").start().await.unwrap();
    let between = |from, to| {
        (
            "days_between",
            json!({ "from": from, "to": to, "timezone": "Europe/Paris" }),
        )
    };
    let converted = |time, from: Option<&str>| {
        (
            "convert_time",
            json!({ "time": time, "from_timezone": from, "to_timezone": "Asia/Tokyo" }),
        )
    };
    let cases = [
        (
            between("2026-10-15", "2026-12-25"),
            "71 days, from Thursday, 2026-10-15 to Friday, 2026-12-25",
        ),
        (between("2028-03-01", "2028-02-28"), "-2 days"),
        (
            between("2027-03-28T01:00", "2027-03-28T04:30"),
            "2 hours 30 minutes, from",
        ),
        (
            between("2027-01-01T00:00:00Z", "2027-01-02T02:00:00+01:00"),
            "1 day 1 hour, from",
        ),
        (between("17:30", "9:15"), "Minus 8 hours 15 minutes"),
        (
            between("2027-10-31T02:30", "2027-11-01T00:00"),
            "Error: The clocks change",
        ),
        (
            between("2027-01-01", "2027-01-02T10:00"),
            "Error: One of those is a date",
        ),
        (
            between("2027-01-01 09:00", "17:00"),
            "Error: Only one of those times",
        ),
        (
            (
                "add_to_date",
                json!({ "date": "2027-03-27T02:30", "days": 1, "timezone": "Europe/Paris" }),
            ),
            "Error: That would be 2027-03-28T02:30",
        ),
        (between("01/02/2027", "2027-03-01"), "Error: Write"),
        (
            (
                "add_to_date",
                json!({ "date": "2026-10-15", "weeks": 10, "days": 1 }),
            ),
            "Friday, 2026-12-25.",
        ),
        (
            ("add_to_date", json!({ "date": "2027-01-31", "months": 1 })),
            "Sunday, 2027-02-28. February 2027 has no day 31",
        ),
        (
            (
                "add_to_date",
                json!({ "date": "2027-03-01T09:30", "years": 1, "days": -1 }),
            ),
            "Tuesday, 2028-02-29 at 09:30:00.",
        ),
        (
            (
                "add_to_date",
                json!({ "date": "2027-03-01", "days": 2_000_000_000 }),
            ),
            "Error: That date",
        ),
        (
            converted("2026-07-01T15:00:00Z", None),
            "00:00:00 on Thursday, 2026-07-02",
        ),
        (
            converted("2026-07-01T15:00:00.5+02:00", Some("Europe/Paris")),
            "22:00:00 on",
        ),
        (
            converted("2026-07-01T15:00", None),
            "Error: The time has no offset",
        ),
        (
            converted("2026-07-01T15:00", Some("PST")),
            "Error: There is no time zone \"PST\". Did you mean America/Los_Angeles?",
        ),
    ];
    for ((tool, arguments), expected) in cases {
        let said = said_in(&session, tool, arguments).await;
        assert!(said.starts_with(expected), "{said}");
    }
}

#[tokio::test]
async fn info_gatherer_asks_in_turn_and_keeps_instances_apart() {
    let questions = json!([{ "key_name": "town", "question_text": "Which town?" }, { "key_name": "phone", "question_text": "Your number?", "confirm": true }]);
    let of = |prefix: &str| json!({ "questions": questions, "prefix": prefix });
    let agent = Agent::builder("test")
        .add_skill_with("info_gatherer", of("home"))
        .add_skill_with("info_gatherer", of("work"))
        .build()
        .await
        .unwrap();
    let session = agent.session(Caller::default());
    assert_has(
        said_in(&session, "home_start_questions", json!({})).await,
        &["1 of 2", "Which town?"],
    );
    assert_has(
        said_in(&session, "home_submit_answer", json!({ "answer": "Ghent" })).await,
        &["2 of 2", "confirm"],
    );
    assert_has(
        said_in(&session, "home_submit_answer", json!({ "answer": 555 })).await,
        &["Not kept yet"],
    );
    assert_has(
        said_in(&session, "work_start_questions", json!({})).await,
        &["1 of 2"],
    );
    assert_has(
        said_in(
            &session,
            "home_submit_answer",
            json!({ "answer": "556", "confirmed_by_user": true }),
        )
        .await,
        &["answered", "town: Ghent\nphone: 556"],
    );
    assert_has(
        said_in(&session, "home_submit_answer", json!({ "answer": "more" })).await,
        &["no question left"],
    );
    assert_eq!(
        session.save().data()["skill:home"]["answers"][1],
        json!({ "key_name": "phone", "answer": "556" })
    );
    assert!(agent.skill("info_gatherer_work").is_some());
    assert_has(
        Trial::new("info_gatherer")
            .config(json!({ "questions": [{ "key_name": "a" }] }))
            .start()
            .await
            .unwrap_err(),
        &["questions[0].question_text"],
    );
}

#[tokio::test]
async fn swml_transfer_goes_only_to_one_configured_destination() {
    let transfers = json!({ "/sales|orders/i": { "url": "https://example.com/sales" }, "/billing/": { "address": "+15555550100", "final": false, "post_process": false } });
    let session = Trial::new("swml_transfer")
        .config(json!({ "transfers": transfers, "required_fields": { "reason": "Why." } }))
        .start()
        .await
        .unwrap();
    let transfer = async |to: &str| {
        session
            .call(
                "transfer_call",
                json!({ "transfer_type": to, "reason": "asked" }).to_string(),
            )
            .await
            .map(|reply| reply_body(&reply))
    };
    let sales = transfer("ORDERS please").await.unwrap();
    assert_eq!(
        (
            &sales["action"][0]["set_global_data"],
            &sales["post_process"]
        ),
        (&json!({ "call_data": { "reason": "asked" } }), &json!(true))
    );
    assert_eq!(
        sales["action"][1]["SWML"]["sections"]["main"],
        json!([{ "transfer": { "dest": "https://example.com/sales" } }])
    );
    assert_has(
        transfer("billing").await.unwrap(),
        &[r#""to":"+15555550100""#, r#""transfer":"false""#],
    );
    for unclear in ["+15555550199", "sales or billing"] {
        assert_has(
            transfer(unclear).await.unwrap_err(),
            &["The destinations are"],
        );
    }
    assert_has(
        Trial::new("swml_transfer")
            .config(json!({ "transfers": { "a": {} } }))
            .start()
            .await
            .unwrap_err(),
        &["`url` or an `address`"],
    );
}

#[tokio::test]
async fn play_background_file_starts_and_stops() {
    let files = json!([{ "key": "jazz", "description": "Some jazz.", "url": "https://example.com/a.mp3", "wait": true }]);
    let session = Trial::new("play_background_file")
        .config(json!({ "files": files }))
        .start()
        .await
        .unwrap();
    let actions = async |action: &str| {
        session
            .call(
                "play_background_file",
                json!({ "action": action }).to_string(),
            )
            .await
            .map(|reply| reply_body(&reply)["action"].take())
    };
    assert_eq!(
        actions("start_jazz").await.unwrap(),
        json!([{ "playback_bg": { "file": "https://example.com/a.mp3", "wait": true } }])
    );
    assert_eq!(
        actions("Stop").await.unwrap(),
        json!([{ "stop_playback_bg": true }])
    );
    assert_has(actions("start_rock").await.unwrap_err(), &["start_jazz"]);
}

#[tokio::test]
async fn datetime_reads_an_offset_as_people_do_and_refuses_a_name_with_two_meanings() {
    let session = Trial::new("datetime").start().await.unwrap();
    for (time, zone, expected) in [
        ("2027-07-01T12:00", "GMT+2", "10:00:00"),
        ("2027-07-01T12:00", "utc -03:30", "15:30:00"),
        ("2027-07-01T12:00", "Etc/GMT+2", "14:00:00"),
        ("2027-07-01T12:00", "GMT+99", "Use an IANA name"),
        ("2027-01-01T12:00", "EST", "17:00:00"),
        ("2027-07-01T12:00", "EST", "Use America/New_York, or UTC-05"),
    ] {
        let arguments = json!({ "time": time, "from_timezone": zone, "to_timezone": "UTC" });
        assert_has(
            said_in(&session, "convert_time", arguments).await,
            &[expected],
        );
    }
}

#[tokio::test]
async fn info_gatherer_names_its_tools_and_keeps_its_data_where_signalwire_s_does_too() {
    let questions = json!([{ "key_name": "town", "question_text": "Which town?" }]);
    let prefixed = skillbase::SkillSpec::new("info_gatherer")
        .config(json!({ "questions": questions, "prefix": "work" }))
        .prefix("hr");
    let builder = Agent::builder("test")
        .add_skill_with("info_gatherer", json!({ "questions": questions }))
        .add_skill(prefixed);
    let agent = builder.build().await.unwrap();
    assert_has(
        agent.catalog().prompt(),
        &[
            "`start_questions`",
            "`hr_work_start_questions`",
            "`hr_work_submit_answer`",
        ],
    );
    let session = agent.session(Caller::default());
    said_in(&session, "submit_answer", json!({ "answer": "Ghent" })).await;
    said_in(
        &session,
        "hr_work_submit_answer",
        json!({ "answer": "Lille" }),
    )
    .await;
    for namespace in ["skill:info_gatherer", "skill:info_gatherer_info_gatherer"] {
        assert_eq!(
            session.save().data()[namespace]["answers"],
            json!([{ "key_name": "town", "answer": "Ghent" }])
        );
    }
}

#[tokio::test]
async fn swml_transfer_has_a_catch_all_and_ignores_case_in_any_script() {
    let transfers = json!({ "/sales/i": { "address": "+1" }, "/español/i": { "address": "+2" }, "/.*/": { "url": "https://example.com/3", "final": false } });
    let session = Trial::new("swml_transfer")
        .config(json!({ "transfers": transfers }))
        .start()
        .await
        .unwrap();
    let transfer = async |to: &str| {
        session
            .call("transfer_call", json!({ "transfer_type": to }).to_string())
            .await
    };
    for (to, expected) in [
        ("Sales", "+1"),
        ("ESPAÑOL", "+2"),
        ("billing", "example.com/3"),
        ("billing", "ai_response"),
    ] {
        assert_has(reply_body(&transfer(to).await.unwrap()), &[expected]);
    }
    assert_has(
        transfer("sales en español").await.unwrap_err(),
        &["The destinations are"],
    );
    assert_has(
        session.agent().catalog().hints().join(" "),
        &["sales", "español"],
    );
}

#[tokio::test]
async fn swml_transfer_reads_a_pattern_as_it_was_written() {
    for (pattern, said) in [
        ("/^[a-zÀ-ſ ]+$/i", "Łódź"),
        ("/^stra.e$/i", "Straße"),
        ("/operator|0/i", "0"),
        ("/\\d+/", "123"),
        ("/Été/i", "éTÉ"),
    ] {
        let transfers = json!({ pattern: { "address": "+1" }, "/.+/": { "address": "+2" } });
        let session = Trial::new("swml_transfer")
            .config(json!({ "transfers": transfers }))
            .start()
            .await
            .unwrap();
        let reply = session
            .call(
                "transfer_call",
                json!({ "transfer_type": said }).to_string(),
            )
            .await
            .unwrap();
        assert_has(reply_body(&reply), &["+1"]);
    }
}
