use std::panic::AssertUnwindSafe;

use futures_util::FutureExt;
use serde_json::{Value, json};
use skillbase::prelude::*;
use skillbase::testing::assert_compatible;
use support::*;

use super::*;
use crate::cli::{desk, probe};

#[test]
fn a_snapshot_needs_no_settings_and_a_new_need_is_a_break() {
    let home = Home::new();
    let snapshot = run_with(home.command(SHOP).arg("snapshot"), b"").json();
    let against = |change: fn(&mut Value)| {
        let mut earlier = snapshot.clone();
        change(&mut earlier);
        home.write("v1.json", earlier.to_string());
        home.shop(&["check", "--against", "v1.json"])
    };
    assert_has(against(|_| {}).ok(), &["Nothing breaks"]);
    against(|old| old["skills"]["shop"]["settings"]["required"] = json!([])).fails(
        1,
        &[
            "setting `key`: it is now required",
            "setting `town`: it is now required",
        ],
    );
    against(|old| old["skills"]["shop"]["settings"]["properties"]["rows"]["maximum"] = json!(500))
        .fails(1, &["`maximum` went from 500 to 100"]);
    against(|old| old["skills"]["shop"]["setting_variables"]["key"] = json!("OLD_KEY"))
        .fails(1, &["no longer reads `key` from OLD_KEY"]);
    against(|old| old["version"] = json!(2)).fails(1, &["v1.json"]);
}

#[test]
fn it_covers_tools_behind_search_and_names_what_it_could_not_cover() {
    assert_eq!(
        probe(&["--search", "snapshot"]).json()["tools"],
        probe(&["snapshot"]).json()["tools"]
    );
    let home = Home::new();
    home.write("more.toml", "[[skills]]\nname = \"swml_transfer\"\n");
    let partial = desk(&[
        "--config",
        home.path("more.toml").to_str().unwrap(),
        "snapshot",
    ]);
    assert_has(
        &partial.err,
        &["`swml_transfer` is not covered", "lacks a setting"],
    );
    assert!(
        serde_json::from_str::<Value>(&partial.out).unwrap()["not_covered"]["swml_transfer"]
            .is_string()
    );
}

struct Stock;

/// Keeps the stock.
#[skill(name = "stock", undocumented_params)]
impl Stock {
    /// Finds an article.
    #[tool(destructive, access = "admin")]
    fn find(#[param(alias = "item")] article: String) -> String {
        article
    }

    /// Is the opening hours.
    #[resource(uri = "shop://hours{?day}")]
    fn hours(day: Option<String>) -> String {
        day.unwrap_or_default()
    }

    /// Asks for a plan.
    #[prompt]
    fn plan(topic: String) -> String {
        topic
    }
}

#[tokio::test]
async fn one_assertion_finds_each_break_and_passes_a_rename_with_an_alias() {
    let member = |access: &str, key: &str, traits: &[&str]| {
        let input = json!({ "type": "object", "properties": { key: { "type": "string" } }, "required": [key] });
        json!({ "skill": "stock", "access": access, "input": input, "traits": traits })
    };
    let earlier = json!({
        "version": 1,
        "tools": { "find": member("admin", "item", &["destructive"]) },
        "prompts": { "plan": member("user", "topic", &[]) },
        "resources": { "shop://hours": { "skill": "stock", "access": "user", "input": { "type": "object" }, "traits": [] } },
        "skills": {},
        "not_covered": {},
    });
    let cases = [
        (
            "tools",
            "find",
            member("admin", "item", &["destructive"]),
            "",
        ),
        (
            "tools",
            "find",
            member("admin", "thing", &["destructive"]),
            "the tool `find`, parameter `thing`: it is gone",
        ),
        (
            "tools",
            "find",
            member("admin", "item", &["read_only"]),
            "has lost `read_only`\n- the tool `find` has gained `destructive`",
        ),
        (
            "tools",
            "find",
            member("user", "item", &["destructive"]),
            "was for `user`, and is now for `admin`",
        ),
        (
            "prompts",
            "plan",
            member("user", "subject", &[]),
            "the prompt `plan`, parameter `topic`: it is now required",
        ),
        (
            "resources",
            "shop://times",
            member("user", "day", &[]),
            "the resource `shop://times` is gone",
        ),
    ];
    for (kind, name, was, says) in cases {
        let (home, mut earlier) = (Home::new(), earlier.clone());
        earlier[kind][name] = was;
        home.write("v1.json", earlier.to_string());
        let check = assert_compatible(
            Agent::builder("shop").add_skill(Stock),
            home.path("v1.json"),
        );
        match AssertUnwindSafe(check).catch_unwind().await {
            Ok(()) => assert_eq!(says, ""),
            Err(panic) => assert!(
                !says.is_empty() && panic.downcast_ref::<String>().unwrap().contains(says),
                "{says}"
            ),
        }
    }
}
