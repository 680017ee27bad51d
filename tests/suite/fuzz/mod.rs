//! Mutates valid inputs to each of our parsers, and fails at the first panic. It is not guided by coverage.
//!
//! Each test tries a fixed number of inputs. With `SKILLBASE_FUZZ_SECONDS` it goes on for that long instead, from
//! `SKILLBASE_FUZZ_SEED`.

mod calls;
mod files;
mod hosts;

use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

const INPUTS: u32 = 200;
const SPLINTERS: &[&str] = &[
    "\"",
    "\\",
    "{",
    "}",
    "[",
    "]",
    ",",
    ":",
    ": ",
    "\n",
    "\n  ",
    "\r",
    "---\n",
    "#",
    "'",
    "|",
    ">",
    "&a ",
    "*a",
    "%",
    "%ff",
    ".",
    "=",
    "é",
    "😀",
    "\u{feff}",
    "\0",
    "null",
    "true",
    "-0",
    "1e999",
    "\\ud800",
    "<!--",
    "name: ",
    "\t",
    "(",
    ")",
    "```",
    "</a>",
    "<|",
    "None",
    "True",
    "\\x",
    "\\U",
    "{}",
    "${",
    "%{",
    "^",
    "!",
    "/",
    "?",
    "\n\n",
    "data: ",
    "9999999999999999999",
];

async fn fuzz(name: &str, mut try_one: impl AsyncFnMut(&mut Rng)) {
    let number = |variable| {
        std::env::var(variable)
            .ok()
            .map(|text| text.parse().unwrap())
    };
    let mut rng = Rng::with_seed(number("SKILLBASE_FUZZ_SEED").unwrap_or(1));
    let end = number("SKILLBASE_FUZZ_SECONDS")
        .map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let mut inputs = 0;
    while end.map_or(inputs < INPUTS, |end| Instant::now() < end) {
        try_one(&mut rng).await;
        inputs += 1;
    }
    println!("{name}: {inputs} inputs");
}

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

/// `value` with one of its parts replaced, so that it is still JSON.
fn altered(mut value: Value, rng: &mut Rng) -> Value {
    let mut part = &mut value;
    while rng.u8(..8) > 0 {
        let count = part
            .as_array()
            .map(Vec::len)
            .or(part.as_object().map(|object| object.len()));
        let Some(index) = count.and_then(|count| rng.choice(0..count)) else {
            break;
        };
        part = match part {
            Value::Array(items) => &mut items[index],
            other => other
                .as_object_mut()
                .unwrap()
                .values_mut()
                .nth(index)
                .unwrap(),
        };
    }
    *part = match part.as_str() {
        Some(text) if rng.bool() => mutated(text, rng).into(),
        _ => random_value(rng),
    };
    value
}
