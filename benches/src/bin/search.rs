//! What 10,000 tools cost with search. `search TOOLS.jsonl QUERIES.jsonl` measures recall instead.
//!
//! A tool is `{"name", "description", "schema"}`, and a query `{"query", "tool"}`.

use std::alloc::System;
use std::hint::black_box;
use std::time::Instant;

use serde_json::{Value, json};
use skillbase::providers::Provider;
use skillbase::{Agent, Catalog, Definition, Disclosure, Tool};
use skillbase_benches::measure::{median, nanoseconds};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const VERBS: [&str; 5] = ["create", "find", "update", "delete", "export"];
const THINGS: [&str; 7] = [
    "invoice", "ticket", "customer", "order", "report", "meeting", "shipment",
];
const QUERY: &str = "find the open invoices of last week in region 7";

fn tool(number: usize) -> Tool {
    let (verb, thing, region) = (
        VERBS[number % VERBS.len()],
        THINGS[number % THINGS.len()],
        number / 35,
    );
    let properties = json!({
        "id": { "type": "string", "description": format!("The {thing}.") },
        "status": { "type": "string", "enum": ["open", "closed"] },
    });
    let schema = json!({ "type": "object", "properties": properties, "required": ["id"] });
    Tool::raw(
        format!("{verb}_{thing}_{region}"),
        format!("Can {verb} one {thing} in region {region}."),
        schema,
        |_| async {},
    )
}

/// The tools go into skills of 20.
async fn catalog(tools: &[Tool], disclosure: Disclosure) -> Catalog {
    let mut builder = Agent::builder("many")
        .prompt("Help the user.")
        .disclosure(disclosure);
    for (number, tools) in tools.chunks(20).enumerate() {
        let skill = Definition::new(format!("set{number}"), "Has tools.");
        builder = builder.add_skill(tools.iter().cloned().fold(skill, Definition::tool));
    }
    builder.build().await.unwrap().catalog()
}

fn request_bytes(catalog: &Catalog) -> usize {
    json!(Provider::anthropic().tools(catalog).unwrap())
        .to_string()
        .len()
        + catalog.prompt().to_string().len()
}

/// The seconds that the first search takes, and the bytes that it leaves allocated.
async fn indexing(tools: &[Tool]) -> (f64, f64) {
    let catalog = catalog(tools, Disclosure::Search).await;
    let (region, started) = (Region::new(ALLOCATOR), Instant::now());
    black_box(catalog.search(QUERY, 5));
    let (seconds, change) = (started.elapsed().as_secs_f64(), region.change());
    (
        seconds,
        (change.bytes_allocated - change.bytes_deallocated) as f64,
    )
}

/// The seconds that an agent takes to start, with a skill for each tool.
async fn starting(tools: &[Tool]) -> f64 {
    let skills = tools.iter().enumerate().map(|(number, tool)| {
        Definition::new(format!("skill{number}"), "Has a tool.").tool(tool.clone())
    });
    let builder = skills.fold(Agent::builder("many"), |builder, skill| {
        builder.add_skill(skill)
    });
    let started = Instant::now();
    let _agent = builder.build().await.unwrap();
    started.elapsed().as_secs_f64()
}

async fn costs() {
    let tools: Vec<Tool> = (0..10_000).map(tool).collect();
    let mut starts = Vec::new();
    for _ in 0..9 {
        starts.push((starting(&tools).await, starting(&tools[..1000]).await));
    }
    println!(
        "starting with 10,000 skills: {:.2} s, {:.1}x the time of 1,000",
        median(starts.iter().map(|(many, _)| *many).collect()),
        median(starts.iter().map(|(many, few)| many / few).collect())
    );

    let (searched, plain) = (
        catalog(&tools, Disclosure::Search).await,
        catalog(&tools, Disclosure::Full).await,
    );
    let few = request_bytes(&catalog(&tools[..10], Disclosure::Full).await);
    println!(
        "the pair and the prompt: {} bytes, against {few} for 10 plain tools",
        request_bytes(&searched)
    );

    assert_eq!(searched.search(QUERY, 5)[0].name(), "find_invoice_7");
    let times = nanoseconds(&[&|| _ = black_box(searched.search(QUERY, 5)), &|| {
        _ = black_box(request_bytes(&plain))
    }]);
    println!(
        "one search: {:.1} ms, {:.3}x one serialisation of all the definitions",
        times[0] / 1e6,
        times[0] / times[1]
    );

    let mut rounds = Vec::new();
    for _ in 0..9 {
        rounds.push((indexing(&tools).await, indexing(&tools[..1000]).await));
    }
    let time = median(rounds.iter().map(|(many, few)| many.0 / few.0).collect());
    let ((seconds, bytes), (_, few_bytes)) = rounds[0];
    println!(
        "indexing 10,000 tools: {seconds:.2} s and {:.1} MB; {time:.1}x the time and {:.1}x the memory of 1,000",
        bytes / 1e6,
        bytes / few_bytes
    );
}

async fn recall(tools: &str, queries: &str) {
    let lines = |path| -> Vec<Value> {
        let text = std::fs::read_to_string(path).unwrap();
        text.lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    };
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    // A tool's name has no dot, and at most 64 characters.
    let name = |value: &Value| {
        let name = text(value).replace('.', "__");
        name[name.len().saturating_sub(64)..].to_owned()
    };
    let tool = |line: &Value| {
        Tool::raw(
            name(&line["name"]),
            text(&line["description"]),
            line["schema"].clone(),
            |_| async {},
        )
        .checked_elsewhere()
    };
    let catalog = catalog(
        &Vec::from_iter(lines(tools).iter().map(tool)),
        Disclosure::Search,
    )
    .await;
    let place = |line: &Value| {
        catalog
            .search(&text(&line["query"]), 5)
            .iter()
            .position(|found| found.name() == name(&line["tool"]))
    };
    let places: Vec<Option<usize>> = lines(queries).iter().map(place).collect();
    let share = |within| {
        100.0
            * places
                .iter()
                .flatten()
                .filter(|place| **place < within)
                .count() as f64
            / places.len() as f64
    };
    println!(
        "of {} queries, {:.1}% have their tool first, and {:.1}% in the first five",
        places.len(),
        share(1),
        share(5)
    );
}

#[tokio::main]
async fn main() {
    match Vec::from_iter(std::env::args().skip(1)).as_slice() {
        [tools, queries] => recall(tools, queries).await,
        _ => costs().await,
    }
}
