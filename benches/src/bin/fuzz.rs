//! Mutates valid inputs to each of our parsers for some seconds, and stops at the first panic: `fuzz [SECONDS] [SEED]`.

use std::error::Error;
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::http::Request;
use fastrand::Rng;
use serde_json::{Value, json};
use skillbase::providers::Provider;
use skillbase::skill_files::SkillFiles;
use skillbase::swaig::SwaigService;
use skillbase::{Agent, CallErrorKind, Caller, Definition, Tool};
use skillbase_benches::contestants::Bench;
use skillbase_benches::workload;
use tower_service::Service;

const SPLINTERS: &[&str] = &[
    "\"", "\\", "{", "}", "[", "]", ",", ":", ": ", "\n", "\n  ", "\r", "---\n", "#", "'", "|",
    ">", "&a ", "*a", "%", "%ff", ".", "=", "é", "😀", "\u{feff}", "\0", "null", "true", "-0",
    "1e999", "\\ud800", "<!--", "name: ", "\t", "(", ")", "```", "</a>", "<|", "None", "True",
    "\\x", "\\U", "{}",
];
const MANIFEST: &str = "---\nname: a\ndescription: >\n  Use when: asked\nmetadata:\n  version: 1.10\nallowed-tools: [a, b]\n---\n# Body\n";

fn mutated(text: &str, rng: &mut Rng) -> String {
    let mut text: Vec<char> = text.chars().collect();
    for _ in 0..rng.u8(1..5) {
        let start = rng.usize(..=text.len());
        let replaced = start..(start + rng.usize(..6)).min(text.len());
        let from = rng.usize(..=text.len());
        let copied = text[from..(from + rng.usize(..30)).min(text.len())].to_vec();
        text.splice(
            replaced,
            if rng.bool() {
                copied
            } else {
                SPLINTERS[rng.usize(..SPLINTERS.len())].chars().collect()
            },
        );
    }
    String::from_iter(text)
}

fn random_value(rng: &mut Rng) -> Value {
    let all = json!([null, true, false, 0, 1, -1, 2.5, 1e300, "", "a", "1", "(", "null", [], ["a"], [1, "a", null], {}, { "a": 1 }, "{\"a\":[1]}"]);
    all[rng.usize(..19)].clone()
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

async fn call(agent: &Agent, tool: &str, text: &str) {
    let kind = agent.call(tool, text).await.err().map(|error| error.kind());
    assert!(
        kind.is_none_or(|kind| kind == CallErrorKind::InvalidArguments),
        "{kind:?}: {text}"
    );
}

async fn lower(schema: Value, rng: &mut Rng) {
    let tool = Tool::raw("a", "A.", schema, |given: Value| async { given });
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
        call(&agent, "a", &json!({ "a": random_value(rng) }).to_string()).await;
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let number = |index: usize, default: u64| {
        std::env::args()
            .nth(index)
            .map_or(Ok(default), |text| text.parse())
    };
    let (each, mut rng) = (
        Duration::from_secs(number(1, 10)?),
        Rng::with_seed(number(2, 1)?),
    );
    let agent = Agent::builder("fuzz").add_skill(Bench).build().await?;
    let mut swaig = SwaigService::without_auth(&agent)?;
    let document = swaig.document("http://localhost/?call_id=c").await?;
    let url = document["sections"]["main"][1]["ai"]["SWAIG"]["functions"][0]["web_hook_url"]
        .as_str()
        .unwrap_or_default();
    let request = r#"{"function":"add","call_id":"c","argument":{"parsed":[{"a":1,"b":2}],"raw":"{}"},"global_data":{"skill:a":{},"skillbase:access":"1.a.b"}}"#;
    let folder = std::env::temp_dir().join(format!("skillbase-fuzz-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;

    for target in [
        "arguments",
        "schemas",
        "SWAIG requests and tokens",
        "SKILL.md",
    ] {
        let (started, mut inputs) = (Instant::now(), 0_u64);
        while started.elapsed() < each {
            inputs += 1;
            match target {
                "arguments" => {
                    let json = workload::order_text(2, rng.bool());
                    let text = match rng.u8(..5) {
                        0 => format!("```json\n{json}\n```"),
                        1 => format!("{{}}{json}{json}</tool_call>"),
                        2 => json.replace('"', "'").replace('}', ",}"),
                        3 => format!("{{\"arguments\":{}}}", json.to_uppercase()),
                        _ => json,
                    };
                    call(&agent, "order", &mutated(&text, &mut rng)).await
                }
                "schemas" => {
                    let [root, a, b] = [3, 2, 2].map(|depth| random_schema(&mut rng, depth));
                    lower(
                        json!({ "properties": { "a": root }, "$defs": { "a": a, "b": b } }),
                        &mut rng,
                    )
                    .await;
                }
                "SKILL.md" => {
                    std::fs::write(folder.join("SKILL.md"), mutated(MANIFEST, &mut rng))?;
                    let (skills, diagnostics) = SkillFiles::new(&folder).load(&[]);
                    assert!(
                        !skills.is_empty()
                            || diagnostics.iter().any(|diagnostic| diagnostic.is_skipped)
                    );
                    let loaded = skills
                        .into_iter()
                        .fold(Agent::builder("fuzz"), |builder, skill| {
                            builder.add_skill(skill)
                        })
                        .build()
                        .await?;
                    let catalog = loaded.session(Caller::default()).catalog().await?;
                    catalog
                        .skills()
                        .for_each(|skill| _ = catalog.manifest(skill, "").to_string());
                }
                _ => {
                    let (url, body) = if rng.bool() {
                        (mutated(url, &mut rng), request.to_owned())
                    } else {
                        (url.to_owned(), mutated(request, &mut rng))
                    };
                    if let Ok(request) = Request::post(url).body(Body::from(body)) {
                        assert!(!swaig.call(request).await?.status().is_server_error());
                    }
                }
            }
        }
        println!("{target}: {inputs} inputs, no panic");
    }
    Ok(std::fs::remove_dir_all(folder)?)
}
