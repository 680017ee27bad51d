//! Steps, each call's own settings, and the mistakes that are found at start-up.

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Access, Caller, SessionPlan, Tool};
use skillbase_swaig::{
    CallSettings, Context, DataMap, Event, GatherInfo, GatherQuestion, IncomingCall, Language,
    Step, Swaig, SwaigService, Webhook, action,
};
use support::skills::{Bank, Depot};
use support::*;

use crate::platform::{Platform, mount, voice};

fn language_tool(name: &str) -> Tool {
    let tell = |_: Value, call: CallContext| async move {
        call.caller().language().unwrap_or_default().to_owned()
    };
    Tool::raw(
        name,
        "Tells the language.",
        json!({ "type": "object" }),
        tell,
    )
}

async fn service(settings: Swaig, tool: Tool) -> std::io::Result<SwaigService> {
    SwaigService::with_settings(&agent_with(skill_of([tool])).await, settings)
}

fn step(name: &str) -> Step {
    Step::new(name).text("Do it.")
}

fn only(step: Step) -> Swaig {
    voice().context(Context::new("default").step(step))
}

#[tokio::test]
async fn a_typed_step_that_names_what_there_is_not_fails_at_start_up() {
    let question = || GatherQuestion::new("age", "How old?");
    let gather = || GatherInfo::new().question(question());
    let context = |name: &str| Context::new(name).step(step("greet"));
    let cases = [
        (
            only(step("greet").valid_steps(&["gret"])),
            "unknown step `gret`; did you mean `greet`?",
        ),
        (
            only(step("greet").valid_contexts(&["defualt"])),
            "did you mean `default`?",
        ),
        (
            only(step("greet").functions(&["get_langauge"])),
            "did you mean `get_language`?",
        ),
        (
            only(step("a").gather_info(GatherInfo::new().question(question().functions(&["x"])))),
            "unknown tool `x`",
        ),
        (
            only(step("a").gather_info(gather().question(question()))),
            "two questions with the key `age`",
        ),
        (
            only(step("a").gather_info(gather().then_next_step())),
            "is the last",
        ),
        (
            only(step("a").gather_info(gather().then_step("b"))),
            "unknown step `b`",
        ),
        (
            only(step("a").gather_info(GatherInfo::new())),
            "no questions",
        ),
        (only(Step::new("a")), "no text"),
        (only(step("next")), "keeps for itself"),
        (
            voice().context(context("")).context(context("default")),
            "has no name",
        ),
        (
            only(step("a")).ai("prompt", json!({ "contexts": { "default": {} } })),
            "is also given to `ai`",
        ),
        (voice().context(context("sales")), "name it `default`"),
        (voice().context(Context::new("default")), "no steps"),
        (
            voice().context(context("default").step(step("greet"))),
            "two steps named `greet`",
        ),
        (
            voice().context(context("default").initial_step("grete")),
            "did you mean `greet`?",
        ),
        (
            voice().context(context("default").prompt("A").section("B", "C")),
            "both a prompt and sections",
        ),
        (
            voice().context(context("a")).context(context("a")),
            "two contexts",
        ),
    ];
    for (settings, expected) in cases {
        assert_has(
            service(settings, language_tool("get-language"))
                .await
                .unwrap_err(),
            &[expected],
        );
    }
    let right = only(step("a").functions(&["get-language", "check_time", "far"]))
        .native_functions(&["check_time"])
        .include("https://example.com", &["far"]);
    assert_eq!(
        service(right, language_tool("get-language"))
            .await
            .unwrap()
            .warnings(),
        [""; 0]
    );
}

#[tokio::test]
async fn a_mistake_stops_the_server_and_what_may_be_meant_is_a_warning() {
    let steps = json!({ "contexts": { "default": { "steps": [{ "name": "a", "text": "A", "functions": ["tol"], "valid_step": [], "reset": { "ful_reset": true }, "gather_info": { "questions": [{ "key": "a", "question": "A?", "type": "intger" }] } }] } } });
    let settings = [
        (
            voice().verb_after_ai(json!({ "recrod_call": {} })),
            "did you mean `record_call`?",
        ),
        (
            voice().verb_after_ai(json!({ "play": {}, "hangup": {} })),
            "one key",
        ),
        (voice().ai("promt", json!({})), "did you mean `prompt`?"),
        (voice().answer(json!(600)), "must be an object"),
        (
            voice().ai("prompt", json!({ "contexts": [1] })),
            "must be an object",
        ),
        (
            voice().ai("prompt", steps.clone()),
            "did you mean `full_reset`?",
        ),
        (
            voice().ai("prompt", steps.clone()),
            "did you mean `integer`?",
        ),
        (voice().ai("prompt", steps.clone()), "did you mean `tool`?"),
        (voice().ai("prompt", steps), "did you mean `valid_steps`?"),
        (
            voice().param("end_of_speach_timeout", 1),
            "did you mean `end_of_speech_timeout`?",
        ),
        (
            voice().native_functions(&["checktime"]),
            "did you mean `check_time`?",
        ),
        (
            voice().language(Language::new("A", "a", "a").option("emotoin", "auto")),
            "did you mean `emotion`?",
        ),
        (
            voice().on_hangup(|_| async {}).on_hangup(|_| async {}),
            "`on_hangup` is set twice",
        ),
        (voice().on_summary(|_| async {}), "add a `post_prompt`"),
        (
            voice()
                .context(Context::new("a").step(step("a")))
                .context(Context::new("b").step(step("b"))),
            "no context is named `default`",
        ),
    ];
    let mapped = |webhooks: Vec<Webhook>| {
        webhooks
            .into_iter()
            .fold(DataMap::new(), DataMap::webhook)
            .into_tool("mapped", "Asks.", [])
    };
    let get = || Webhook::new("GET", "https://example.com");
    let tools = [
        (language_tool("hangup_hook"), "use `Swaig::on_hangup`"),
        (language_tool("end-call"), "keeps for itself"),
        (
            language_tool("tool").meta("swaig", json!({ "meta_data_token": "own" })),
            "cannot switch it",
        ),
        (
            language_tool("tool")
                .destructive()
                .timeout(std::time::Duration::from_secs(121)),
            "120 seconds",
        ),
        (
            mapped(vec![Webhook::new("DELETE", "https://example.com")]),
            "does not send",
        ),
        (
            mapped(vec![get().params(json!({ "a": 1 }))]),
            "sends as a `POST`",
        ),
        (
            mapped(vec![get().header("Key", "${args.key}")]),
            "expands none",
        ),
        (mapped(vec![get(), get()]), "never asked"),
    ];
    let settings = settings.map(|(settings, expected)| (settings, language_tool("tool"), expected));
    for (settings, tool, expected) in settings
        .into_iter()
        .chain(tools.map(|(tool, expected)| (voice(), tool, expected)))
    {
        let started = service(settings, tool).await;
        let warnings = [
            "add a `post_prompt`",
            "no context is named `default`",
            "cannot switch it",
            "120 seconds",
        ];
        if warnings.contains(&expected) {
            assert_has(started.unwrap().warnings().join("\n"), &[expected]);
        } else {
            assert_has(started.unwrap_err(), &["cannot start", expected]);
        }
    }
    let of_account =
        |name| language_tool(name).meta("swaig", json!({ "meta_data": { "account": name } }));
    let agent = agent_with(skill_of([of_account("a"), of_account("b")])).await;
    assert_has(
        SwaigService::with_settings(&agent, voice())
            .unwrap()
            .warnings()
            .join(""),
        &["`account`", "meta_data_token"],
    );
    let summed_up = || voice().on_summary(|_| async {});
    for right in [
        voice().param("a_parameter_of_next_year", 1),
        summed_up().post_prompt("Sum up."),
        summed_up().context(
            Context::new("default")
                .post_prompt("Sum up.")
                .step(step("a")),
        ),
        summed_up().per_call(|_| async { Ok(CallSettings::new().post_prompt("Sum up.")) }),
    ] {
        assert_eq!(
            service(right, language_tool("tool"))
                .await
                .unwrap()
                .warnings(),
            [""; 0]
        );
    }
}

#[tokio::test]
async fn each_call_has_its_own_settings_and_leaves_none_behind() {
    let choose = |call: IncomingCall| async move {
        let own_step = |tool| Context::new("default").step(step("a").functions(&[tool]));
        match call.query("line").as_deref() {
            Some("es") => Ok(CallSettings::new()
                .language(Language::new("Spanish", "es-MX", "luna"))
                .global_data("tags", json!(["es"]))
                .global_data("back", call.public_url())
                .context(own_step("tenant_tool"))),
            Some("closed") => Err(ToolError::new("This line is closed.")),
            Some("wrong") => Ok(CallSettings::new().context(own_step("tenant_tol"))),
            _ => Ok(CallSettings::new()),
        }
    };
    let builder = Agent::builder("test").on_session(|plan: SessionPlan| async {
        Ok(plan.add_skill(skill_of([language_tool("tenant_tool")])))
    });
    let settings = voice()
        .language(Language::new("English", "en-US", "spore"))
        .global_data("tags", json!(["all"]));
    let url = mount(builder, settings.per_call(choose)).await;

    let mut spanish = Platform::dial(&format!("{url}?line=es"), "c1").await;
    assert_eq!(
        spanish.ai()["global_data"],
        json!({ "tags": ["es"], "back": url })
    );
    assert_lacks(&spanish.document, &["en-US"]);
    assert_eq!(
        spanish.call("tenant_tool", json!({})).await["response"],
        "es-MX"
    );
    assert_lacks(
        &Platform::dial(&url, "c2").await.document,
        &["es-MX", "contexts"],
    );
    assert_has(
        Platform::dial(&format!("{url}?line=closed"), "c3")
            .await
            .document,
        &["This line is closed."],
    );
    assert_has(
        Platform::dial(&format!("{url}?line=wrong"), "c4")
            .await
            .document,
        &["did you mean `tenant_tool`?"],
    );
}

#[tokio::test]
async fn a_move_to_a_step_or_context_that_there_is_not_is_logged() {
    let go = |to: Value, _: CallContext| async move {
        Reply::verbatim("Going.")
            .with_action(action::change_context(to["context"].as_str().unwrap()))
            .with_action(action::change_step(to["step"].as_str().unwrap()))
    };
    let (logs, _guard) = Events::of_logs();
    let logged = async |settings: Swaig, context: &str, step: &str| {
        let tool = Tool::raw("go", "Goes.", json!({ "type": "object" }), go);
        let url = mount(Agent::builder("test").add_skill(skill_of([tool])), settings).await;
        let reply = Platform::dial(&url, "c1")
            .await
            .call("go", json!({ "context": context, "step": step }))
            .await;
        assert_has(reply, &[&json!({ "change_step": step }).to_string()]);
        logs.take().concat()
    };
    let typed = || only(step("greet")).context(Context::new("account").step(step("verify")));
    assert_has(
        logged(typed(), "acount", "verfy").await,
        &["`go`", "did you mean `account`?", "did you mean `verify`?"],
    );
    assert_lacks(logged(typed(), "account", "verify").await, &["WARN"]);
    let untyped =
        json!({ "contexts": { "default": { "steps": [{ "name": "verify", "text": "Do it." }] } } });
    assert_has(
        logged(voice().ai("prompt", untyped), "default", "verfy").await,
        &["did you mean `verify`?"],
    );
    // A call may have contexts of its own, which are not known when its function runs.
    let own = typed().per_call(|_| async { Ok(CallSettings::new()) });
    assert_lacks(logged(own, "tenant", "own").await, &["WARN"]);
}

#[tokio::test]
async fn a_step_that_lists_its_tools_can_still_answer_their_questions() {
    let builder = Agent::builder("test")
        .add_skill(Depot::default())
        .add_skill(skill_of([language_tool("tool")]));
    let platform = Platform::dial(
        &mount(builder, only(step("a").functions(&["tool"]))).await,
        "c1",
    )
    .await;
    assert_eq!(
        platform.ai()["prompt"]["contexts"]["default"]["steps"][0]["functions"],
        json!(["tool", "skillbase_answer_question"])
    );
}

#[tokio::test]
async fn an_earlier_conversation_is_sent_back() {
    let fetch = |event: Event| async move {
        format!(
            "Summary of {}",
            event.request()["conversation_id"].as_str().unwrap()
        )
    };
    let platform = Platform::dial(
        &mount(Agent::builder("test"), voice().on_fetch_conversation(fetch)).await,
        "c1",
    )
    .await;
    let body = json!({ "action": "fetch_conversation", "call_id": "c1", "conversation_id": "k" });
    let reply = http()
        .post(platform.ai()["post_prompt_url"].as_str().unwrap())
        .json(&body)
        .send()
        .await
        .unwrap();
    assert_eq!(
        reply.json::<Value>().await.unwrap(),
        json!({ "conversation_summary": "Summary of k" })
    );
}

#[tokio::test]
async fn a_call_s_contexts_and_answer_replace_the_agent_s_however_those_were_given() {
    let choose = |call: IncomingCall| async move {
        let own = CallSettings::new().context(Context::new("default").step(step("own")));
        Ok(match call.query("answer").unwrap().as_str() {
            "long" => own.answer(json!({ "max_duration": 900 })),
            _ => own.without_answer(),
        })
    };
    let untyped =
        json!({ "contexts": { "default": { "steps": [{ "name": "usual", "text": "A" }] } } });
    let settings = voice()
        .ai("prompt", untyped)
        .verb_before_ai(json!({ "answer": { "max_duration": 60 } }));
    let url = mount(Agent::builder("test"), settings.per_call(choose)).await;
    let long = Platform::dial(&format!("{url}?answer=long"), "c1")
        .await
        .document;
    assert_has(&long, &["\"max_duration\":900", "\"own\""]);
    assert_lacks(&long, &["usual"]);
    assert_lacks(
        &Platform::dial(&format!("{url}?answer=no"), "c1")
            .await
            .document,
        &["\"answer\":{"],
    );
    let panicked = http()
        .get(&url)
        .basic_auth("user", Some("p@ss/#word"))
        .send()
        .await
        .unwrap();
    assert_eq!(panicked.status(), 500);
}

#[tokio::test]
async fn a_raised_level_opens_no_tool_that_the_step_forbids() {
    let steps = |first: &[&str]| {
        Context::new("default")
            .step(step("pin").functions(first))
            .step(step("serve").functions(&["balance"]))
    };
    let own =
        move |_: IncomingCall| async move { Ok(CallSettings::new().context(steps(&["unlock"]))) };
    let opened = json!([{ "function": "balance", "active": true }]);
    let cases = [
        (voice().context(steps(&["unlock"])), Value::Null),
        (voice().per_call(own), Value::Null),
        (
            voice().context(steps(&["unlock", "balance"])),
            opened.clone(),
        ),
        (
            voice().context(
                Context::new("default")
                    .step(step("open"))
                    .step(step("close").functions(&[])),
            ),
            opened,
        ),
    ];
    for (settings, toggles) in cases {
        let settings =
            settings.identify(|_| async { Ok(Caller::new("a").with_access(Access::Guest)) });
        let url = mount(Agent::builder("test").add_skill(Bank), settings).await;
        let mut platform = Platform::dial(&url, "c1").await;
        let reply = platform.call("unlock", json!({ "pin": "4711" })).await;
        assert_eq!(reply["action"][1]["toggle_functions"], toggles);
        assert_eq!(platform.call("balance", json!({})).await["response"], "12");
    }
}

#[tokio::test]
async fn a_tool_that_asks_can_be_answered_while_an_answer_is_gathered() {
    let gathering = step("one").gather_info(
        GatherInfo::new().question(GatherQuestion::new("a", "Which?").functions(&["ask"])),
    );
    let agent = Agent::builder("test").add_skill(skill_of([language_tool("ask").asks()]));
    let platform = Platform::dial(&mount(agent, only(gathering)).await, "c1").await;
    let question =
        &platform.ai()["prompt"]["contexts"]["default"]["steps"][0]["gather_info"]["questions"][0];
    assert_eq!(
        question["functions"],
        json!(["ask", "skillbase_answer_question"])
    );
}

#[tokio::test]
async fn a_value_that_signalwire_would_not_take_stops_the_server() {
    let cases = [
        (
            voice().param("end_of_speech_timeout", "soon"),
            "is \"soon\"; make it an integer from 250 to 10000",
        ),
        (voice().param("ai_volume", 5000), "from -50 to 50"),
        (voice().param("hard_stop_time", "soon"), "a length of time"),
        (
            voice().param("swaig_set_global_data", false),
            "would be lost",
        ),
        (
            voice().ai("prompt", json!({ "temperature": 7 })),
            "a number from 0 to 1.5",
        ),
        (
            voice().language(Language::new("English", "en-US", "")),
            "a language has no `voice`",
        ),
    ];
    for (settings, expected) in cases {
        assert_has(
            service(settings, language_tool("a")).await.unwrap_err(),
            &[expected],
        );
    }
    let sound = voice()
        .param("ai_volume", "${volume}")
        .param("attention_timeout", 0)
        .param("hard_stop_time", "1h5s");
    service(sound, language_tool("a")).await.unwrap();
}

#[tokio::test]
async fn a_tool_reads_global_data_as_a_type_and_may_move_to_the_next_step() {
    let (logs, _guard) = Events::of_logs();
    let read = |path: Value, call: CallContext| async move {
        let guests = skillbase_swaig::global_data::<u32>(&call, path["path"].as_str().unwrap())?;
        Ok::<_, ToolError>(
            Reply::llm_output(format!("{guests:?}")).with_action(action::change_step("next")),
        )
    };
    let agent = Agent::builder("test").add_skill(skill_of([Tool::raw(
        "read",
        "Reads.",
        json!({ "properties": { "path": {} } }),
        read,
    )]));
    let mut platform = Platform::dial(&mount(agent, only(step("one"))).await, "c1").await;
    platform.global_data = json!({ "party": { "guests": 4, "name": "The club" } });
    for (path, expected) in [
        ("party.guests", "Some(4)"),
        ("party.age.years", "None"),
        ("party.name", "internal error"),
    ] {
        assert_has(
            &platform.call("read", json!({ "path": path })).await["response"],
            &[expected],
        );
    }
    assert_lacks(logs.take().concat(), &["unknown step", "The club"]);
}
