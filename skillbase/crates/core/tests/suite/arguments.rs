use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{ArgumentPolicy, CallErrorKind};
use support::types::{self, Item, Loose, Shape};
use support::*;

struct Edges;

#[derive(Serialize, Deserialize, JsonSchema)]
struct Server {
    address: std::net::Ipv4Addr,
}

/// Takes values at the edges of their types.
#[skill(name = "edges", undocumented_params)]
impl Edges {
    /// Repeats numbers.
    #[tool]
    fn numbers(
        small: Option<i32>,
        single: Option<f32>,
        huge: Option<u128>,
        text: Option<String>,
    ) -> String {
        format!("{small:?} {single:?} {huge:?} {text:?}")
    }

    /// Counts servers.
    #[tool]
    fn servers(servers: Vec<Server>) -> usize {
        servers.len()
    }

    /// Mixes flattened and plain parameters.
    #[tool]
    fn mixed(
        id: u8,
        #[param(flatten)] item: &Item,
        #[param(flatten)] shape: Shape,
        note_2: Option<&str>,
    ) -> Value {
        json!([id, item, shape, note_2])
    }

    /// Takes any other keys.
    #[tool]
    fn rest(id: u8, #[param(flatten)] rest: BTreeMap<String, bool>) -> Value {
        json!([id, rest])
    }

    /// Has a limit of each kind.
    #[tool]
    fn limited(
        #[param(min_len = 2, pattern = "^[a-z]*$")] word: &str,
        #[param(max_len = 1)] list: &[u8],
        #[param(min = 0.5)] part: f64,
    ) {
        _ = (word, list, part);
    }
}

async fn agent() -> Agent {
    Agent::builder("test")
        .add_skill(Edges)
        .add_skill(skill_of(types::corpus()))
        .build()
        .await
        .unwrap()
}

#[tokio::test]
async fn a_message_gives_every_fault_with_its_path_what_was_expected_and_what_came() {
    let arguments = json!({ "items": [{ "sku": "a", "quantity": 1 }, { "quantity": 10, "nite": "" }], "gaps": "1,2" });
    let error = agent()
        .await
        .call("nested", arguments.to_string())
        .await
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "Invalid arguments for `nested`:\n\
         - items[1].sku: missing; expected a string\n\
         - items[1].quantity: expected an integer from 1 to 9, got 10\n\
         - items[1].nite: unknown key; did you mean `note`?\n\
         - gaps: expected an array, got \"1,2\""
    );
    assert_eq!(error.faults()[1].path(), "items[1].quantity");
}

#[tokio::test]
async fn numbers_keep_to_their_rust_types() {
    let agent = agent().await;
    assert_has(
        said(&agent, "numbers", r#"{"small": 2147483648}"#).await,
        &["small", "from -2147483648 to 2147483647"],
    );
    assert_has(
        said(&agent, "numbers", r#"{"single": 1e300}"#).await,
        &["single: expected a number from"],
    );
    assert_has(
        said(&agent, "numbers", format!(r#"{{"huge": {}}}"#, u128::MAX)).await,
        &[&u128::MAX.to_string()],
    );
    assert_eq!(
        said(
            &agent,
            "numbers",
            r#"{"small": " -7 ", "single": "1e2", "text": -12}"#
        )
        .await,
        r#"Some(-7) Some(100.0) None Some("-12")"#
    );
    for guess in [
        r#"{"small": "1.000"}"#,
        r#"{"small": "0x10"}"#,
        r#"{"single": "NaN"}"#,
        r#"{"text": 1.0}"#,
        r#"{"text": 9007199254740992}"#,
        r#"{"text": true}"#,
    ] {
        assert_has(said(&agent, "numbers", guess).await, &["Invalid arguments"]);
    }
}

#[tokio::test]
async fn repair_reaches_into_enums_maps_and_sets() {
    let agent = agent().await;
    let sloppy = json!({
        "shape": r#"{"kind": "BOX", "width": "2", "depth": null}"#,
        "commands": ["stop", { "Wait": "3" }, r#"{"Move": {"by": -1.0}}"#],
        "adjacent": "",
        "loose": "4",
    });
    let meant = json!({ "shape": { "kind": "box", "width": 2, "depth": null }, "commands": ["Stop", { "Wait": 3 }, { "Move": { "by": -1 } }], "adjacent": null, "loose": 4 });
    assert_eq!(said(&agent, "tagged", sloppy).await, meant.to_string());
    assert_eq!(
        said(
            &agent,
            "maps",
            r#"{"scores": {"a": "1"}, "by_number": "{\"7\": \"true\"}"}"#
        )
        .await,
        r#"{"scores":{"a":1},"by_number":{"7":true}}"#
    );
    let repeated = json!({ "set": [1, "1"], "triple": [1, 2], "pair": [1, 2], "mixed": ["x", 1] });
    assert_has(
        said(&agent, "sequences", repeated).await,
        &[
            "set[1]: repeats",
            "triple: expected exactly 3 items, got 2",
            "mixed[0]: expected an integer",
        ],
    );
}

#[tokio::test]
async fn a_fault_in_an_enum_is_explained_by_the_variant_that_was_meant() {
    let agent = agent().await;
    assert_has(
        said(
            &agent,
            "tagged",
            json!({ "shape": { "kind": "circle", "width": 1 }, "commands": [] }),
        )
        .await,
        &[
            "shape.radius: missing",
            r#"shape.width: unknown key with "kind": "circle""#,
        ],
    );
    assert_has(
        said(
            &agent,
            "tagged",
            json!({ "shape": { "kind": "star" }, "commands": [] }),
        )
        .await,
        &[r#"shape.kind: expected one of "circle", "box", "dot", got "star""#],
    );
    assert_has(
        said(&agent, "mixed", json!({ "id": 300, "sku": "a" })).await,
        &[
            "kind: missing; expected one of",
            "id: expected an integer from 0 to 255",
            "quantity: missing",
        ],
    );
}

#[tokio::test]
async fn a_repeated_key_is_refused_wherever_it_is() {
    let agent = agent().await;
    let cases = [
        ("maps", r#"{"scores": {"a": 1, "\u0061": 2}}"#, "scores.a"),
        ("maps", r#"{"scores": "{\"a\": 1, \"a\": 2}"}"#, "scores.a"),
        (
            "maps",
            r#"{"scores": {}, "by_number": {"1": true, "01": false}}"#,
            "by_number.01",
        ),
        ("anything", r#"{"value": [{"a": 1, "a": 1}]}"#, "value[0].a"),
        (
            "tagged",
            r#"{"commands": [], "shape": {"kind": "circle", "radius": 1, "radius": 2}}"#,
            "shape.radius",
        ),
    ];
    for (tool, arguments, path) in cases {
        assert_eq!(
            agent.call(tool, arguments).await.unwrap_err().faults()[0].path(),
            path
        );
    }
}

#[tokio::test]
async fn a_value_that_only_its_type_can_refuse_is_reported_with_its_path() {
    let arguments = json!({ "servers": [{ "address": "192.0.2.1" }, { "address": "nowhere" }] });
    assert_eq!(
        said(&agent().await, "servers", arguments).await,
        "Invalid arguments for `servers`:\n- servers[1].address: invalid IPv4 address syntax"
    );
}

#[tokio::test]
async fn flattened_parameters_mix_with_plain_ones() {
    let agent = agent().await;
    let arguments = json!({ "sku": "a", "kind": "circle", "id": 1, "radius": "2", "quantity": 3, "note_2": "n" });
    let expected = json!([1, { "sku": "a", "quantity": 3, "note": null }, { "kind": "circle", "radius": 2 }, "n"]);
    assert_eq!(said(&agent, "mixed", arguments).await, expected.to_string());
    assert_eq!(
        said(&agent, "rest", json!({ "a": true, "id": 1 })).await,
        r#"[1,{"a":true}]"#
    );
    assert_has(
        said(&agent, "rest", json!({ "a": 3, "id": 1 })).await,
        &["a: expected true or false"],
    );
}

#[tokio::test]
async fn a_parameter_s_limits_are_enforced() {
    let agent = agent().await;
    assert_eq!(
        said(
            &agent,
            "limited",
            json!({ "word": "ab", "list": [1], "part": 0.5 })
        )
        .await,
        ""
    );
    let message = said(
        &agent,
        "limited",
        json!({ "word": "A", "list": [1, 2], "part": 0.4 }),
    )
    .await;
    assert_has(
        message,
        &[
            "at least 2 characters that matches `^[a-z]*$`",
            "at most 1 item, got 2",
            "at least 0.5",
        ],
    );
}

#[tokio::test]
async fn size_and_depth_have_limits_that_the_refusal_names() {
    let agent = agent().await;
    let nested = |levels: usize| {
        format!(
            r#"{{"value": {}{}}}"#,
            "[".repeat(levels - 1),
            "]".repeat(levels - 1)
        )
    };
    assert!(agent.call("anything", nested(64)).await.is_ok());
    for levels in [65, 100_000] {
        assert_has(
            said(&agent, "anything", nested(levels)).await,
            &["64 levels"],
        );
    }
    let tree = (0..40).fold(
        json!({ "label": 1 }),
        |child, _| json!({ "label": 1, "children": [child] }),
    );
    assert_has(
        said(&agent, "recursive", json!({ "tree": tree })).await,
        &["64 levels"],
    );
    assert_has(
        said(&agent, "recursive", json!({ "tree": tree.to_string() })).await,
        &["64 levels"],
    );

    let sized = |bytes: usize| format!(r#"{{"value":"{}"}}"#, "x".repeat(bytes - 12));
    assert!(agent.call("anything", sized(4 << 20)).await.is_ok());
    assert_has(
        said(&agent, "anything", sized((4 << 20) + 1)).await,
        &["4 MiB"],
    );
}

#[tokio::test]
async fn a_message_stays_short_whatever_came_in() {
    let long = "y".repeat(100_000);
    let message = said(
        &agent().await,
        "nested",
        json!({ &long: 1, "items": long, "gaps": vec!["x"; 5000] }),
    )
    .await;
    assert!(message.len() < 2000, "{message}");
    assert_has(message, &["(100000 characters)", "and 4982 more"]);
}

#[tokio::test]
async fn overlapping_recursive_forms_cannot_take_exponential_time() {
    let form = |other: &str| json!({ "type": "object", "properties": { "next": { "$ref": "#/$defs/n" }, other: { "type": "null" } } });
    let schema = json!({ "properties": { "next": { "$ref": "#/$defs/n" } }, "$defs": { "n": { "anyOf": [form("a"), form("b")] } } });
    let agent = agent_with(skill_of([raw_echo("deep", schema)])).await;
    let arguments = (0..60).fold(json!(1), |next, _| json!({ "next": next }));
    assert_has(said(&agent, "deep", arguments).await, &["too intricate"]);
}

#[tokio::test]
async fn the_policy_switches_repair_off_and_ignores_a_client_s_own_keys() {
    let policy = ArgumentPolicy::new()
        .repair(false)
        .ignore_key("toolCallId")
        .ignore_key("small")
        .max_bytes(60);
    let agent = Agent::builder("test")
        .arguments(policy)
        .add_skill(Edges)
        .build()
        .await
        .unwrap();
    assert_eq!(
        said(&agent, "numbers", r#"{"toolCallId": "c", "small": 5.0}"#).await,
        "Some(5) None None None"
    );
    for refused in [
        "",
        r#"{"small": "5"}"#,
        r#"{"small": null}"#,
        &" ".repeat(61),
    ] {
        assert_eq!(
            agent.call("numbers", refused).await.unwrap_err().kind(),
            CallErrorKind::InvalidArguments
        );
    }
}

#[tokio::test]
async fn a_secret_that_comes_as_an_argument_is_not_repeated() {
    let (agent, key) = (
        agent().await,
        Secret::new(format!("sk-live-{}", "q".repeat(80))),
    );
    let key = key.expose();
    for (tool, arguments) in [
        ("numbers", json!({ "small": key })),
        ("numbers", json!({ "small": { "inner": key } })),
        ("numbers", json!({ key: 1 })),
        (key, json!({})),
    ] {
        let message = said(&agent, tool, arguments).await;
        assert_has(&message, &["[secret]"]);
        assert_lacks(message, &["sk-live"]);
    }
}

#[tokio::test]
async fn keys_that_differ_in_one_letter_are_told_apart_at_any_length_and_number() {
    for (len, count) in [(3, 2), (7, 64), (9, 65), (17, 3), (27, 300)] {
        let key = |n: usize| {
            format!(
                "{:_^len$}",
                format!("{n:0width$}", width = (len - 2).min(3))
            )
        };
        let properties: Value = (0..count)
            .map(|n| {
                (
                    key(n),
                    json!({ "type": "integer", "minimum": n, "maximum": n }),
                )
            })
            .collect();
        let schema = json!({ "properties": properties, "required": [key(count - 1)], "additionalProperties": false });
        let agent = agent_with(skill_of([raw_echo("echo", schema)])).await;
        let all: Value = (0..count).rev().map(|n| (key(n), n)).collect();
        assert_eq!(
            agent.call("echo", all.to_string()).await.unwrap().data(),
            Some(all)
        );
        assert_has(
            said(&agent, "echo", json!({ key(0): 0 })).await,
            &["missing"],
        );
        assert_has(
            said(
                &agent,
                "echo",
                json!({ key(count - 1): count - 1, key(count): 0 }),
            )
            .await,
            &["unknown key"],
        );
    }
}

#[tokio::test]
async fn a_point_that_may_part_thousands_is_not_guessed_at() {
    let schema = json!({ "type": "object", "properties": { "n": { "type": "number" } } });
    let agent = agent_with(skill_of([raw_echo("echo", schema)])).await;
    let echo = async |text: &str| agent.call("echo", json!({ "n": text }).to_string()).await;
    for unclear in ["1.000", "12.500", "-999.999"] {
        assert_eq!(
            error_kind(echo(unclear).await),
            skillbase::CallErrorKind::InvalidArguments
        );
    }
    for (clear, number) in [("0.125", 0.125), ("1.5", 1.5), ("1234.125", 1234.125)] {
        assert_eq!(
            echo(clear).await.unwrap().text(),
            json!({ "n": number }).to_string()
        );
    }
}

struct Wide;

/// Takes numbers that a float may not hold.
#[skill(name = "wide", undocumented_params)]
impl Wide {
    /// Repeats them.
    #[tool]
    fn wide(
        any: Option<Value>,
        number: Option<serde_json::Number>,
        decimal: Option<rust_decimal::Decimal>,
        float: Option<f64>,
        id: Option<u8>,
    ) -> String {
        format!("{any:?} {number:?} {decimal:?} {float:?} {id:?}")
    }
}

#[tokio::test]
async fn only_a_float_takes_a_number_that_would_be_rounded() {
    let agent = agent_with(Wide).await;
    for rounded in [
        r#"{"any": 25000000000000000001}"#,
        r#"{"any": 18446744073709551616}"#,
        r#"{"any": {"a": [-9223372036854775809]}, "id": "1"}"#,
        r#""{\"any\": 25000000000000000001}""#,
        // This is what is left of a wide integer that a client has read as a float.
        r#"{"any": 1.2345678901234568e29}"#,
        r#"{"number": 25000000000000000001}"#,
        r#"{"decimal": 25000000000000000001}"#,
        r#"{"decimal": 0.12345678901234567890123}"#,
    ] {
        let error = said(&agent, "wide", rounded).await;
        assert_has(error, &["would be rounded"]);
    }
    for exact in [
        r#"{"any": [6.02e23, 1e300, 18446744073709551615, "25000000000000000001"]}"#,
        r#"{"decimal": "25000000000000000001", "any": 0.12345678901234567890123}"#,
        r#"{"decimal": 49.950, "float": 25000000000000000001, "id": "1"}"#,
    ] {
        agent.call("wide", exact).await.expect(exact);
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Span {
    from: u8,
    to: u8,
    step: Option<u8>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Origin {
    address: Option<std::net::Ipv4Addr>,
    port: Option<Loose>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Query {
    text: Option<Loose>,
    #[serde(flatten)]
    span: Option<Span>,
    #[serde(flatten)]
    origin: Option<Origin>,
    #[serde(flatten)]
    command: Option<Order>,
}

#[derive(Serialize, Deserialize, JsonSchema)]
enum Order {
    Up(u8),
    Down(u8),
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
enum Lookup {
    Near { city: String },
    Exact { city: String, street: String },
    Far { country: String, city: Option<u8> },
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Batch {
    queries: Option<Vec<Query>>,
    lookup: Option<Lookup>,
}

#[tokio::test]
async fn half_of_a_flattened_option_is_refused() {
    let tools = [types::echo::<Query>("query"), types::echo::<Batch>("batch")];
    let agent = agent_with(skill_of(tools)).await;
    let whole = json!({ "from": 1, "to": 2, "text": ["a"], "port": ["b"], "Down": 1 });
    for query in [&whole, &json!({}), &json!({ "from": null, "step": null })] {
        agent.call("query", query.to_string()).await.unwrap();
        let batch = json!({ "queries": vec![query; 2000] });
        agent.call("batch", batch.to_string()).await.unwrap();
    }
    for (query, words) in [
        (json!({ "from": 1 }), ["`from`", "`to`"]),
        (json!({ "to": "2", "text": ["a"] }), ["`to`", "`from`"]),
        (json!({ "step": 1 }), ["`step`", "`from`"]),
        (json!({ "address": "nowhere" }), ["`address`", "IPv4"]),
    ] {
        assert_has(said(&agent, "query", &query).await, &words);
        let batch = json!({ "queries": [whole, query, {}] });
        let error = said(&agent, "batch", batch).await;
        assert_has(&error, &words);
        assert_has(&error, &["queries[1]"]);
    }
}

#[tokio::test]
async fn a_key_that_an_earlier_variant_would_drop_is_refused() {
    let agent = agent_with(skill_of([types::echo::<Batch>("batch")])).await;
    for lookup in [json!({ "city": "a" }), json!({ "country": "b", "city": 1 })] {
        let batch = json!({ "lookup": lookup });
        assert_has(said(&agent, "batch", batch).await, &[&lookup.to_string()]);
    }
    let batch = json!({ "lookup": { "city": "a", "street": "b" } });
    assert_has(said(&agent, "batch", batch).await, &["`street`", "lost"]);
}
