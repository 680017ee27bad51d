//! Settings as people write them in variables, env files and `--config`.

use std::process::Command;

use serde_json::{Value, json};
use support::*;

use crate::cli::{Ran, VALUES, run_with};

/// Asks the shop for its settings. Each file is given as `--env-file` or `--config`, by its name.
fn shop(variables: &[(&str, &str)], files: &[(&str, &str)]) -> Ran {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(VALUES);
    command.current_dir(&folder).envs(variables.iter().copied());
    for (name, text) in files {
        std::fs::write(folder.path().join(name), text).unwrap();
        command.args([
            if *name == ".env" {
                "--env-file"
            } else {
                "--config"
            },
            name,
        ]);
    }
    run_with(command.args(["call", "settings"]), b"")
}

fn settings_of(ran: &Ran) -> Value {
    serde_json::from_str(&ran.out).unwrap()
}

fn entry(config: &str) -> String {
    format!("[[skills]]\nname = \"shop\"\n[skills.config]\n{config}")
}

#[test]
fn a_variable_takes_booleans_and_lists_as_people_write_them() {
    for (name, text, key, meant) in [
        ("SHOP_OPEN", "1", "open", json!(true)),
        ("SHOP_OPEN", " Yes", "open", json!(true)),
        ("SHOP_OPEN", "OFF", "open", json!(false)),
        (
            "SHOP_TAGS",
            "bread, rye cake,7,",
            "tags",
            json!(["bread", "rye cake", "7"]),
        ),
        ("SHOP_TAGS", "bread", "tags", json!(["bread"])),
        ("SHOP_TAGS", r#"["a,b"]"#, "tags", json!(["a,b"])),
        ("SHOP_TAGS", "'a,b', \"c\"", "tags", json!(["a,b", "c"])),
        ("SHOP_FLOORS", "-1,2", "floors", json!([-1, 2])),
        ("SHOP_SIGN", "yes, 1", "sign", json!("yes, 1")),
    ] {
        assert_eq!(shop(&[(name, text)], &[]).json()[key], meant);
    }
    shop(&[("SHOP_OPEN", "2")], &[]).fails(1, &["SHOP_OPEN", "true or false"]);
    shop(&[("SHOP_FLOORS", "1,x")], &[]).fails(1, &["SHOP_FLOORS", "floors[1]"]);
}

#[test]
fn a_configuration_file_can_name_a_variable() {
    let config = entry(
        "open = { \"$env\" = \"A\" }\nlabels = { env = \"test\", owner = { \"$env\" = \"B\" } }",
    );
    let found = shop(&[("A", "yes")], &[(".env", "B=ours"), ("a.toml", &config)]).json();
    assert_eq!(
        (&found["open"], &found["labels"]),
        (&json!(true), &json!({ "env": "test", "owner": "ours" }))
    );
    let nested = entry("floors = [{ \"$env\" = \"A\" }]");
    assert_eq!(
        shop(&[("A", "3")], &[("a.toml", &nested)]).json()["floors"],
        json!([3])
    );
    shop(&[("A", "1")], &[("a.toml", &config)]).fails(
        1,
        &["a.toml:1", "config.labels.owner", "variable B is unset"],
    );
}

#[test]
fn what_looks_like_a_substitution_or_a_comment_is_kept_with_a_warning() {
    for (file, text, sign, warning) in [
        ("a.toml", entry("sign = \"${REAL}\""), "${REAL}", "\"$env\""),
        (
            "a.toml",
            entry("sign = \"$REAL\""),
            "$REAL",
            "config.sign: warning",
        ),
        (
            ".env",
            "SHOP_SIGN=$REAL/a".into(),
            "$REAL/a",
            "nothing is substituted",
        ),
        (
            ".env",
            "\nSHOP_SIGN=# fill in".into(),
            "# fill in",
            ".env:2: warning",
        ),
        (
            ".env",
            "SHOP_SIGN=${REAL}/a".into(),
            "${REAL}/a",
            "nothing is substituted",
        ),
    ] {
        let ran = shop(&[("REAL", "real")], &[(file, &text)]);
        assert_eq!(settings_of(&ran)["sign"], sign);
        assert_lacks(ran.fails(0, &[warning]), &[sign]);
    }
    shop(&[], &[("a.toml", &entry("sign = \"$5 for ${args.name}\""))]).ok();
}

#[test]
fn a_faulty_or_empty_configuration_file_is_explained_to_a_person() {
    for name in ["a.toml", "a.json"] {
        shop(&[], &[(name, " \n")]).fails(0, &[name, "names no skill"]);
    }
    for (text, problem) in [
        (
            "{\n  // the shop\n  \"skills\": []\n}",
            "line 2 column 3); JSON has no comments",
        ),
        (
            "{\"skills\": [\n{\"name\": \"shop\"},\n]}",
            "line 3 column 1); remove any comma",
        ),
        ("{\"skills\": [", "cut short"),
    ] {
        assert_lacks(
            shop(&[], &[("a.json", text)]).fails(1, &[problem]),
            &["send"],
        );
    }
    shop(
        &[],
        &[(
            "a.json",
            r#"{"$schema": "a.schema.json", "skills": [{"name": "shop"}]}"#,
        )],
    )
    .ok();
}
