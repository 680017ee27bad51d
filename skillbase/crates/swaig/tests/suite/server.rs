use std::time::Duration;

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Access, Caller, Definition, Environment, Section, SessionPlan, Tool};
use skillbase_swaig::{Event, Swaig, SwaigService, action};
use support::skills::{Bank, Counter, Depot, Shredder};
use support::*;

use crate::platform::{Platform, mount, question_id, voice};

#[tokio::test]
async fn the_document_equals_the_recording_of_signalwire_s_sdk() {
    let schema = json!({ "type": "object", "properties": { "location": { "type": "string", "description": "City or postal code" } }, "required": ["location"] });
    let tool = Tool::raw(
        "get-weather",
        "Conditions at a place right now",
        schema,
        |_| async {},
    );
    let weather = Definition::new("weather", "Tells the weather")
        .hints(["weather", "temperature", "forecast"])
        .tool(tool)
        .register(|_, registrar| {
            registrar
                .section(Section::new("Forecasts").body("Look the place up before you answer."));
            Ok(())
        });
    let builder = Agent::builder("weather")
        .section(Section::new("Role").body("You answer the phone."))
        .add_skill(weather);
    let agent = builder
        .swaig(
            Swaig::new()
                .basic_auth("user", "pass")
                .post_prompt("Summarize the call."),
        )
        .build()
        .await
        .unwrap();
    let text = SwaigService::new(&agent)
        .unwrap()
        .document("http://localhost:3000/")
        .await
        .unwrap()
        .to_string();
    let mut parts = text.split("__token=");
    let first = parts.next().unwrap().to_owned();
    let masked = parts.fold(first, |text, part| {
        format!("{text}__token=TOKEN{}", &part[part.find('"').unwrap()..])
    });
    assert_eq!(
        serde_json::from_str::<Value>(&masked).unwrap(),
        json_data("signalwire-golden/swml_weather.json")
    );
}

#[tokio::test]
async fn skill_data_travels_with_the_call_so_any_replica_can_answer() {
    let builder = || {
        Agent::builder("test")
            .add_skill(Counter)
            .add_skill_with("counter", json!({ "tool_name": "other" }))
    };
    let (first, second) = (
        mount(builder(), voice()).await,
        mount(builder(), voice()).await,
    );
    let mut call = Platform::dial(&first, "c1").await;
    call.global_data = json!({ "skill:counter_counter": { "count": 4 }, "other": 1 });
    let recorded = json_data("signalwire-golden/stateful_call.json")["reply"]
        .to_string()
        .replace("skill:counter", "skill:counter_counter");
    assert_eq!(call.call("bump", json!({})).await.to_string(), recorded);
    assert_eq!(
        call.call("other", json!({})).await["response"],
        "Count is 1"
    );

    let panicked = call.call("bump", json!({ "then_fail": true })).await;
    assert_eq!(
        panicked["response"],
        "`bump` failed because of an internal error."
    );
    assert_has(
        &call.call("botch", json!({ "nested": true })).await["response"],
        &["internal error"],
    );
    let elsewhere = call.function("bump")["web_hook_url"]
        .as_str()
        .unwrap()
        .replace(&first[7..], &second[7..]);
    assert_eq!(
        call.call_at(&elsewhere, "bump", json!({})).await["response"],
        "Count is 7"
    );
}

#[tokio::test]
async fn access_rises_under_seal_and_a_tampered_level_counts_for_nothing() {
    let url = mount(
        Agent::builder("test")
            .default_access(Access::Guest)
            .add_skill(Bank),
        voice(),
    )
    .await;
    let mut call = Platform::dial(&url, "c1").await;
    assert_eq!(
        [
            &call.function("unlock")["active"],
            &call.function("balance")["active"]
        ],
        [&json!(null), &json!(false)]
    );
    assert_has(call.call("balance", json!({})).await, &["not available"]);
    let unlocked = call.call("unlock", json!({ "pin": "4711" })).await;
    assert_eq!(
        unlocked["action"][1],
        json!({ "toggle_functions": [{ "function": "balance", "active": true }] })
    );
    assert_eq!(call.call("balance", json!({})).await["response"], "12");
    assert_has(call.call("close_bank", json!({})).await, &["not available"]);

    let sealed = call.global_data["skillbase:access"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut other = Platform::dial(&url, "c2").await;
    other.global_data = call.global_data.clone();
    assert_has(other.call("balance", json!({})).await, &["not available"]);
    let forged = base64::Engine::encode(
        &base64::prelude::BASE64_URL_SAFE_NO_PAD,
        r#"[99999999999,["+15555550100","admin"]]"#,
    );
    for level in [
        json!("admin"),
        json!(format!("1.{forged}.{}", sealed.rsplit('.').next().unwrap())),
    ] {
        call.global_data["skillbase:access"] = level;
        assert_has(call.call("balance", json!({})).await, &["not available"]);
    }
}

#[tokio::test]
async fn a_token_expires_and_is_good_for_one_function() {
    let expired = mount(
        Agent::builder("test").add_skill(Bank),
        voice().token_lifetime(Duration::ZERO),
    )
    .await;
    assert_has(
        Platform::dial(&expired, "c1")
            .await
            .call("balance", json!({}))
            .await,
        &["expired"],
    );

    let mut call = Platform::dial(
        &mount(Agent::builder("test").add_skill(Bank), voice()).await,
        "c1",
    )
    .await;
    let url = call.function("unlock")["web_hook_url"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_has(
        &url,
        &[
            "http://user:p%40ss%2F%23word@127.0.0.1:",
            "/voice/line/swaig/?__token=",
        ],
    );
    assert_has(
        call.call_at(&url, "balance", json!({})).await,
        &["cannot be run"],
    );
}

#[tokio::test]
async fn swaig_fields_merge_under_a_tool_s_own_and_are_checked() {
    let own = raw_echo("own", json!({}))
        .meta("swaig", json!({ "secure": true, "wait_file": "/hold.mp3" }));
    let skill = || skill_of([raw_echo("plain", json!({})), own.clone()]);
    let fields = json!({ "swaig_fields": { "secure": false, "skip_fillers": true } });
    let url = mount(
        Agent::builder("test").add_skill_with(skill(), fields),
        voice(),
    )
    .await;
    let mut call = Platform::dial(&url, "c1").await;
    assert_eq!(
        call.function("plain")
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        [
            "function",
            "description",
            "parameters",
            "skip_fillers",
            "meta_data_token"
        ]
    );
    assert_eq!(
        (
            &call.function("own")["wait_file"],
            &call.function("own")["skip_fillers"]
        ),
        (&json!(format!("{url}/hold.mp3")), &json!(true))
    );
    assert_eq!(
        call.call("plain", json!({ "a": 1 })).await["response"],
        r#"{"a":1}"#
    );
    let default = call.ai()["SWAIG"]["defaults"]["web_hook_url"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_has(
        call.call_at(&default, "own", json!({})).await,
        &["cannot be run"],
    );

    let agent = Agent::builder("test")
        .add_skill_with(skill(), json!({ "swaig_fields": { "filers": {} } }))
        .build()
        .await
        .unwrap();
    assert_has(
        SwaigService::new(&agent).unwrap_err(),
        &["tool `plain`", "`filers`", "did you mean `fillers`?"],
    );
}

#[tokio::test]
async fn the_hooks_get_the_call_s_conversation_and_its_summary() {
    let events = Events::default();
    let note = |events: Events| {
        move |event: Event| {
            events.add(format!(
                "{} {} {:?}",
                event.call_id(),
                event.session().caller().id(),
                event.summary()
            ));
            std::future::ready(())
        }
    };
    let settings = voice()
        .on_start(|_| async { Reply::verbatim("Welcome.").with_action(action::hold()) })
        .on_hangup(note(events.clone()))
        .on_summary(note(events.clone()));
    let mut call = Platform::dial(&mount(Agent::builder("test"), settings).await, "c1").await;
    assert_eq!(
        call.call("startup_hook", json!({})).await,
        json!({ "action": [{ "say": "Welcome." }, { "hold": 300 }] })
    );
    call.call("hangup_hook", json!({})).await;

    let url = call.ai()["post_prompt_url"].as_str().unwrap();
    for (call_id, status) in [("c1", 200), ("c2", 403)] {
        let summary =
            json!({ "call_id": call_id, "post_prompt_data": { "parsed": [], "raw": "[1]" } });
        assert_eq!(
            http()
                .post(url)
                .json(&summary)
                .send()
                .await
                .unwrap()
                .status(),
            status
        );
    }
    assert_eq!(
        events.take(),
        [
            "c1 +15555550100 None",
            "c1 +15555550100 Some(Array [Number(1)])"
        ]
    );
}

#[tokio::test]
async fn each_tenant_s_skills_are_there_again_when_a_function_is_called() {
    let builder = || {
        Agent::builder("test").on_session(|plan: SessionPlan| async move {
            let tenant: String = plan
                .caller()
                .claim("tenant")
                .ok_or(ToolError::new("No tenant."))?;
            Ok(plan.add_skill(skill_of([raw_echo(&tenant, json!({}))])))
        })
    };
    let url = mount(builder(), voice()).await;
    assert_eq!(
        Platform::dial(&format!("{url}?tenant=north"), "c1")
            .await
            .call("north", json!({}))
            .await["response"],
        "{}"
    );
    assert_eq!(
        Platform::dial(&url, "c1").await.document,
        json!({ "error": "No tenant." })
    );

    let by_number = voice().identify(|request| async move {
        Ok(Caller::new("x").with_claim("tenant", request.body()["call"]["call_id"].clone()))
    });
    assert_eq!(
        Platform::dial(&mount(builder(), by_number).await, "south")
            .await
            .call("south", json!({}))
            .await["response"],
        "{}"
    );
}

#[tokio::test]
async fn the_recorded_signatures_are_accepted_behind_a_proxy() {
    let recorded = json_data("signalwire-golden/webhook_signature.json");
    let variables = [
        ("SIGNALWIRE_SIGNING_KEY", "dummy-signing-key"),
        ("SWML_PROXY_URL_BASE", "https://example.com/"),
        ("SWML_BASIC_AUTH_PASSWORD", "pass"),
    ];
    let environment = variables
        .into_iter()
        .fold(Environment::empty(), |environment, (name, value)| {
            environment.with(name, value)
        });
    let agent = Agent::builder("test")
        .environment(environment)
        .build()
        .await
        .unwrap();
    let service = SwaigService::new(&agent).unwrap();
    assert_has(
        service.notices().concat(),
        &["restart will break live calls"],
    );
    let url = serve(axum::Router::new().fallback_service(service)).await + "/swaig/?__token=TOKEN";
    for header in ["X-SignalWire-Signature", "X-SignalWire-Sha256-Signature"] {
        for (suffix, status) in [("", 200), (" ", 403)] {
            let request = http()
                .post(&url)
                .basic_auth("signalwire", Some("pass"))
                .header(header, recorded[header].as_str().unwrap());
            assert_eq!(
                request
                    .body(format!("{}{suffix}", recorded["body"].as_str().unwrap()))
                    .send()
                    .await
                    .unwrap()
                    .status(),
                status
            );
        }
    }
}

#[tokio::test]
async fn forwarded_headers_are_believed_on_request() {
    let url = mount(
        Agent::builder("test").add_skill(Bank),
        voice().trust_proxy_headers(),
    )
    .await;
    for (name, value) in [
        ("X-Forwarded-Host", "a.example, inner"),
        ("Forwarded", "for=1;host=\"a.example\""),
    ] {
        let request = http()
            .get(&url)
            .basic_auth("user", Some("p@ss/#word"))
            .header(name, value)
            .header("X-Forwarded-Proto", "https");
        assert_has(
            request.send().await.unwrap().text().await.unwrap(),
            &["https://user:p%40ss%2F%23word@a.example/voice/line/swaig/"],
        );
    }
}

#[tokio::test]
async fn an_update_whose_request_was_dropped_is_logged_as_lost() {
    let (logs, _guard) = Events::of_logs();
    let (began, mut has_begun) = tokio::sync::mpsc::unbounded_channel();
    let handler = move |_: Value, call: CallContext| {
        let began = began.clone();
        async move {
            call.update_skill_data(|count: &mut u32| *count += 1)
                .unwrap();
            began.send(call.cancellation().clone()).unwrap();
            std::future::pending::<()>().await;
        }
    };
    let tool = Tool::raw("stall", "Stalls.", json!({ "type": "object" }), handler);
    let url = mount(Agent::builder("test").add_skill(skill_of([tool])), voice()).await;
    let mut platform = Platform::dial(&url, "c1").await;
    let cancellation = tokio::select! {
        _ = platform.call("stall", json!({})) => panic!("it answered"),
        cancellation = has_begun.recv() => cancellation.unwrap(),
    };
    cancellation.cancelled().await;
    assert_has(logs.take().concat(), &["WARN", "lost"]);
}

#[tokio::test]
async fn on_session_runs_again_for_a_raised_caller() {
    let events = Events::default();
    let seen = events.clone();
    let note_level = move |plan: SessionPlan| {
        seen.add(plan.caller().access());
        async { Ok(plan) }
    };
    let promote = |_: Value, call: CallContext| async move { call.set_access(Access::Admin) };
    let tool = Tool::raw("promote", "Promotes.", json!({ "type": "object" }), promote);
    let builder = Agent::builder("test").add_skill(skill_of([tool]));
    let url = mount(builder.on_session(note_level), voice()).await;
    let mut platform = Platform::dial(&url, "c1").await;
    for _ in 0..3 {
        platform.call("promote", json!({})).await;
    }
    assert_eq!(events.take(), ["user", "admin"]);
}

#[tokio::test]
async fn the_voice_agent_relays_each_question_and_its_answer_on_any_replica() {
    const ANSWER: &str = "skillbase_answer_question";
    let events = Events::default();
    let store = skillbase::MemoryStore::new();
    let replica = || {
        mount(
            Agent::builder("desk")
                .session_store(store.clone())
                .add_skill(Depot::new(&events)),
            voice(),
        )
    };
    let (one, two) = (replica().await, replica().await);
    let mut phone = Platform::dial(&one, "call-1").await;
    let asked = phone.call("ship", json!({ "item": "private tea" })).await;
    assert_has(
        &asked["response"],
        &["How do 2 {of} private tea travel?", "boxes", ANSWER],
    );
    assert_lacks(&phone.global_data, &["private"]);

    let id = question_id(&asked);
    let answer = |id: &str, answer: &str| json!({ "question_id": id, "answer": answer });
    let fields = r#"{"speed": "fast", "boxes": 2}"#;
    let mut other = Platform::dial(&one, "call-2").await;
    other.global_data = phone.global_data.clone();
    assert_has(
        other.call(ANSWER, answer(&id, fields)).await,
        &["No question with that ID"],
    );
    assert_has(
        phone.call(ANSWER, answer("00000000", fields)).await,
        &["No question with that ID"],
    );
    assert_has(
        phone.call(ANSWER, answer(&id, "{}")).await,
        &["speed: missing", &id],
    );

    phone.document = Platform::dial(&two, "call-1").await.document;
    let note = phone.call(ANSWER, answer(&id, fields)).await;
    assert_has(&note["response"], &["Any note?"]);
    let last = answer(&question_id(&note), "007");
    assert_eq!(
        phone.call(ANSWER, last.clone()).await["response"],
        r#"Fast in 2 boxes, Some("007")"#
    );
    assert_has(phone.call(ANSWER, last).await, &["answered already"]);
    assert_eq!(events.take(), ["shipped 2 private tea"]);
    assert_has(
        phone.call("pay", json!({})).await,
        &["cannot be done on a phone call"],
    );
}

#[tokio::test]
async fn approval_by_voice_is_off_until_it_is_set_and_then_takes_only_a_plain_yes() {
    const ANSWER: &str = "skillbase_answer_question";
    let events = Events::default();
    let builder = || Agent::builder("desk").add_skill(Shredder(events.clone()));
    let mut phone = Platform::dial(&mount(builder(), voice()).await, "call-1").await;
    assert_lacks(&phone.document, &[ANSWER]);
    assert_eq!(
        phone.call("shred", json!({ "page": 7 })).await,
        json!({ "response": "`shred` was not run: it needs approval first." })
    );

    let mut phone = Platform::dial(
        &mount(builder(), voice().approve_by_voice()).await,
        "call-1",
    )
    .await;
    let id = question_id(&phone.call("shred", json!({ "page": 7 })).await);
    for unclear in ["", "{}", "perhaps"] {
        assert_has(
            phone
                .call(ANSWER, json!({ "question_id": id, "answer": unclear }))
                .await,
            &["Send "],
        );
    }
    assert_has(
        phone
            .call(ANSWER, json!({ "question_id": id, "answer": "false" }))
            .await,
        &["did not approve"],
    );
    for (declined, says) in [("True", "did not approve"), ("yes", "Send `declined`")] {
        let id = question_id(&phone.call("shred", json!({ "page": 7 })).await);
        let sent = json!({ "question_id": id, "answer": "true", "declined": declined });
        assert_has(phone.call(ANSWER, sent).await, &[says]);
    }
    assert!(events.take().is_empty());
    let id = question_id(&phone.call("shred", json!({ "page": 8 })).await);
    assert_eq!(
        phone
            .call(ANSWER, json!({ "question_id": id, "answer": "true" }))
            .await["response"],
        "Page 8 is gone."
    );
}

#[tokio::test]
async fn the_pages_of_a_result_belong_to_one_phone_call() {
    let builder = Agent::builder("test")
        .max_result_bytes(1000)
        .add_skill(support::skills::Archive(Events::default()));
    let url = mount(builder, voice()).await;
    let (mut ours, mut theirs) = (
        Platform::dial(&url, "a").await,
        Platform::dial(&url, "b").await,
    );
    let reply = ours.call("rows", json!({ "count": 900 })).await;
    let said = reply["response"].as_str().unwrap();
    let read_on: Value =
        serde_json::from_str(&said[said.rfind('{').unwrap()..said.len() - 2]).unwrap();
    assert_has(
        ours.call("read_result_page", read_on.clone()).await,
        &["page 2 of"],
    );
    assert_has(
        theirs.call("read_result_page", read_on).await,
        &["This caller has no result"],
    );
}
