//! What indexing ten times the documents costs the `knowledge` skill.

use std::alloc::System;
use std::path::Path;
use std::time::Instant;

use fastrand::Rng;
use serde_json::json;
use skillbase::Agent;
use skillbase_benches::measure::median;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const FEW: u64 = 300;

/// Made-up words from 100,000, of which a few are common and most are rare, as in prose.
fn words(random: &mut Rng, count: usize) -> String {
    let word = |_| {
        let mut spelling = Rng::with_seed(100_000_f64.powf(random.f64()) as u64);
        String::from_iter((0..spelling.usize(3..10)).map(|_| spelling.lowercase()))
    };
    Vec::from_iter((0..count).map(word)).join(" ")
}

/// Markdown, text and HTML in turn, each of five sections and about 4 KB.
fn write_documents(folder: &Path, count: u64) {
    for number in 0..count {
        let (mut random, ending) = (
            Rng::with_seed(number),
            ["md", "txt", "html"][number as usize % 3],
        );
        let section = |_| match (words(&mut random, 3), words(&mut random, 120), ending) {
            (title, body, "html") => format!("<h2>{title}</h2><p>{body}</p>"),
            (title, body, _) => format!("## {title}\n\n{body}\n\n"),
        };
        let text = String::from_iter((0..5).map(section)) + &format!("Marker {number}.");
        std::fs::write(folder.join(format!("page{number}.{ending}")), text).unwrap();
    }
}

/// The seconds that adding the skill takes, the bytes that it keeps, and all the bytes that it allocates.
async fn indexing(folder: &Path) -> [f64; 3] {
    let (region, started) = (Region::new(ALLOCATOR), Instant::now());
    let builder =
        Agent::builder("library").add_skill_with("knowledge", json!({ "source_dir": folder }));
    let agent = builder.build().await.unwrap();
    let (seconds, change) = (started.elapsed().as_secs_f64(), region.change());
    let found = agent
        .call("search_knowledge", r#"{"query": "marker 123"}"#)
        .await
        .unwrap();
    assert!(found.text().starts_with("[1] page123.md"));
    [
        seconds,
        (change.bytes_allocated - change.bytes_deallocated) as f64,
        change.bytes_allocated as f64,
    ]
}

#[tokio::main]
async fn main() {
    let [few, many] = [FEW, FEW * 10].map(|count| {
        let folder = tempfile::tempdir().unwrap();
        write_documents(folder.path(), count);
        folder
    });
    let mut rounds = Vec::new();
    for _ in 0..9 {
        rounds.push((indexing(many.path()).await, indexing(few.path()).await));
    }
    let [time, kept, allocated] = [0, 1, 2].map(|figure| {
        median(
            rounds
                .iter()
                .map(|(many, few)| many[figure] / few[figure])
                .collect(),
        )
    });
    let [seconds, bytes, _] = rounds[0].0;
    println!(
        "indexing {} documents: {seconds:.2} s and {:.1} MB; against {FEW}, {time:.1}x the time, {kept:.1}x the memory kept and {allocated:.1}x the bytes allocated",
        FEW * 10,
        bytes / 1e6
    );
}
