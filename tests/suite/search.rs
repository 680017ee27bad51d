//! Finding tools, and reaching them through the fixed pair.

use serde_json::Value;
use skillbase::prelude::*;
use skillbase::providers::Provider;
use skillbase::{
    Access, AgentBuilder, CallErrorKind, Caller, Catalog, Definition, Disclosure, Session, Tool,
};
use support::skills::Shredder;
use support::*;

use crate::cli::probe;

fn tool(name: &str, description: &str) -> Tool {
    Tool::raw(name, description, json!({}), |_| async {})
}

struct Post;

/// Handles correspondence.
#[skill(
    name = "post",
    instructions = "Never post on a Sunday.",
    undocumented_params
)]
impl Post {
    /// Sends parcels abroad.
    #[tool(phrases(fr = ["expédier un colis"]))]
    #[example("Get this to my aunt", grams = 1)]
    fn dispatch(grams: u128) -> String {
        format!("Sent {grams}.")
    }

    /// Opens other people's parcels.
    #[tool(access = "admin")]
    fn pry() {}
}

/// Tells the time.
#[skill(name = "clock", instructions = "Times are local.")]
#[tool(pinned)]
fn now() {}

fn office() -> AgentBuilder {
    Agent::builder("office")
        .disclosure(Disclosure::Search)
        .add_skill(Post)
        .add_skill("clock")
}

async fn session(builder: AgentBuilder) -> Session {
    builder.build().await.unwrap().session(Caller::new("ann"))
}

fn found(catalog: &Catalog, query: &str) -> Vec<String> {
    catalog
        .search(query, 5)
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect()
}

#[tokio::test]
async fn each_part_of_a_tool_and_each_script_can_be_found() {
    let schema = json!({ "properties": { "paint": { "properties": { "finish": { "enum": ["matte"], "description": "The sheen." } } } } });
    let tools = [
        tool("getHTTPStatus", "Asks GitHub."),
        tool("turn_on", "Switches a lamp."),
        tool("turn_off", "Switches a lamp."),
        Tool::raw("decorate", "Decorates.", schema, |_| async {}),
        tool("zh", "查询城市的天气预报"),
        tool("ja", "カレンダーに予定を追加します"),
        tool("ko", "환율을 조회합니다"),
        tool("th", "ค้นหาร้านอาหารใกล้เคียง"),
        tool("ru", "Отправляет письмо клиенту"),
        tool("hi", "बिल का भुगतान"),
    ];
    let catalog = session(office().add_skill(skill_of(tools)))
        .await
        .catalog()
        .await
        .unwrap();
    for (query, tool) in [
        ("http statuses", "getHTTPStatus"),
        ("github", "getHTTPStatus"),
        ("please turn the lamp off", "turn_off"),
        ("turn-off", "turn_off"),
        ("painting", "decorate"),
        ("ＭＡＴＴＥ", "decorate"),
        ("sheen", "decorate"),
        ("sending a parcel", "dispatch"),
        ("EXPEDIER", "dispatch"),
        ("expe\u{301}dier", "dispatch"),
        ("aunt", "dispatch"),
        ("correspondence", "dispatch"),
        ("北京明天天气怎么样", "zh"),
        ("予定を入れて", "ja"),
        ("오늘 환율이 얼마야", "ko"),
        ("อยากหาร้านอาหาร", "th"),
        ("напиши клиентам письма", "ru"),
        ("भुगतान करो", "hi"),
    ] {
        assert_eq!(
            found(&catalog, query).first().map(String::as_str),
            Some(tool),
            "{query}"
        );
    }
    for query in ["", "the of", "zebra", "pry", "\0?!"] {
        assert_eq!(found(&catalog, query), [""; 0], "{query}");
    }
    assert!(catalog.search("lamp", 0).is_empty());
    assert_eq!(found(&catalog.at(Access::Admin), "open"), ["pry"]);

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let start = *random
            .choice(&[
                'A', '\u{2f0}', '\u{400}', '\u{600}', '\u{e00}', '\u{3040}', '\u{fb00}',
            ])
            .unwrap();
        let query: String = (0..12)
            .map(|_| random.char(start..char::from_u32(u32::from(start) + 99).unwrap()))
            .collect();
        assert!(catalog.search(&query, 2).len() <= 2);
    }
}

#[tokio::test]
async fn a_search_follows_the_skills_and_the_list_stays() {
    let builder = office().on_session(|mut plan: skillbase::SessionPlan| async move {
        if plan.caller().id() == "bo" {
            plan = plan.add_skill(
                Definition::new("own", "Is one caller's.").tool(tool("feed", "Feeds a zebra.")),
            );
        }
        Ok::<_, ToolError>(plan)
    });
    let ann = session(builder).await;
    let (agent, before) = (ann.agent(), ann.catalog().await.unwrap());
    assert_eq!(
        found(
            &agent.session(Caller::new("bo")).catalog().await.unwrap(),
            "zebra"
        ),
        ["feed"]
    );
    assert!(found(&before, "zebra").is_empty());

    agent
        .add_skill(skill_of([tool("ride", "Rides a zebra.")]))
        .await
        .unwrap();
    agent.remove_skill("post").await.unwrap();
    let after = ann.catalog().await.unwrap();
    assert_eq!(found(&after, "zebra parcels"), ["ride"]);
    assert_eq!(tool_names(&after), ["search_tools", "call_tool", "now"]);
    assert_eq!(
        (tool_names(&before), before.prompt().to_string()),
        (tool_names(&after), after.prompt().to_string())
    );
    assert_has(before.prompt(), &["Times are local."]);
}

#[tokio::test]
async fn a_model_finds_a_tool_with_its_instructions_and_calls_it_as_its_own() {
    let (events, log) = (Events::default(), Events::default());
    let seen = log.clone();
    let builder = office()
        .add_skill(Shredder(events.clone()))
        .after_call(move |call, _| seen.add(call.tool().name()));
    let session = session(builder).await;
    let result = session
        .call("search_tools", r#"{"query": "parcel"}"#)
        .await
        .unwrap()
        .data()
        .unwrap();
    assert_eq!(result["tools"].as_array().unwrap().len(), 1);
    assert_has(&result, &["dispatch", "grams", "Never post on a Sunday."]);

    let wide = u128::MAX;
    for (text, grams) in [
        (
            format!(r#"{{"name": "dispatch", "arguments": {{"grams": {wide}}}}}"#),
            wide,
        ),
        (
            r#"{"name": "dispatch", "arguments": "{\"grams\": \"2\"}"}"#.into(),
            2,
        ),
        (
            r#"{"tool": "functions.dispatch", "args": {"Grams": 3}}"#.into(),
            3,
        ),
        ("{'name': 'dispatch', 'grams': 4,}".into(), 4),
    ] {
        assert_eq!(
            session.call("call_tool", &text).await.unwrap().text(),
            format!("Sent {grams}.")
        );
    }
    assert_eq!(
        log.take(),
        [
            "search_tools",
            "dispatch",
            "dispatch",
            "dispatch",
            "dispatch"
        ]
    );

    for (arguments, words) in [
        (json!({ "name": "dispatch" }), "grams: missing"),
        (json!({ "name": "dispach" }), "Did you mean `dispatch`?"),
        (json!({ "name": "pry" }), "There is no tool `pry`"),
        (json!({ "name": "call_tool" }), "There is no tool"),
        (json!({ "arguments": {} }), "name: missing"),
    ] {
        let error = session
            .call("call_tool", arguments.to_string())
            .await
            .unwrap_err();
        assert_eq!(error.kind(), CallErrorKind::InvalidArguments);
        assert_has(error, &[words]);
    }
    let waiting = session
        .call(
            "call_tool",
            r#"{"name": "shred", "arguments": {"page": 1}}"#,
        )
        .await
        .unwrap_err();
    assert!(events.take().is_empty());
    session.resume(waiting.pending().unwrap()).await.unwrap();
    assert_eq!(events.take(), ["shredded 1"]);
}

#[tokio::test]
async fn an_application_ranks_within_what_the_caller_may_use() {
    let builder = office().search_ranking(|_, query| async move {
        match query.as_str() {
            "parcel" => Err(ToolError::new("The embeddings are down.")),
            _ => Ok(["pry", "absent", "now", "now", "dispatch"]
                .map(String::from)
                .to_vec()),
        }
    });
    let session = session(builder).await;
    for (query, expected) in [
        ("zebra", json!(["now", "dispatch"])),
        ("parcel", json!(["dispatch"])),
    ] {
        let reply = session
            .call(
                "search_tools",
                json!({ "query": query, "limit": 2 }).to_string(),
            )
            .await
            .unwrap();
        let result = reply.data().unwrap();
        assert_eq!(
            Value::from_iter(
                result["tools"]
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|tool| tool["name"].clone())
            ),
            expected
        );
    }
}

#[tokio::test]
async fn a_provider_can_search_deferred_tools_itself() {
    let catalog = session(office()).await.catalog().await.unwrap();
    for (provider, search) in [
        (Provider::anthropic(), "tool_search_tool_bm25_20251119"),
        (Provider::openai_responses(), "tool_search"),
    ] {
        let tools = provider.deferred_loading().tools(&catalog).unwrap();
        let of_each = |key: &str| Value::from_iter(tools[..2].iter().map(|tool| tool[key].clone()));
        assert_eq!(
            (of_each("name"), of_each("defer_loading")),
            (json!(["now", "dispatch"]), json!([null, true]))
        );
        assert_eq!((tools.len(), &tools[2]["type"]), (3, &json!(search)));
        assert_has(&tools[1], &["Never post on a Sunday."]);
    }
    assert_eq!(
        Provider::openai()
            .deferred_loading()
            .tools(&catalog)
            .unwrap(),
        Provider::openai().tools(&catalog).unwrap()
    );
}

#[test]
fn the_command_line_chooses_search_and_checks_a_budget() {
    for host in [
        "mcp",
        "swaig",
        "openai-strict",
        "anthropic-strict",
        "gemini",
        "local",
    ] {
        let schema = probe(&["--search", "--pin", "explode", "schema", "--for", host]).ok();
        assert_has(&schema, &["search_tools", "call_tool", "explode"]);
        assert_lacks(schema, &["\"stall\""]);
    }
    let sent = probe(&["schema", "--for", "anthropic"]).json();
    let bytes: usize = sent
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool.to_string().len())
        .sum();
    let tokens = (bytes + probe(&["prompt"]).ok().len()).div_ceil(4);
    let check = |budget: usize| {
        probe(&[
            "check",
            "--for",
            "anthropic",
            "--max-tokens",
            &budget.to_string(),
        ])
    };
    assert_has(
        check(tokens).ok(),
        &[&format!(" {bytes} "), "The largest tools on anthropic: `"],
    );
    check(tokens - 1).fails(1, &[&format!("about {tokens} tokens")]);
}

#[tokio::test]
async fn words_are_found_however_they_are_joined() {
    let tools = [
        tool("who_am_i", "Who am I?"),
        tool("send_email", "Writes."),
        tool("login", "Begins."),
        tool("de", "Straße"),
        tool("ar", "الطقس"),
    ];
    let catalog = agent_with(skill_of(tools)).await.catalog();
    for (query, tool) in [
        ("Who am I", "who_am_i"),
        ("an e-mail", "send_email"),
        ("log in", "login"),
        ("strasse", "de"),
        ("طقس", "ar"),
    ] {
        assert_eq!(found(&catalog, query), [tool], "{query}");
    }
}

#[tokio::test]
async fn a_tool_s_own_keys_are_not_taken_for_those_of_call_tool_and_a_search_is_not_cut() {
    let schema = json!({ "properties": { "name": { "type": "string", "description": "Echo. ".repeat(300) }, "input": { "type": "string" } } });
    let session = session(
        office()
            .max_result_bytes(1000)
            .add_skill(skill_of([raw_echo("echo", schema)])),
    )
    .await;
    for (sent, seen) in [
        (
            json!({ "name": "echo", "input": "hi" }),
            json!({ "input": "hi" }),
        ),
        (
            json!({ "tool": "echo", "name": "Bo" }),
            json!({ "name": "Bo" }),
        ),
        (
            json!({ "name": "echo", "skill": "tools", "arguments": {} }),
            json!({}),
        ),
    ] {
        assert_eq!(
            session
                .call("call_tool", sent.to_string())
                .await
                .unwrap()
                .data(),
            Some(seen)
        );
    }
    assert!(
        session
            .call("search_tools", r#"{"query": "echo"}"#)
            .await
            .unwrap()
            .page()
            .is_none()
    );
}

#[tokio::test]
async fn words_that_run_together_in_a_name_are_found() {
    let tools = [
        tool("getweather", "Present conditions."),
        tool("send_mail", "Posts a letter."),
        tool("generate", "Generates a text."),
    ];
    let catalog = agent_with(skill_of(tools)).await.catalog();
    let found = |query| {
        Vec::from_iter(
            catalog
                .search(query, 5)
                .iter()
                .map(|tool| tool.name().to_owned()),
        )
    };
    assert_eq!(
        [found("weather"), found("sendmail"), found("rate")],
        [vec!["getweather"], vec!["send_mail"], vec![]]
    );
}

#[tokio::test]
async fn common_words_make_no_match_with_a_phrase() {
    let phrases = [
        "find a rhyme",
        "find me words that rhyme with",
        "can you make my verse",
    ];
    let tools = [
        tool("find_rhymes", "Finds rhymes.").phrases("en", phrases),
        tool("assist", "Explains.").phrases("en", ["help me"]),
        tool("orange", "Peels."),
    ];
    let catalog = agent_with(skill_of(tools)).await.catalog();
    let ranked = |utterance| {
        Vec::from_iter(
            catalog
                .rank(utterance)
                .into_iter()
                .map(|(tool, score)| (tool.name().to_owned(), score)),
        )
    };
    for unrelated in ["find my keys", "can you make my bed", "help with that"] {
        assert_eq!(ranked(unrelated), [], "{unrelated}");
    }
    let [good, weak] = [
        "what rhymes with orange",
        "read out the third verse of the old anthem",
    ]
    .map(ranked);
    assert_eq!([good.len(), weak.len()], [1, 1]);
    assert!(
        good[0].0 == "find_rhymes" && good[0].1 > 2.0 * weak[0].1 && weak[0].1 > 0.0,
        "{good:?} {weak:?}"
    );
    assert_eq!(ranked("Help me!"), [("assist".to_owned(), 1.0)]);
}
