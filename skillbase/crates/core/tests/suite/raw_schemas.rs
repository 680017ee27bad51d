//! Other people's schemas as raw tools, with the `jsonschema` crate as the judge of what is valid.

use fastrand::Rng;
use serde_json::{Value, json};
use skillbase::{Agent, ArgumentPolicy, Tool};
use support::*;

fn holding(property: Value) -> Value {
    json!({ "type": "object", "properties": { "v": property }, "required": ["v"] })
}

async fn load(tool: Tool, policy: ArgumentPolicy) -> Result<Agent, String> {
    let builder = Agent::builder("test")
        .arguments(policy)
        .add_skill(skill_of([tool]));
    builder.build().await.map_err(|error| error.to_string())
}

async fn enforced(schema: &Value) -> Result<Agent, String> {
    load(
        raw_echo("raw", schema.clone()),
        ArgumentPolicy::new().repair(false),
    )
    .await
}

async fn elsewhere(schema: &Value) -> Result<Agent, String> {
    load(
        raw_echo("raw", schema.clone()).checked_elsewhere(),
        ArgumentPolicy::new().ignore_key("callId"),
    )
    .await
}

async fn received(agent: &Agent, arguments: &Value) -> Option<Value> {
    agent.call("raw", arguments.to_string()).await.ok()?.data()
}

#[tokio::test]
async fn what_pydantic_and_zod_write_is_enforced() {
    let cases = json!([
        [{ "type": "object", "propertyNames": { "enum": ["a", "b"] } }, { "a": 1 }, { "c": 1 }],
        [{ "type": "string", "maxLength": 2.0 }, "ab", "abc"],
        [{ "allOf": [{ "pattern": "^a" }, { "pattern": "z$" }, { "pattern": "m" }] }, "amz", "az"],
        [{ "type": "array", "items": { "type": "string" }, "additionalItems": { "type": "integer" } }, ["a"], [1]],
        [{ "type": "array", "items": [{ "type": "string" }], "additionalItems": false }, ["a"], ["a", "b"]],
        [{ "type": "object", "properties": { "a": { "not": {} }, "b": {} } }, { "b": 1 }, { "a": 1 }],
        [{ "type": "object", "properties": {} }, { "any": 1 }, []],
        [{ "type": "object", "properties": { "a": { "type": "null" } } }, { "a": null }, { "unlisted": 1 }],
        [{ "type": "string", "contentMediaType": "application/json", "contentSchema": {} }, "[]", []],
        [{ "type": "string", "pattern": "^\\S+$" }, "é", "a\u{a0}b"],
        [{ "type": "string", "pattern": "^\\<[\\w-.]+\\>$" }, "<a-b.c>", "b"],
        [{ "type": "string", "pattern": "^(?!\\.)(?!.*\\.\\.)(?=.{1,9}$)[a-z.]+@(a|b)$" }, "a.b@a", "a..b@a"],
        [{ "additionalProperties": { "type": "string" } }, { "a": "[1]" }, { "$serde_json::private::RawValue": "[1]" }],
    ]);
    for case in cases.as_array().unwrap() {
        let agent = enforced(&holding(case[0].clone())).await.unwrap();
        let [valid, invalid] = [&case[1], &case[2]].map(|value| json!({ "v": value }));
        assert_eq!(received(&agent, &valid).await, Some(valid), "{case}");
        assert_eq!(received(&agent, &invalid).await, None, "{case}");
        assert!(jsonschema::meta::is_valid(
            agent.tool("raw").unwrap().schema()
        ));
    }
}

#[tokio::test]
async fn a_limit_that_the_normalized_schema_only_describes_is_explained() {
    let agent = enforced(&holding(
        json!({ "items": { "allOf": [{ "pattern": "^a" }, { "pattern": "z$" }] } }),
    ))
    .await
    .unwrap();
    assert_has(
        agent.tool("raw").unwrap().schema(),
        &["Matches the pattern z$."],
    );
    assert_has(
        said(&agent, "raw", json!({ "v": ["az", "ab"] })).await,
        &["v[1]: ", "z$", "got \"ab\""],
    );
}

#[tokio::test]
async fn a_faulty_schema_is_refused_unless_it_is_checked_elsewhere() {
    let cases = json!([
        [{ "type": "integer", "enum": ["1"] }, "`enum`", "1"],
        [{ "type": "float" }, "not a type", 1.5],
        [{ "type": "string", "required": true }, "`required`", "a"],
        [{ "minimum": 1, "exclusiveMinimum": true }, "`exclusiveMinimum`", 2],
        [{ "$ref": "other.json" }, "`$ref`", { "a": 1 }],
    ]);
    for case in cases.as_array().unwrap() {
        let schema = holding(case[0].clone());
        assert_has(
            enforced(&schema).await.unwrap_err(),
            &[case[1].as_str().unwrap()],
        );
        let arguments = json!({ "v": case[2] });
        assert_eq!(
            received(&elsewhere(&schema).await.unwrap(), &arguments).await,
            Some(arguments)
        );
    }
}

#[tokio::test]
async fn checked_elsewhere_passes_on_what_is_valid_and_repairs_the_rest() {
    let properties = json!({
        "word": { "type": "string", "pattern": "^\\w+$" },
        "count": { "anyOf": [{ "type": "integer" }, { "type": "null" }], "default": null },
    });
    let agent = elsewhere(&json!({ "type": "object", "properties": properties }))
        .await
        .unwrap();
    let valid = json!({ "word": "é", "count": null, "unlisted": 1 });
    assert_eq!(received(&agent, &valid).await, Some(valid));
    for sloppy in [
        json!({ "count": "1" }),
        json!({ "count": 1, "callId": "c" }),
    ] {
        assert_eq!(received(&agent, &sloppy).await, Some(json!({ "count": 1 })));
    }
    assert_eq!(received(&agent, &json!({ "word": "-" })).await, None);
    let sloppy = json!({ "word": 7, "count": null, "unlisted": 1 });
    let meant = json!({ "word": "7", "count": null, "unlisted": 1 });
    assert_eq!(received(&agent, &sloppy).await, Some(meant));
    assert_has(
        said(&agent, "raw", r#"{"count": 25000000000000000001}"#).await,
        &["beyond 64 bits"],
    );
}

#[tokio::test]
async fn many_unevaluated_keys_are_within_the_budget() {
    let schema = json!({ "allOf": [{ "patternProperties": { "^k": { "type": "integer" } } }], "unevaluatedProperties": false });
    let arguments = json!({ "v": Value::from_iter((0..1000).map(|n| (format!("k{n}"), n))) });
    assert_eq!(
        received(&enforced(&holding(schema)).await.unwrap(), &arguments).await,
        Some(arguments)
    );
}

fn pick(rng: &mut Rng, all: Value) -> Value {
    rng.choice(all.as_array().unwrap()).unwrap().clone()
}

fn random_value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 1 } else { 3 }) {
        0 => pick(
            rng,
            json!([null, true, 0, 1, 1.0, 2, 2.5, 6, "", "a", "ab", "1", "None"]),
        ),
        1 => (0..rng.u8(..3))
            .map(|_| random_value(rng, depth - 1))
            .collect(),
        _ => (0..rng.u8(..3))
            .map(|_| {
                (
                    ["a", "b", "ab"][rng.usize(..3)],
                    random_value(rng, depth - 1),
                )
            })
            .collect(),
    }
}

fn random_schema(rng: &mut Rng, depth: u8) -> Value {
    let mut schema = json!({});
    for _ in 0..rng.u8(1..3) {
        let kind = rng.u8(..if depth == 0 { 2 } else { 9 });
        let mut inner = || match rng.u8(..8) {
            0 => json!(false),
            _ => random_schema(rng, depth.saturating_sub(1)),
        };
        let part = match kind {
            0 => pick(
                rng,
                json!([
                    { "type": "string" }, { "type": "integer" }, { "type": "object" }, { "type": "array" },
                    { "type": ["number", "null"], "default": null }, { "const": 1 }, { "enum": ["a", 1.0, [1], null] },
                ]),
            ),
            1 => pick(
                rng,
                json!([
                    { "minimum": 1 }, { "exclusiveMaximum": 2 }, { "multipleOf": 2 }, { "multipleOf": 3 }, { "minLength": 1 },
                    { "pattern": "^a" }, { "pattern": "b$" }, { "uniqueItems": true }, { "maxItems": 1 }, { "minProperties": 1 },
                    { "required": ["a"] }, { "propertyNames": { "maxLength": 1 } }, { "$ref": "#/$defs/tree" },
                ]),
            ),
            2 | 3 => json!({ "properties": { ["a", "b"][usize::from(kind - 2)]: inner() } }),
            4 => json!({ "patternProperties": { "^a": inner(), "b$": inner() } }),
            5 => {
                let (inner, keywords) = (
                    inner(),
                    ["items", "additionalProperties", "unevaluatedProperties"],
                );
                json!({ keywords[rng.usize(..3)]: inner })
            }
            6 => {
                let (inner, keywords) = (inner(), ["not", "contains", "items", "items"]);
                json!({ keywords[rng.usize(..4)]: inner })
            }
            _ => {
                let (both, keywords) = (
                    [inner(), inner()],
                    ["allOf", "anyOf", "oneOf", "prefixItems"],
                );
                json!({ keywords[rng.usize(..4)]: both })
            }
        };
        schema
            .as_object_mut()
            .unwrap()
            .extend(part.as_object().unwrap().clone());
    }
    schema
}

#[tokio::test]
async fn nothing_forbidden_is_accepted_and_elsewhere_nothing_valid_is_changed() {
    let mut rng = Rng::with_seed(7);
    let (mut accepted, mut forbidden) = (0, 0);
    for _ in 0..1500 {
        let mut schema = holding(random_schema(&mut rng, 2));
        schema["$defs"] = json!({ "tree": { "type": ["object", "integer"], "properties": { "a": { "$ref": "#/$defs/tree" } } } });
        let judge = jsonschema::validator_for(&schema).unwrap();
        let repairing = load(raw_echo("raw", schema.clone()), ArgumentPolicy::new())
            .await
            .ok();
        let passing_on = elsewhere(&schema)
            .await
            .unwrap_or_else(|error| panic!("{schema}: {error}"));
        for _ in 0..12 {
            let arguments = json!({ "v": random_value(&mut rng, 2) });
            if judge.is_valid(&arguments) {
                assert_eq!(
                    received(&passing_on, &arguments).await.as_ref(),
                    Some(&arguments),
                    "{schema}"
                );
            }
            let Some(agent) = &repairing else { continue };
            forbidden += usize::from(!judge.is_valid(&arguments));
            if let Some(seen) = received(agent, &arguments).await {
                assert!(judge.is_valid(&seen), "{schema} took {seen}");
                accepted += 1;
            }
        }
    }
    assert!(
        accepted > 2000 && forbidden > 2000,
        "{accepted} and {forbidden} test too little"
    );
}

#[test]
fn what_is_copied_into_each_branch_counts_towards_a_schema_s_size() {
    let fields: serde_json::Map<_, _> = (0..400).map(|n| (format!("f{n}"), json!({}))).collect();
    let branches: Vec<_> = (0..400)
        .map(|n| json!({ "required": [format!("f{n}")] }))
        .collect();
    let schema = json!({ "properties": { "a": { "properties": fields, "anyOf": branches } } });
    let refusal = raw_echo("raw", schema)
        .check()
        .err()
        .map(|error| error.to_string());
    assert_has(refusal.unwrap_or_default(), &["grows past 100000 nodes"]);
}
