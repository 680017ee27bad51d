use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{Param, Run, Tool};
use support::types::{self, Item, Unit};
use support::*;

struct Described;

/// Has words in every place.
#[skill(name = "described")]
impl Described {
    /// Converts a reading,
    /// quickly.
    ///
    /// Steps:
    /// - read
    /// - convert
    ///
    /// # Arguments
    ///
    /// * `zeta` - The reading,
    ///   in degrees.
    /// * `alpha`: Its scale.
    ///
    /// # Examples
    ///
    /// ```text
    /// # not a heading
    /// ```
    ///
    /// # Returns
    ///
    /// An item.
    ///
    /// # Errors
    ///
    /// Never.
    #[tool]
    fn convert(
        zeta: f32,
        alpha: Option<Unit>,
        /// How many.
        #[param(default = 3, max = 10)]
        count: u32,
    ) -> Result<Option<Item>, ToolError> {
        _ = (zeta, alpha, count);
        Ok(None)
    }

    /// Returns a list.
    #[tool]
    fn several() -> Option<Vec<Item>> {
        None
    }

    /// Returns a struct.
    #[tool(undocumented_params)]
    fn same(item: Item) -> std::io::Result<Item> {
        Ok(item)
    }
}

async fn refusal(tool: Tool) -> String {
    Agent::builder("test")
        .add_skill(skill_of([tool]))
        .build()
        .await
        .unwrap_err()
        .to_string()
}

#[tokio::test]
async fn the_schema_is_tidy_and_in_the_order_written() {
    let tool = agent_with(Described).await.tool("convert").unwrap();
    assert_eq!(
        tool.description(),
        "Converts a reading, quickly.\n\nSteps:\n- read\n- convert\n\n# Returns\n\nAn item."
    );
    let expected = json!({
        "type": "object",
        "properties": {
            "zeta": { "type": "number", "description": "The reading, in degrees." },
            "alpha": { "type": "string", "description": "Its scale.\n- celsius: Freezes at 0.\n- kelvin: Freezes at 273.", "enum": ["celsius", "kelvin"] },
            "count": { "type": "integer", "description": "How many.", "minimum": 0, "maximum": 10, "default": 3 },
        },
        "required": ["zeta"],
        "additionalProperties": false,
    });
    assert_eq!(tool.schema(), &expected);
    assert!(
        tool.schema()["properties"]
            .as_object()
            .unwrap()
            .keys()
            .eq(["zeta", "alpha", "count"])
    );
}

#[tokio::test]
async fn only_an_object_gives_an_output_schema_and_it_keeps_null() {
    let agent = agent_with(Described).await;
    assert_eq!(agent.tool("several").unwrap().output_schema(), None);
    let judge =
        jsonschema::validator_for(agent.tool("same").unwrap().output_schema().unwrap()).unwrap();
    let reply = agent
        .call("same", r#"{"item": {"sku": "a", "quantity": 1}}"#)
        .await
        .unwrap();
    assert!(judge.is_valid(&reply.data().unwrap()) && !judge.is_valid(&json!({ "sku": 1 })));
}

#[tokio::test]
async fn no_schema_has_what_breaks_clients() {
    for tool in agent_with(skill_of(types::corpus()))
        .await
        .catalog()
        .tools("test")
    {
        assert!(jsonschema::meta::is_valid(tool.schema()));
        let is_recursive = tool.name() == "recursive";
        let check = |node: &mut serde_json::Map<String, Value>, path: &str| {
            let text = Value::from(node.clone()).to_string();
            assert!(
                !node.is_empty() && !node.get("type").is_some_and(Value::is_array),
                "{path}: {text}"
            );
            assert!(
                ["title", "$schema", "oneOf", "allOf"]
                    .iter()
                    .all(|keyword| !node.contains_key(*keyword)),
                "{path}: {text}"
            );
            assert!(
                !node.contains_key("format") || node["type"] == "string",
                "{path}: {text}"
            );
            assert!(is_recursive || !node.contains_key("$ref"), "{path}: {text}");
            assert_lacks(text.replace("\"uniqueItems\":true", ""), &[":true"]);
            Ok(())
        };
        skillbase::schema::rewrite::walk(&mut tool.schema().clone(), check).unwrap();
    }
}

#[tokio::test]
async fn parameters_named_like_keywords_are_kept() {
    let tool = agent_with(skill_of(types::corpus()))
        .await
        .tool("keywords")
        .unwrap();
    assert!(tool.schema()["properties"].as_object().unwrap().keys().eq([
        "title",
        "format",
        "properties",
        "type",
        "default"
    ]));
}

#[tokio::test]
async fn a_raw_schema_is_tidied_and_enforced() {
    let schema = json!({
        "$schema": "http://json-schema.org/draft-07/schema#",
        "type": "object",
        "properties": {
            "size": { "allOf": [{ "$ref": "#/definitions/a%20size" }, { "exclusiveMaximum": 10 }] },
            "owner": { "type": ["string", "null"], "maxLength": 3 },
            "either": { "oneOf": [{ "type": "integer", "multipleOf": 2 }, { "type": "integer", "multipleOf": 3 }] },
            "level": { "enum": [1, 2, "high"] },
        },
        "definitions": { "a size": { "type": "number", "multipleOf": 0.1 } },
    });
    let agent = agent_with(skill_of([raw_echo("raw", schema)])).await;
    assert_lacks(agent.tool("raw").unwrap().schema(), &["$", "allOf"]);
    let reply = agent
        .call(
            "raw",
            r#"{"size": "0.3", "owner": null, "either": 4, "level": 2}"#,
        )
        .await
        .unwrap();
    assert_eq!(
        reply.data().unwrap(),
        json!({ "size": 0.3, "owner": null, "either": 4, "level": 2 })
    );
    let error = agent
        .call(
            "raw",
            r#"{"size": 10, "owner": "long", "either": 6, "level": 3, "other": 1}"#,
        )
        .await
        .unwrap_err();
    assert!(
        error
            .faults()
            .iter()
            .map(|fault| fault.path())
            .eq(["size", "owner", "either", "level", "other"]),
        "{error}"
    );
}

#[tokio::test]
async fn a_raw_schema_that_cannot_be_enforced_is_refused_by_name() {
    let with = |property: Value| json!({ "type": "object", "properties": { "a": property } });
    let cases = [
        (
            json!({ "type": "array", "contains": { "const": 1 } }),
            "`contains`",
        ),
        (json!({ "type": "string", "maxlength": 1 }), "`maxlength`"),
        (json!({ "type": "string", "pattern": "(?=a)" }), "`pattern`"),
        (
            json!({ "type": "string", "not": { "const": "a" } }),
            "`not`",
        ),
        (json!({ "type": "text" }), "not a type"),
        (json!({ "minimum": "1" }), "`minimum` must be a number"),
        (json!({ "$ref": "https://example.com/a.json" }), "`$ref`"),
    ];
    for (property, named) in cases {
        assert_has(
            refusal(raw_echo("raw", with(property))).await,
            &["tool `raw`", "field `a`", named],
        );
    }
    assert_has(
        refusal(raw_echo("raw", json!({ "type": "array" }))).await,
        &["must be an object"],
    );

    let elsewhere = with(json!({ "type": "array", "maxItems": 1, "contains": { "const": 1 } }));
    let agent = agent_with(skill_of([raw_echo("raw", elsewhere).checked_elsewhere()])).await;
    assert_has(agent.tool("raw").unwrap().schema(), &["contains"]);
    assert!(
        agent.call("raw", r#"{"a": [2]}"#).await.is_ok()
            && agent.call("raw", r#"{"a": [1, 1]}"#).await.is_err()
    );
}

#[tokio::test]
async fn a_schema_that_never_ends_is_refused() {
    let of = |definitions: Value| {
        raw_echo(
            "raw",
            json!({ "properties": { "a": { "$ref": "#/$defs/0" } }, "$defs": definitions }),
        )
    };
    assert_has(
        refusal(of(json!({ "0": { "$ref": "#/$defs/0" } }))).await,
        &["itself"],
    );
    assert_has(
        refusal(of(
            json!({ "0": { "anyOf": [{ "$ref": "#/$defs/0" }, { "type": "null" }] } }),
        ))
        .await,
        &["itself"],
    );
    let twice = |next: u32| json!({ "properties": { "a": { "$ref": format!("#/$defs/{next}") }, "b": { "$ref": format!("#/$defs/{next}") } } });
    let doubling = (0..40)
        .map(|level| (level.to_string(), twice(level + 1)))
        .chain([("40".to_owned(), json!({}))]);
    assert_has(refusal(of(doubling.collect())).await, &["100000 nodes"]);
}

#[tokio::test]
async fn a_tool_made_by_hand_gets_the_checks_that_the_macros_make() {
    let declared = |params: Vec<Param>| {
        Tool::declared("t", "Does nothing.", params, |_| {
            Ok(Run::new(async { Ok(Reply::new()) }))
        })
    };
    let cases = [
        (echo::<Item>("has space"), "not a valid tool name"),
        (Tool::new("t", " ", |_: Item| async {}), "no description"),
        (echo::<Item>("t").read_only().destructive(), "both"),
        (echo::<u8>("t"), "must be an object"),
        (
            declared(vec![Param::new::<String>("a").min(1)]),
            "`min` does not apply",
        ),
        (
            declared(vec![Param::new::<u8>("a").min(5).max(4)]),
            "no value is within",
        ),
        (
            declared(vec![Param::new::<u8>("a").default(300)]),
            "the default, 300, is not",
        ),
        (
            declared(vec![
                Param::new::<u8>("sku"),
                Param::new::<Item>("item").flatten(),
            ]),
            "two parameters",
        ),
        (
            declared(vec![Param::new::<Vec<Secret>>("keys")]),
            "`Secret`",
        ),
    ];
    for (tool, problem) in cases {
        assert_has(refusal(tool).await, &[problem]);
    }
}
