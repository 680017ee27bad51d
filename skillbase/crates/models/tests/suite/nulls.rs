//! Null as "clear it", apart from a property that is left out.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use skillbase::Caller;
use skillbase::prelude::*;
use skillbase_models::providers::Provider;
use support::*;

fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Option<u8>>, D::Error> {
    Option::deserialize(input).map(Some)
}

fn never_null<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u8>, D::Error> {
    u8::deserialize(input).map(Some)
}

#[derive(Debug, Deserialize, JsonSchema)]
#[allow(dead_code, reason = "it is read through `Debug`")]
struct Patch {
    plain: Option<Option<u8>>,
    #[serde(default, deserialize_with = "present")]
    helped: Option<Option<u8>>,
    single: Option<u8>,
    child: Option<Box<Patch>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[allow(dead_code, reason = "it is read through `Debug`")]
enum Change {
    Edit { size: Option<Option<u8>> },
    Remove,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
#[allow(dead_code, reason = "it is read through `Debug`")]
enum Tagged {
    Edit {
        id: u8,
        #[serde(default, deserialize_with = "present")]
        size: Option<Option<u8>>,
        #[serde(default, deserialize_with = "never_null")]
        rank: Option<u8>,
    },
    Remove {
        reason: Option<String>,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "op", content = "with")]
#[allow(dead_code, reason = "it is read through `Debug`")]
enum Adjacent {
    Edit(Patch),
    Remove,
}

struct Editor;

/// Edits things.
#[skill(name = "editor", undocumented_params)]
impl Editor {
    /// Takes parameters.
    #[tool]
    fn set(size: Option<Option<u8>>, day: Option<Option<NaiveDate>>, id: Option<u8>) -> String {
        format!("{size:?} {day:?} {id:?}")
    }

    /// Takes structs in containers.
    #[tool]
    fn nested(
        list: Option<Vec<Patch>>,
        map: Option<BTreeMap<u8, Patch>>,
        change: Option<Change>,
    ) -> String {
        format!("{list:?} {map:?} {change:?}")
    }

    /// Takes an enum whose tag may come last.
    #[tool]
    fn adjacent(change: Adjacent) -> String {
        format!("{change:?}")
    }

    /// Takes a flattened struct.
    #[tool]
    fn flat(id: u8, #[param(flatten)] patch: Patch) -> String {
        format!("{id} {patch:?}")
    }

    /// Takes an enum that serde reads in a buffer.
    #[tool]
    fn tagged(change: Tagged) -> String {
        format!("{change:?}")
    }
}

#[tokio::test]
async fn a_parameter_tells_null_from_absence_with_and_without_repair() {
    let agent = agent_with(Editor).await;
    for (arguments, meant) in [
        ("{}", "None None None"),
        (r#"{"size": null, "id": null}"#, "Some(None) None None"),
        (
            r#"{"size": "4", "day": null, "id": "1"}"#,
            "Some(Some(4)) Some(None) Some(1)",
        ),
        ("{'size': None}", "Some(None) None None"),
        (
            r#"{"size": "null", "day": "None"}"#,
            "Some(None) Some(None) None",
        ),
    ] {
        assert_eq!(said(&agent, "set", arguments).await, meant, "{arguments}");
    }
    for unclear in [r#"{"size": ""}"#, r#"{"day": ""}"#] {
        assert_has(said(&agent, "set", unclear).await, &["Invalid arguments"]);
    }
}

#[tokio::test]
async fn so_does_a_field_wherever_its_struct_is() {
    let agent = agent_with(Editor).await;
    let cleared = "plain: Some(None), helped: Some(None), single: ";
    for single in [json!(null), json!(1), json!("1")] {
        let patch = json!({ "plain": null, "helped": null, "single": single });
        let mut flat = patch.clone();
        flat["id"] = 1.into();
        for (tool, arguments) in [
            ("nested", json!({ "list": [patch] })),
            (
                "nested",
                json!({ "list": [{ "child": { "child": patch } }] }),
            ),
            ("nested", json!({ "map": { "7": patch } })),
            ("flat", flat),
        ] {
            assert_has(said(&agent, tool, arguments).await, &[cleared]);
        }
    }
    assert_has(
        said(&agent, "flat", json!({ "id": 1 })).await,
        &["plain: None, helped: None"],
    );
    let change = json!({ "change": { "Edit": { "size": null } } });
    assert_has(said(&agent, "nested", change).await, &["size: Some(None)"]);
    let tag_last = r#"{"change": {"with": {"plain": null}, "op": "Edit"}}"#;
    assert_has(
        said(&agent, "adjacent", tag_last).await,
        &["plain: Some(None)"],
    );
}

#[tokio::test]
async fn in_a_tagged_enum_null_reaches_the_type() {
    let agent = agent_with(Editor).await;
    for (change, meant) in [
        (
            json!({ "kind": "Edit", "id": 1, "size": null }),
            "size: Some(None), rank: None",
        ),
        (
            json!({ "kind": "edit", "id": "1", "size": null, "reason": null }),
            "size: Some(None)",
        ),
        (
            json!({ "kind": "Edit", "id": 1, "rank": null }),
            "size: None, rank: None",
        ),
        (
            json!({ "kind": "Remove", "size": null, "reason": null }),
            "Remove { reason: None }",
        ),
    ] {
        assert_has(
            said(&agent, "tagged", json!({ "change": change })).await,
            &[meant],
        );
    }
}

#[tokio::test]
async fn the_schema_has_null_only_where_it_means_something() {
    let agent = agent_with(Editor).await;
    let takes = |tool: &str, arguments: Value| {
        jsonschema::is_valid(agent.tool(tool).unwrap().schema(), &arguments)
    };
    assert!(takes("set", json!({ "size": null })) && !takes("set", json!({ "id": null })));
    assert!(takes(
        "flat",
        json!({ "id": 1, "plain": null, "helped": null, "child": { "plain": null } })
    ));
    assert!(!takes("flat", json!({ "id": 1, "single": null })));
    assert_lacks(agent.tool("tagged").unwrap().schema(), &["null"]);
}

#[tokio::test]
async fn a_strict_mode_never_turns_left_out_into_clear() {
    let schema =
        json!({ "type": "object", "properties": { "due": { "type": ["string", "null"] } } });
    let builder = Agent::builder("test")
        .add_skill(Editor)
        .add_skill(skill_of([raw_echo("raw", schema)]));
    let agent = builder.build().await.unwrap();
    let tools = ["set", "flat", "raw", "tagged"].map(|name| agent.tool(name).unwrap());
    for provider in [
        Provider::openai().strict(),
        Provider::openai().strict_where_possible(),
    ] {
        let definitions = provider.definitions(&tools).unwrap();
        assert!(
            definitions
                .iter()
                .map(|one| &one["function"]["strict"])
                .eq(&[false, false, false, true])
        );

        let arguments = json!({ "change": { "kind": "Edit", "id": 1, "size": null, "rank": 2 } });
        let call = json!({ "id": "c", "function": { "name": "tagged", "arguments": arguments } });
        let reply = json!({ "role": "assistant", "tool_calls": [call] });
        let turn = provider
            .run(&agent.session(Caller::default()), &reply)
            .await
            .unwrap();
        assert_has(&turn.results()[0], &["size: None"]);
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[allow(dead_code, reason = "it is read through `Debug`")]
struct Sizes {
    plain: Option<Option<u8>>,
    #[serde(default, deserialize_with = "present")]
    helped: Option<Option<u8>>,
    single: Option<u8>,
    #[serde(default, deserialize_with = "never_null")]
    rank: Option<u8>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
#[allow(dead_code, reason = "it is read through `Debug`")]
enum Inside {
    Tagged(Sizes),
    Flattened {
        #[serde(flatten)]
        sizes: Sizes,
    },
    Optional {
        #[serde(flatten)]
        sizes: Option<Sizes>,
    },
    Untagged {
        either: Either,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
#[allow(dead_code, reason = "it is read through `Debug`")]
enum Either {
    Number { plain: u8 },
    Sizes(Sizes),
}

/// Takes an enum as the whole of its arguments, or beside another parameter.
#[skill(name = "inside", undocumented_params)]
fn inside(id: Option<u8>, #[param(flatten)] inside: Inside) -> String {
    format!("{id:?} {inside:?}")
}

#[tokio::test]
async fn each_field_of_a_tagged_or_flattened_type_reads_null_in_its_own_way() {
    let agent = agent_with("inside").await;
    let nulls = json!({ "plain": null, "helped": null, "single": null, "rank": null });
    let mut all = vec![json!({ "kind": "Untagged", "either": nulls })];
    for kind in ["Tagged", "Flattened", "Optional"] {
        let mut arguments = nulls.clone();
        arguments["kind"] = kind.into();
        all.push(arguments);
    }
    for mut arguments in all {
        for id in [json!(1), json!("1")] {
            arguments["id"] = id;
            assert_has(
                said(&agent, "inside", &arguments).await,
                &["plain: Some(None), helped: Some(None), single: None, rank: None"],
            );
        }
    }
    let kept = said(&agent, "inside", json!({ "kind": "Tagged" })).await;
    assert_has(kept, &["plain: None, helped: None"]);
}

#[derive(Debug, Deserialize, JsonSchema)]
#[allow(dead_code, reason = "it is read through `Debug`")]
struct Resize {
    id: u8,
    size: Option<Option<u8>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[allow(dead_code, reason = "it is read through `Debug`")]
struct MaybeResize {
    #[serde(flatten)]
    resize: Option<Resize>,
}

#[tokio::test]
async fn a_null_that_clears_is_half_of_a_flattened_option() {
    let show = |given: MaybeResize| async move { format!("{given:?}") };
    let tool = skillbase::Tool::new("resize", "Resizes.", show);
    let agent = agent_with(skill_of([tool])).await;
    let error = said(&agent, "resize", json!({ "size": null })).await;
    assert_has(error, &["`size`", "`id`"]);
}

#[derive(Config)]
struct Preset {
    /// The change to make.
    change: Inside,
}

/// Makes a change that is configured.
#[skill(name = "preset")]
impl Preset {
    /// Shows the change.
    #[tool]
    fn preset(&self) -> String {
        format!("{:?}", self.change)
    }
}

#[tokio::test]
async fn a_setting_reads_null_as_a_call_does() {
    let change = json!({ "kind": "Tagged", "plain": null, "single": null, "rank": null });
    let builder = Agent::builder("test").add_skill_with("preset", json!({ "change": change }));
    assert_has(
        said(&builder.build().await.unwrap(), "preset", "{}").await,
        &["plain: Some(None), helped: None, single: None, rank: None"],
    );
}
