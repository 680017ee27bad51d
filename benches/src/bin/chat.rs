//! What ten times the turns cost a chat whose model has a context window.

use std::alloc::System;
use std::time::Instant;

use axum::Router;
use axum::routing::post;
use axum::serve::ListenerExt;
use skillbase::Caller;
use skillbase::chat::{Chat, Model};
use skillbase::prelude::*;
use skillbase_benches::measure::median;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const FEW: usize = 200;
const WINDOW: u64 = 8000;

/// Tells where a parcel is.
#[skill(name = "parcels")]
async fn track() -> String {
    "It has left the depot. ".repeat(20)
}

/// Calls the tool for each message of the user, and answers each result.
async fn model(request: String) -> String {
    let delta = match request.rfind("Where is") > request.rfind("the depot") {
        true => {
            json!({ "tool_calls": [{ "id": "c1", "function": { "name": "track", "arguments": "{}" } }] })
        }
        false => json!({ "content": "Your parcel is on its way. ".repeat(10) }),
    };
    let usage = json!({ "prompt_tokens": request.len() / 4, "completion_tokens": 50 });
    let event = json!({ "choices": [{ "delta": delta, "finish_reason": "stop" }], "usage": usage });
    format!("data: {event}\n\ndata: [DONE]\n\n")
}

/// The seconds that the turns take, and the bytes that the chat then holds.
async fn chatting(agent: &Agent, model: &Model, turns: usize) -> [f64; 2] {
    let mut chat = Chat::new(agent.session(Caller::new("u-1")), model.clone()).unwrap();
    let (region, started) = (Region::new(ALLOCATOR), Instant::now());
    for number in 0..turns {
        chat.send(format!("Where is parcel {number}?"));
        chat.final_answer::<String>().await.unwrap().unwrap();
    }
    assert_eq!(chat.usage().tool_calls, turns as u64);
    let change = region.change();
    [
        started.elapsed().as_secs_f64(),
        change.bytes_allocated as f64 - change.bytes_deallocated as f64,
    ]
}

#[tokio::main]
async fn main() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
    tokio::spawn(
        axum::serve(
            listener,
            Router::new().route("/v1/chat/completions", post(model)),
        )
        .into_future(),
    );
    let model = Model::new("openai:m")
        .unwrap()
        .base_url(url)
        .context_window(WINDOW);
    let agent = Agent::builder("desk")
        .add_skill("parcels")
        .build()
        .await
        .unwrap();

    let mut rounds = Vec::new();
    for _ in 0..9 {
        rounds.push((
            chatting(&agent, &model, FEW * 10).await,
            chatting(&agent, &model, FEW).await,
        ));
    }
    let [time, memory] = [0, 1].map(|figure| {
        median(
            rounds
                .iter()
                .map(|(many, few)| many[figure] / few[figure])
                .collect(),
        )
    });
    let [seconds, bytes] = rounds[8].0;
    println!(
        "{} turns: {seconds:.2} s and {:.1} MB; against {FEW}, {time:.1}x the time and {memory:.1}x the memory",
        FEW * 10,
        bytes / 1e6
    );
}
