//! The catalogue in the manual is made from the registry. Refresh it with `SNAPSHOTS=overwrite`.

use std::process::Command;

use serde_json::Value;
use skillbase::{SkillInfo, registry};

use crate::cli::PROBE;

/// The registry of a program that links no skill of its own, which this test's program does.
fn built_in() -> Vec<String> {
    let listed = Command::new(env!("CARGO_BIN_EXE_registry"))
        .output()
        .unwrap();
    String::from_utf8(listed.stdout)
        .unwrap()
        .lines()
        .map(Into::into)
        .collect()
}

fn entry(skill: &SkillInfo) -> String {
    let signature = |tool: &skillbase::ToolInfo| {
        let names: Vec<&str> = tool.schema()["properties"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect();
        format!(
            "- `{}({})`: {}\n",
            tool.name(),
            names.join(", "),
            tool.description()
        )
    };
    let row = |(name, field): (&String, &Value)| {
        let default = field
            .get("default")
            .map(|default| format!("`{default}`"))
            .or(field.get("required").map(|_| "required".to_owned()));
        let variable = field["env_var"].as_str().map(|name| format!("`${name}`"));
        format!(
            "| `{name}` | {} | {} |\n",
            variable.or(default).unwrap_or_default(),
            field["description"].as_str().unwrap().replace('|', "\\|")
        )
    };
    let schema = skill.parameter_schema().unwrap();
    let rows: String = schema
        .as_object()
        .unwrap()
        .iter()
        .filter(|(_, field)| field["required"] != false)
        .map(row)
        .collect();
    let table = if rows.is_empty() {
        rows
    } else {
        format!("| Setting | Default | Meaning |\n|---|---|---|\n{rows}")
    };
    let several = if skill.is_multiple() {
        " An agent can have several."
    } else {
        ""
    };
    let opening = format!(
        "### `{}`\n\n{} Feature `{}`.{several}\n",
        skill.name(),
        skill.description(),
        skill.name().replace('_', "-")
    );
    let parts = [
        opening,
        skill.tools().unwrap().iter().map(signature).collect(),
        table,
    ];
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .map(|part| format!("\n{part}"))
        .collect()
}

#[test]
fn the_manual_lists_what_the_registry_has() {
    let path = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../skillbase/reference/built-in-skills.md"
    );
    let page = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (opening, _) = page.split_once("## Catalogue\n").unwrap();
    let expected = format!(
        "{opening}## Catalogue\n{}",
        built_in()
            .iter()
            .map(|name| entry(&registry::find(name).unwrap()))
            .collect::<String>()
    );
    if std::env::var_os("SNAPSHOTS").is_some_and(|value| value == "overwrite") {
        std::fs::write(path, &expected).unwrap();
    }
    assert_eq!(
        std::fs::read_to_string(path).unwrap().replace("\r\n", "\n"),
        expected
    );
}

#[test]
fn a_skill_of_one_s_own_shadows_a_built_in_one() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        "[[skills]]\nname = \"weather\"\n[[skills]]\nname = \"math\"",
    )
    .unwrap();
    let listed = Command::new(PROBE)
        .arg("--config")
        .arg(file.path())
        .arg("list")
        .output()
        .unwrap();
    support::assert_has(
        String::from_utf8(listed.stdout).unwrap(),
        &["Stands in for a weather service.", "calculate"],
    );
}
