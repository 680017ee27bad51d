use serde_json::{Map, Value};
use skillbase::prelude::*;
use skillbase::schema::rewrite::walk;
use skillbase::{ArgumentPolicy, Caller, Tool, ToolInfo};
use skillbase_models::providers::{Provider, Turn};
use support::samples::sample;
use support::skills::Shredder;
use support::types::{self, corpus};
use support::*;

fn schema_of(provider: Provider, tool: &ToolInfo) -> Result<Value, String> {
    let mut entry = provider
        .definitions(std::slice::from_ref(tool))
        .map_err(|error| error.to_string())?
        .remove(0);
    let places = [
        "/function/parameters",
        "/parameters",
        "/input_schema",
        "/functionDeclarations/0/parametersJsonSchema",
    ];
    Ok(places
        .into_iter()
        .find_map(|place| Some(entry.pointer_mut(place)?.take()))
        .unwrap_or_default())
}

/// Checks each node of each tool that fits, and gives the names of those that do not.
async fn check_corpus(
    provider: Provider,
    rule: impl Fn(&Map<String, Value>) -> bool,
) -> Vec<String> {
    let mut misfits = Vec::new();
    for tool in agent_with(skill_of(corpus())).await.catalog().tools("test") {
        let Ok(mut schema) = schema_of(provider, &tool) else {
            misfits.push(tool.name().to_owned());
            continue;
        };
        let is_plain_object = schema["type"] == "object"
            && schema["properties"].is_object()
            && schema.get("anyOf").is_none();
        assert!(
            is_plain_object && jsonschema::meta::is_valid(&schema) || tool.name() == "empty",
            "{schema}"
        );
        let checked = walk(&mut schema, |node, path| {
            let has_items = node
                .get("type")
                .is_none_or(|kind| kind != "array" || node.contains_key("items"));
            assert!(
                has_items && !node.contains_key("prefixItems") && rule(node),
                "{} at {path}: {node:?}",
                tool.name()
            );
            Ok(())
        });
        checked.unwrap();
    }
    misfits
}

fn lacks(node: &Map<String, Value>, keywords: &[&str]) -> bool {
    keywords.iter().all(|keyword| !node.contains_key(*keyword))
}

fn is_closed(node: &Map<String, Value>) -> bool {
    node.get("type")
        .is_none_or(|kind| kind != "object" || node["additionalProperties"] == false)
        && !lacks(node, &["type", "anyOf", "$ref"])
}

#[tokio::test]
async fn the_corpus_keeps_to_each_dialect_s_rules() {
    for plain in [
        Provider::openai(),
        Provider::openai_responses(),
        Provider::anthropic(),
        Provider::openai().strict_where_possible(),
    ] {
        assert!(check_corpus(plain, |_| true).await.is_empty());
    }
    let openai = |node: &Map<String, Value>| {
        let requires_all = node.get("properties").is_none_or(|all| {
            json!(all.as_object().unwrap().keys().collect::<Vec<_>>()) == node["required"]
        });
        let refused = [
            "oneOf",
            "allOf",
            "not",
            "default",
            "uniqueItems",
            "minLength",
            "patternProperties",
        ];
        is_closed(node)
            && requires_all
            && lacks(node, &refused)
            && (lacks(node, &["$ref"]) || node.len() == 1)
            && node.get("format") != Some(&json!("uri"))
    };
    assert_eq!(
        check_corpus(Provider::openai().strict(), openai).await,
        ["maps", "anything"]
    );
    let anthropic = |node: &Map<String, Value>| {
        let refused = [
            "oneOf",
            "not",
            "$ref",
            "minimum",
            "maximum",
            "minLength",
            "maxLength",
            "maxItems",
            "uniqueItems",
        ];
        is_closed(node)
            && lacks(node, &refused)
            && node.get("minItems").and_then(Value::as_u64) <= Some(1)
            && (lacks(node, &["anyOf"]) || lacks(node, &["type"]))
    };
    assert_eq!(
        check_corpus(Provider::anthropic().strict(), anthropic).await,
        ["maps", "anything", "recursive"]
    );
    let gemini = |node: &Map<String, Value>| {
        lacks(
            node,
            &[
                "$ref",
                "$defs",
                "not",
                "const",
                "pattern",
                "default",
                "uniqueItems",
                "minLength",
                "patternProperties",
            ],
        )
    };
    assert!(check_corpus(Provider::gemini(), gemini).await.is_empty());
}

#[tokio::test]
async fn what_does_not_fit_is_named_by_tool_and_field() {
    let hyphen = raw_echo(
        "hyphen",
        json!({ "properties": { "a-b": { "type": "string" } } }),
    );
    let catalog = agent_with(skill_of([echo::<types::Maps>("maps"), hyphen]))
        .await
        .catalog();
    assert_has(
        Provider::openai().strict().tools(&catalog).unwrap_err(),
        &["tool `maps`: field `scores`", "strict_where_possible"],
    );
    assert_has(
        Provider::gemini().tools(&catalog).unwrap_err(),
        &["tool `hyphen`: field `a-b`"],
    );

    let many = async |count: u32| {
        agent_with(skill_of(
            (0..count).map(|n| echo::<types::Item>(&format!("t{n}"))),
        ))
        .await
        .catalog()
    };
    assert_has(
        Provider::anthropic()
            .strict()
            .tools(&many(21).await)
            .unwrap_err(),
        &["tool `t20`", "20 strict tools"],
    );
    let lenient = Provider::anthropic()
        .strict_where_possible()
        .tools(&many(22).await)
        .unwrap();
    assert_eq!(
        lenient.iter().filter(|tool| tool["strict"] == true).count(),
        20
    );
    assert_has(
        Provider::openai().tools(&many(129).await).unwrap_err(),
        &["128 tools"],
    );
}

#[tokio::test]
async fn what_a_model_sends_in_strict_mode_decodes_to_the_original_types() {
    let agent = Agent::builder("test")
        .arguments(ArgumentPolicy::new().repair(false))
        .add_skill(skill_of(corpus()))
        .build()
        .await
        .unwrap();
    let (provider, session, mut rng) = (
        Provider::openai_responses().strict(),
        agent.session(Caller::default()),
        fastrand::Rng::with_seed(5),
    );
    for name in [
        "empty",
        "nested",
        "tagged",
        "flattened",
        "holds_flattened",
        "recursive",
        "keywords",
        "formats",
    ] {
        let schema = schema_of(provider, &agent.tool(name).unwrap()).unwrap();
        for _ in 0..60 {
            let arguments = sample(&schema, &schema, &mut rng, None, 0).to_string();
            let turn = provider.run(&session, &json!([{ "type": "function_call", "call_id": "c", "name": name, "arguments": arguments }])).await.unwrap();
            assert_lacks(&turn.results()[0]["output"], &["Error: "]);
        }
    }
    let dot = r#"{"id": 1, "kind": "dot", "radius": null, "width": null, "depth": null}"#;
    let turn = provider
        .run(
            &session,
            &json!([{ "type": "function_call", "call_id": "c", "name": "flattened_enum", "arguments": dot }]),
        )
        .await
        .unwrap();
    assert_eq!(turn.results()[0]["output"], r#"{"id":1,"kind":"dot"}"#);
}

#[tokio::test(start_paused = true)]
async fn calls_run_in_order_and_each_gets_one_result() {
    let slow = Tool::raw("slow", "Waits.", json!({}), |given: Value| async move {
        tokio::time::sleep(std::time::Duration::from_secs(
            given["seconds"].as_u64().unwrap(),
        ))
        .await;
        Reply::json(&given)
            .unwrap()
            .with_media("image/png", [1])
            .with_media("audio/wav", [2])
    });
    let session = agent_with(skill_of([slow]))
        .await
        .session(Caller::default());
    let call = |id: &str, name: &str, arguments: Value| json!({ "id": id, "type": "function", "function": { "name": name, "arguments": arguments } });
    let calls = [
        call("a", "slow", json!(r#"{"seconds": 9}"#)),
        call("b", "slo", json!("")),
        call("c", "slow", json!({ "seconds": 2 })),
        call("d", "slow", json!("{\"sec")),
    ];
    let message =
        json!({ "role": "assistant", "content": null, "tool_calls": calls, "unknown": 1 });

    let started = tokio::time::Instant::now();
    let messages = Provider::openai()
        .run(&session, &json!({ "choices": [{ "message": message }] }))
        .await
        .unwrap()
        .messages();
    assert_eq!(started.elapsed().as_secs(), 9 + 2);
    // Only arguments that a strict server would refuse are changed.
    let mut mended = message;
    mended["tool_calls"][1]["function"]["arguments"] = json!("{}");
    mended["tool_calls"][2]["function"]["arguments"] = json!(r#"{"seconds":2}"#);
    mended["tool_calls"][3]["function"]["arguments"] = json!("{}");
    assert_eq!(messages[0], mended);
    assert!(
        messages[1..5]
            .iter()
            .map(|result| &result["tool_call_id"])
            .eq(["a", "b", "c", "d"])
    );
    assert_has(
        &messages[1]["content"],
        &["9", "Not delivered", "audio/wav"],
    );
    assert_has(&messages[2]["content"], &["Error: There is no tool `slo`"]);
    assert_has(&messages[4]["content"], &["cut short"]);
    assert_eq!(
        (
            messages.len(),
            &messages[5]["content"][1]["image_url"]["url"]
        ),
        (6, &json!("data:image/png;base64,AQ=="))
    );

    assert_has(
        Provider::openai()
            .run(&session, &json!({ "error": { "message": "quota" } }))
            .await
            .unwrap_err(),
        &["quota"],
    );
    assert_has(
        Provider::gemini()
            .run(
                &session,
                &json!({ "candidates": [{ "finishReason": "MALFORMED_FUNCTION_CALL" }] }),
            )
            .await
            .unwrap_err(),
        &["MALFORMED"],
    );
}

#[tokio::test]
async fn gemini_gets_data_as_data_unless_it_holds_a_ref() {
    let session = agent_with(skill_of([raw_echo("echo", json!({}))]))
        .await
        .session(Caller::default());
    let parts = json!([{ "functionCall": { "name": "echo", "args": { "a": 1 } }, "thoughtSignature": "c2ln" }, { "functionCall": { "name": "echo", "args": { "$ref": 1 } } }]);
    let messages = Provider::gemini()
        .run(&session, &json!({ "role": "model", "parts": parts }))
        .await
        .unwrap()
        .messages();
    assert_eq!(messages[0]["parts"], parts);
    let response = |output: Value| json!({ "functionResponse": { "name": "echo", "response": { "output": output } } });
    assert_eq!(
        messages[1]["parts"],
        json!([
            response(json!({ "a": 1 })),
            response(json!(r#"{"$ref":1}"#))
        ])
    );
}

#[tokio::test]
async fn a_turn_is_stored_while_it_waits_for_approval() {
    let events = Events::default();
    let session = agent_with(Shredder(events.clone()))
        .await
        .session(Caller::new("a"));
    let shred = |page: u32| json!({ "type": "tool_use", "id": format!("t{page}"), "name": "shred", "input": { "page": page } });
    let turn = Provider::anthropic()
        .run(
            &session,
            &json!({ "content": [shred(1), shred(2), shred(3)] }),
        )
        .await
        .unwrap();
    let mut turn: Turn = serde_json::from_value(json!(turn)).unwrap();
    let pending = turn.pending();
    turn.deny(&session, &pending[0], "it is signed").await;
    turn.approve(&session, &pending[0]).await;
    turn.approve(&session, &turn.pending()[0]).await;
    assert_eq!(
        (events.take(), turn.pending().len()),
        (vec!["shredded 2".to_owned()], 1)
    );
    let results = &turn.results()[0]["content"];
    assert!(
        results
            .as_array()
            .unwrap()
            .iter()
            .map(|result| &result["is_error"])
            .eq(&[true, false, true])
    );
    assert_has(
        results,
        &["it is signed", "Page 2 is gone.", "needs approval"],
    );
}

#[tokio::test]
async fn the_call_in_which_a_reply_was_cut_off_is_not_run() {
    let session = agent_with(skill_of([raw_echo("echo", json!({}))]))
        .await
        .session(Caller::default());
    let block = json!({ "type": "tool_use", "name": "echo", "input": {} });
    let call = json!({ "function": { "name": "echo", "arguments": "" } });
    let item = |status: &str| json!({ "type": "function_call", "name": "echo", "arguments": "", "status": status });
    let message = json!({ "role": "assistant", "tool_calls": [call, call] });
    for (provider, reply, unfinished) in [
        (
            Provider::anthropic(),
            json!({ "stop_reason": "max_tokens", "content": [block, block] }),
            1,
        ),
        (
            Provider::anthropic(),
            json!({ "stop_reason": "max_tokens", "content": [block, block, { "type": "text", "text": "So" }] }),
            0,
        ),
        (
            Provider::openai(),
            json!({ "choices": [{ "finish_reason": "length", "message": message }] }),
            1,
        ),
        (
            Provider::openai(),
            json!({ "choices": [{ "finish_reason": "tool_calls", "message": message }] }),
            0,
        ),
        (
            Provider::openai_responses(),
            json!({ "output": [item("completed"), item("incomplete")] }),
            1,
        ),
    ] {
        let results = json!(provider.run(&session, &reply).await.unwrap().results()).to_string();
        assert_eq!(
            (
                results.matches("cut off").count(),
                results.matches(r#""{}""#).count()
            ),
            (unfinished, 2 - unfinished),
            "{results}"
        );
    }
}

#[tokio::test]
async fn a_flattened_enum_keeps_the_words_of_its_variants() {
    #[derive(serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
    #[serde(tag = "method")]
    enum Payment {
        /// At the till.
        Cash,
        /// With a card.
        Card { digits: String },
    }
    let agent = agent_with(skill_of([Tool::new(
        "pay",
        "Pays.",
        |payment: Payment| async move { json!(payment) },
    )]))
    .await;
    let schema = schema_of(Provider::anthropic(), &agent.tool("pay").unwrap()).unwrap();
    assert_has(
        schema["properties"]["method"]["description"]
            .as_str()
            .unwrap(),
        &[r#""Cash": At the till."#, r#""Card": With a card."#],
    );
}

#[tokio::test]
async fn an_approval_that_finds_the_agent_busy_can_be_given_again() {
    let events = Events::default();
    let wait = Tool::raw("wait", "Waits.", json!({}), |_| {
        std::future::pending::<()>()
    });
    let builder = Agent::builder("test")
        .add_skill(Shredder(events.clone()))
        .add_skill(skill_of([wait]));
    let session = builder
        .max_in_flight(1)
        .build()
        .await
        .unwrap()
        .session(Caller::new("a"));
    let reply = json!({ "content": [{ "type": "tool_use", "id": "t", "name": "shred", "input": { "page": 1 } }] });
    let mut turn = Provider::anthropic().run(&session, &reply).await.unwrap();
    let pending = turn.pending().remove(0);
    tokio::select! {
        biased;
        _ = session.call("wait", "") => unreachable!(),
        () = turn.approve(&session, &pending) => {}
    }
    assert_eq!((turn.pending().len(), events.take().len()), (1, 0));
    turn.approve(&session, &pending).await;
    assert_eq!(events.take(), ["shredded 1"]);
}
