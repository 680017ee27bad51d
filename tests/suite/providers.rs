use serde_json::Value;
use skillbase::prelude::*;
use support::*;

use crate::cli::{desk, probe};

#[test]
fn check_compares_with_a_saved_schema() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let against = |saved: &Value| {
        std::fs::write(&file, saved.to_string()).unwrap();
        probe(&["check", "--against", file.path().to_str().unwrap()])
    };
    for host in [
        "mcp",
        "swaig",
        "openai",
        "openai-strict",
        "openai-responses",
        "anthropic",
        "anthropic-strict",
        "gemini",
    ] {
        assert_has(
            against(&probe(&["schema", "--for", host]).json()).ok(),
            &["Nothing breaks", host],
        );
    }
    let mut wider = probe(&["schema"]).json();
    let mut narrower = wider.clone();
    wider[0]["name"] = json!("pong");
    wider[1]["inputSchema"]["required"] = json!([]);
    wider[1]["inputSchema"]["properties"]["limit"]["maximum"] = json!(500);
    wider[1]["inputSchema"]["properties"]["page"] = json!({ "type": "integer" });
    wider[2]["inputSchema"]["properties"]["unit"]["enum"][0] = json!("rankine");
    wider[3]["inputSchema"]["properties"]["items"]["items"]["properties"]["sku"]["type"] =
        json!("integer");
    against(&wider).fails(
        1,
        &[
            "6 problems",
            "`pong` is gone",
            "`query`: it is now required",
            "`maximum`",
            "`page`: it is gone",
            "rankine",
            "`items[].sku`",
        ],
    );

    narrower.as_array_mut().unwrap().pop();
    narrower[1]["description"] = json!("Reworded.");
    narrower[1]["inputSchema"]["properties"]["limit"]["maximum"] = json!(50);
    narrower[1]["inputSchema"]["properties"]
        .as_object_mut()
        .unwrap()
        .remove("note");
    against(&narrower).ok();
    against(&json!([1])).fails(1, &["`snapshot` or the `schema` command"]);
    assert_has(
        desk(&["check", "--for", "gemini"]).ok(),
        &["anthropic-strict", "yes"],
    );
}
