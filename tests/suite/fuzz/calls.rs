//! What reaches a tool, and what comes back from one.

use fastrand::Rng;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::providers::Provider;
use skillbase::{Answer, CallError, CallErrorKind, Caller, Definition, Disclosure, Tool};
use support::*;

use super::{altered, fuzz, mutated, random_value};

#[derive(Deserialize, JsonSchema)]
struct Item {
    sku: String,
    quantity: u16,
}

pub struct Shop;

/// Sells.
#[skill(name = "fuzzed_shop", undocumented_params)]
impl Shop {
    /// Orders items.
    #[tool]
    fn order(id: u64, items: Vec<Item>, note: Option<String>) -> String {
        format!(
            "{id} {note:?} {}",
            items
                .iter()
                .map(|item| item.sku.len() + usize::from(item.quantity))
                .sum::<usize>()
        )
    }

    /// Asks for an item.
    #[tool]
    async fn pick(#[inject] call: &CallContext) -> Result<String, ToolError> {
        let item: Option<Item> = call.ask("item", "Which?").await?;
        Ok(item.map(|item| item.sku).unwrap_or_default())
    }

    /// The rows of a table.
    #[resource(uri = "table://{name}/rows/{+path}{?limit,exact}")]
    fn rows(name: &str, path: &str, limit: Option<u16>, exact: Option<bool>) -> String {
        format!("{name} {path} {limit:?} {exact:?}")
    }
}

#[track_caller]
fn assert_among<T>(outcome: Result<T, CallError>, kinds: &[CallErrorKind], input: &str) {
    if let Err(error) = outcome {
        assert!(kinds.contains(&error.kind()), "{error:?} for {input:?}");
    }
}

#[tokio::test]
async fn arguments() {
    let agent = agent_with(Shop).await;
    fuzz("arguments", async |rng| {
        let json = r#"{"id":1,"items":[{"sku":"A-1","quantity":2},{"sku":"é","quantity":"3"}],"note":null}"#;
        let text = match rng.u8(..5) {
            0 => format!("```json\n{json}\n```"),
            1 => format!("{{}}{json}{json}</tool_call>"),
            2 => json.replace('"', "'").replace('}', ",}"),
            3 => format!("{{\"arguments\":{}}}", json.to_uppercase()),
            _ => json.to_owned(),
        };
        let text = mutated(&text, rng);
        assert_among(agent.call("order", &text).await, &[CallErrorKind::InvalidArguments], &text);
    })
    .await;
}

fn random_schema(rng: &mut Rng, depth: u8) -> Value {
    let mut schema = json!({});
    for _ in 0..rng.u8(..4) {
        let pick = |rng: &mut Rng, names: &'static str| {
            rng.choice(names.split(' ').collect::<Vec<_>>())
                .unwrap_or_default()
        };
        let (keyword, value) = match rng.u8(..if depth == 0 { 3 } else { 7 }) {
            0 => (
                "type",
                json!(pick(rng, "string integer number array object null boolean")),
            ),
            1 => (
                pick(
                    rng,
                    "minimum maximum multipleOf minItems maxLength pattern enum const required default uniqueItems format nullable",
                ),
                random_value(rng),
            ),
            2 => (
                "$ref",
                json!(pick(rng, "# #/$defs/a #/$defs/b #/properties/a")),
            ),
            3 | 4 => (
                "properties",
                json!({ "a": random_schema(rng, depth - 1), "type": random_schema(rng, depth - 1) }),
            ),
            5 => (
                pick(rng, "anyOf oneOf allOf prefixItems"),
                json!([random_schema(rng, depth - 1), random_schema(rng, depth - 1)]),
            ),
            _ => (
                pick(
                    rng,
                    "items additionalProperties additionalItems propertyNames unevaluatedProperties not",
                ),
                random_schema(rng, depth - 1),
            ),
        };
        schema[keyword] = value;
    }
    schema
}

#[tokio::test]
async fn schemas() {
    fuzz("schemas", async |rng| {
        let [root, a, b] = [3, 2, 2].map(|depth| random_schema(rng, depth));
        let tool = raw_echo(
            "a",
            json!({ "properties": { "a": root }, "$defs": { "a": a, "b": b } }),
        );
        let skill = Definition::new("a", "A.").tool(if rng.bool() {
            tool.checked_elsewhere()
        } else {
            tool
        });
        let Ok(agent) = Agent::builder("fuzz").add_skill(skill).build().await else {
            return;
        };
        let tools = agent.catalog().tools("fuzz");
        _ = (
            skillbase::swaig::definition(&tools[0]),
            skillbase::mcp::definition(&tools[0]),
        );
        _ = [
            Provider::openai().strict(),
            Provider::anthropic().strict(),
            Provider::gemini(),
        ]
        .map(|provider| provider.definitions(&tools));
        for _ in 0..8 {
            let text = json!({ "a": random_value(rng) }).to_string();
            assert_among(
                agent.call("a", &text).await,
                &[CallErrorKind::InvalidArguments],
                &text,
            );
        }
    })
    .await;
}

#[tokio::test]
async fn answers() {
    let session = agent_with(Shop).await.session(Caller::default());
    fuzz("answers", async |rng| {
        let asked = session.call("pick", "{}").await.unwrap_err();
        let fields = altered(json!({ "sku": "A-1", "quantity": 2 }), rng);
        let outcome = session
            .answer(
                asked.pending().unwrap(),
                [("item", Answer::Accept(fields.clone()))],
            )
            .await;
        assert_among(
            outcome,
            &[CallErrorKind::InvalidArguments],
            &fields.to_string(),
        );
        // A stored call may have been damaged.
        if let Ok(damaged) = serde_json::from_value(altered(json!(asked.pending()), rng)) {
            let outcome = session.answer(&damaged, [("item", Answer::Decline)]).await;
            assert_ne!(
                outcome.err().map(|error| error.kind()),
                Some(CallErrorKind::Panicked)
            );
        }
    })
    .await;
}

#[tokio::test]
async fn uris() {
    let session = agent_with(Shop).await.session(Caller::default());
    fuzz("URIs", async |rng| {
        let uri = mutated("table://or%20ders/rows/a/%C3%A9?limit=5&exact=true", rng);
        assert_among(
            session.read_uri(&uri).await,
            &[CallErrorKind::Unknown, CallErrorKind::InvalidArguments],
            &uri,
        );
    })
    .await;
}

#[tokio::test]
async fn searches() {
    let agent = Agent::builder("fuzz")
        .disclosure(Disclosure::Search)
        .add_skill(Shop)
        .build()
        .await
        .unwrap();
    fuzz("searches", async |rng| {
        let query = mutated("OrderItems of naïve cafés, 注文 İß", rng);
        let found = agent
            .call("search_tools", json!({ "query": query }).to_string())
            .await;
        assert_among(found, &[CallErrorKind::InvalidArguments], &query);
        let text = altered(
            json!({ "name": "order", "arguments": { "id": 1, "items": [] } }),
            rng,
        )
        .to_string();
        assert_among(
            agent.call("call_tool", &text).await,
            &[CallErrorKind::Unknown, CallErrorKind::InvalidArguments],
            &text,
        );
    })
    .await;
}

fn large_value(rng: &mut Rng, depth: u8) -> Value {
    let count = rng.usize(..4).pow(3);
    match rng.u8(..if depth == 0 { 2 } else { 5 }) {
        0 => random_value(rng),
        1 => mutated("é\"\n😀 text", rng)
            .repeat(count * count / 4)
            .into(),
        2 | 3 => (0..count).map(|_| large_value(rng, depth - 1)).collect(),
        _ => (0..count)
            .map(|n| (mutated(&n.to_string(), rng), large_value(rng, depth - 1)))
            .collect(),
    }
}

#[tokio::test]
async fn pages() {
    let repeat = Tool::raw(
        "repeat",
        "Repeats.",
        json!({ "type": "object" }),
        |given: Value| async move { given["value"].clone() },
    );
    let agent = Agent::builder("fuzz")
        .max_result_bytes(1000)
        .add_skill(skill_of([repeat.checked_elsewhere()]));
    let session = agent.build().await.unwrap().session(Caller::new("u"));
    fuzz("pages", async |rng| {
        let text = json!({ "value": large_value(rng, 2) }).to_string();
        let first = session.call("repeat", &text).await.unwrap();
        assert!(first.text().len() <= 1000, "{text}");
        if let Some(page) = first.page() {
            let arguments = json!({ "handle": page.handle(), "page": rng.usize(2..=page.count()) });
            let later = session
                .call("read_result_page", arguments.to_string())
                .await
                .unwrap();
            assert!(later.text().len() <= 1000, "{text}");
        }
    })
    .await;
}

#[tokio::test]
async fn expressions() {
    let agent = agent_with("math").await;
    fuzz("expressions", async |rng| {
        let valid = [
            "(1.5e3 + 2/3) ^ -2 % 7",
            "sqrt(abs(-2)) * ln(10) / tan(pi/4)",
            "round(5! - 2**10, 2) + 15%",
        ];
        let expression = mutated(valid[rng.usize(..3)], rng);
        let outcome = agent
            .call("calculate", json!({ "expression": expression }).to_string())
            .await;
        assert_among(
            outcome,
            &[CallErrorKind::Failed, CallErrorKind::InvalidArguments],
            &expression,
        );
    })
    .await;
}
