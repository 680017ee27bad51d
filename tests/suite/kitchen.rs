//! The command line and the log of a program whose skill has a tool trait.

use std::process::Command;

use serde_json::json;
use support::*;

use crate::cli::{Ran, run_with};

fn kitchen(log: &str, words: &str, input: &str) -> Ran {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kitchen"));
    run_with(
        command.env("SKILLBASE_LOG", log).args(words.split(' ')),
        input.as_bytes(),
    )
}

fn over_mcp(log: &str, tool: &str) -> Ran {
    let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "a", "version": "1" } });
    let messages = [
        json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello }),
        json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }),
        json!({ "jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": { "name": tool } }),
    ];
    kitchen(
        log,
        "mcp",
        &messages.map(|message| format!("{message}\n")).concat(),
    )
}

#[test]
fn the_version_is_the_program_s() {
    assert_eq!(kitchen("", "--version", "").ok(), "kitchen 3.1.4");
    assert_has(over_mcp("", "bake").out, &[r#""version":"3.1.4""#]);
}

#[test]
fn set_gives_a_setting_of_a_flattened_configuration() {
    let deliver = |options: &str| {
        kitchen(
            "",
            &format!("{options}call deliver --item rice --amount 2"),
            "",
        )
    };
    assert_eq!(deliver("").ok(), "2 at home");
    assert_eq!(deliver("--set pantry.place=7=8 ").ok(), "2 at 7=8");
    deliver("--set pantri.place=a ").fails(2, &["did you mean `pantry`?"]);
    deliver("--set pantry.plaec=a ").fails(1, &["did you mean `place`?"]);
    assert_lacks(
        deliver("--set hunter2 ").fails(2, &["SKILL.KEY=VALUE"]),
        &["hunter2"],
    );
}

#[test]
fn an_alias_is_taken_and_not_published() {
    assert_eq!(kitchen("", "call count --product rice", "").ok(), "0");
    kitchen("", "call count --product rice --item tea", "").fails(1, &["product"]);
    assert_lacks(kitchen("off", "schema", "").ok(), &["product"]);
}

#[test]
fn help_shows_examples_and_nested_fields_and_check_an_underscore() {
    let example =
        "Example: I bought two bags of rice\n  call restock '{\"item\":\"rice\",\"amount\":2}'";
    assert_has(kitchen("", "call restock --help", "").ok(), &[example]);
    assert_has(
        kitchen("", "call bake --help", "").ok(),
        &["minutes: integer", "How long it bakes."],
    );
    assert_has(
        kitchen("off", "check", "").ok(),
        &["`_dishes`", "#[param(name = \"dishes\")]"],
    );
}

#[test]
fn a_private_error_says_how_to_see_its_cause() {
    let weigh = |log, private| {
        kitchen(
            log,
            &format!("call weigh --grams x --private {private}"),
            "",
        )
    };
    assert_lacks(
        weigh("", true).fails(1, &["SKILLBASE_LOG=warn"]),
        &["scale", "digit"],
    );
    assert_lacks(
        weigh("", false).fails(1, &["the scale is confused"]),
        &["digit"],
    );
    for private in [true, false] {
        weigh("warn", private).fails(
            1,
            &[
                r#"skill="pantry" tool="weigh""#,
                "confused",
                "invalid digit",
            ],
        );
    }
}

#[test]
fn what_a_skill_logs_names_it_and_can_be_filtered_by_it() {
    let log = over_mcp("", "bake").err;
    for (span, said) in [
        (r#"setup{skill="oven"}"#, "lighting"),
        (r#"call{skill="oven" tool="bake"}"#, "smoking"),
        (r#"cleanup{skill="oven"}"#, "cooling"),
    ] {
        assert!(
            log.lines()
                .any(|line| line.contains(span) && line.contains(said)),
            "{log}"
        );
    }
    assert_lacks(log, &["baking"]);
    assert_has(over_mcp("oven=debug", "bake").err, &["lighting", "baking"]);
    assert_lacks(over_mcp("pantry=debug", "bake").err, &["oven"]);
    assert_lacks(over_mcp("warn,oven=off", "bake").err, &["oven"]);
}

#[test]
fn set_without_a_value_is_refused() {
    kitchen("", "--set pantry.place= list", "").fails(2, &["`pantry.place` has no value"]);
}

#[test]
fn a_log_filter_may_have_spaces_and_a_faulty_directive_is_named() {
    assert_has(over_mcp("warn, oven = debug", "bake").err, &["baking"]);
    let log = kitchen("warn,oven=loud", "call bake", "").err;
    assert_has(log, &["SKILLBASE_LOG", "`oven=loud`", "smoking"]);
}
