//! Calls each of the valid forms that the consumer crates compile under the strictest lints.

use consumer_alone::forms::{Doubler, Holder, Point};
use skillbase::prelude::*;
use skillbase::{Caller, SkillInfo, SkillSpec, registry};
use support::*;

#[tokio::test]
async fn every_valid_form_can_be_called() {
    let builder = Agent::builder("forms")
        .add_skill(Doubler)
        .add_skill(Holder([1, 2]))
        .add_skill(SkillSpec::of::<Point>());
    let by_name = ["shop", "awkward", "narrower", "renamed-greeter", "traced"];
    let agent = by_name
        .into_iter()
        .fold(builder, |builder, name| builder.add_skill(name))
        .build()
        .await
        .unwrap();
    let cases = [
        ("is_open", json!({}), "true"),
        ("price", json!({ "cents": 105 }), "1.05"),
        (
            "profile",
            json!({}),
            if cfg!(debug_assertions) {
                "checked"
            } else {
                "unchecked"
            },
        ),
        ("conditional", json!({}), "1"),
        ("match", json!({ "type": "a" }), "a-3"),
        ("match", json!({ "type": "a", "in": 1 }), "a1"),
        (
            "call",
            json!({ "name": 1, "args": 2, "call": 3, "definition": 4, "value": 5 }),
            "15",
        ),
        ("define", json!({}), "7"),
        (
            "longer",
            json!({ "first": "a", "second": "b\n", "spare": "c" }),
            "b\n",
        ),
        (
            "borrow",
            json!({ "bytes": [1], "path": "a/b", "point": { "x": 2 }, "more": [3] }),
            "[1] a/b 2 Some([3]) None",
        ),
        ("defaults", json!({}), "x fallback 1 Some(1) 3600 [] right"),
        ("old", json!({ "count": 1 }), "2"),
        (
            "plus",
            json!({ "others": [{ "x": 1 }, { "x": 2 }] }),
            r#"{"x":3}"#,
        ),
        ("show", json!({}), "[1,2]"),
        ("double", json!({}), "4"),
        ("narrow", json!({ "numbers": [9] }), "9"),
        ("greet", json!({}), "Hello, world, from renamed_greeter"),
        ("rest", json!({}), ""),
        ("count-letters", json!({ "word": "été" }), "3"),
    ];
    for (tool, arguments, expected) in cases {
        assert_eq!(
            agent
                .call(tool, arguments.to_string())
                .await
                .unwrap()
                .text(),
            expected,
            "{tool}"
        );
    }
    assert!(agent.tool("absent").is_none());
    assert_has(
        agent
            .call("narrow", r#"{"numbers": [256]}"#)
            .await
            .unwrap_err()
            .detail()
            .unwrap(),
        &["out of range"],
    );
    assert_eq!(
        agent
            .session(Caller::default())
            .read_resource("shop", "terms")
            .await
            .unwrap()
            .as_text(),
        Some("Thirty days.")
    );

    let schema = agent.tool("defaults").unwrap().schema().clone();
    let shown: Vec<_> = schema["properties"]
        .as_object()
        .unwrap()
        .values()
        .map(|property| &property["default"])
        .collect();
    assert_eq!(
        json!(shown),
        json!(["x", "fallback", 1, 1, 3600, [], "right"])
    );
}

#[test]
fn words_come_from_included_files_and_from_macros() {
    let awkward = registry::find("awkward").unwrap();
    assert_eq!(
        (awkward.description(), awkward.instructions()),
        (
            "Describes itself from a file.",
            "Its instructions come from there too."
        )
    );
    assert_eq!(SkillInfo::of::<Doubler>().description(), "Multiplies by 2.");
}

#[test]
fn the_registry_spans_crates_and_explains_a_name_that_it_cannot_settle() {
    assert_eq!(consumer_renamed::clash(), 0);
    let names: Vec<String> = registry::skills()
        .iter()
        .map(|skill| skill.name().to_owned())
        .collect();
    assert!(
        names.is_sorted()
            && names.contains(&"traced".to_owned())
            && !names.contains(&"holder".to_owned())
    );
    assert_has(
        registry::find("point").unwrap_err(),
        &[
            "consumer_alone::forms",
            "forms.rs:",
            "consumer_renamed",
            "lib.rs:",
        ],
    );
    assert_has(
        registry::find("awkard").unwrap_err(),
        &["did you mean `awkward`?", "use that_crate as _;"],
    );
}
