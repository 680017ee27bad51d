//! `#[example]`: what is checked when a skill is added, and who is shown it.

use chrono::NaiveDate;
use skillbase::prelude::*;
use skillbase_models::providers::Provider;
use support::types::{Item, Unit};
use support::*;

const DOZEN: u8 = 12;

/// Takes an order.
#[skill(name = "orders", undocumented_params)]
#[example("A dozen, by Friday", sku = "egg", quantity = DOZEN / 4, by = "2031-03-07", unit = null)]
#[example("One, cold", sku = "ice", quantity = 1, unit = "kelvin", r#ref = { "a": [1, -2.5] })]
fn order(
    #[param(flatten)] item: Item,
    by: Option<NaiveDate>,
    unit: Option<Unit>,
    r#ref: Option<serde_json::Value>,
) {
    _ = (item, by, unit, r#ref);
}

#[tokio::test]
async fn examples_reach_anthropic_and_skill_md_as_the_schema_has_them() {
    let catalog = agent_with("orders").await.catalog();
    let definition = Provider::anthropic().tools(&catalog).unwrap().remove(0);
    let examples = definition["input_examples"].as_array().unwrap();
    assert_eq!(
        examples[0],
        json!({ "sku": "egg", "quantity": 3, "by": "2031-03-07" })
    );
    assert!(
        examples.len() == 2
            && examples
                .iter()
                .all(|one| jsonschema::is_valid(&definition["input_schema"], one))
    );
    assert_lacks(&Provider::openai().tools(&catalog).unwrap()[0], &["egg"]);
    let manifest = catalog.manifest(catalog.skills().next().unwrap(), "");
    assert_has(
        manifest.body,
        &[r#"- For "One, cold", send `{"sku":"ice","#],
    );
}

#[test]
fn an_example_that_would_need_repair_is_refused() {
    let schema = json!({ "properties": { "n": { "type": "integer" }, "day": { "type": "string", "format": "date" } }, "required": ["n"] });
    for (arguments, fault) in [
        (json!({ "n": "1" }), "n: expected an integer"),
        (json!({}), "n: missing"),
        (json!({ "n": 1, "day": "Friday" }), "YYYY-MM-DD"),
    ] {
        let tool = raw_echo("raw", schema.clone()).example("Do it", arguments);
        assert_has(
            tool.check().unwrap_err(),
            &["tool `raw`", "\"Do it\"", fault],
        );
    }
}
