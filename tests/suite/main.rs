//! The tests that need several crates, or a program. Each crate has its own besides.

mod arguments;
mod builtin_catalogue;
mod builtin_network;
mod chat_commands;
mod cli;
mod descriptions;
mod errors;
mod existing_code;
mod fuzz;
mod kitchen;
mod large_results;
mod macro_forms;
mod mcp_direct;
mod mcp_results;
mod mounts;
mod prompts;
mod providers;
mod proxies;
mod questions;
mod redaction;
mod results;
mod safety;
mod scenario;
mod search;
mod settings;
mod shipping;
mod skill_files;
mod skill_round_trip;
mod stored_forms;
mod stored_forms_2;
mod swaig;
mod tasks;
mod telemetry;
mod threads;
mod tool_traits;
mod users;

// These stand in for SignalWire and for a model's server. Their own crates' tests use the rest of them.
#[allow(dead_code)]
#[path = "../../skillbase/crates/models/tests/suite/chat"]
mod chat {
    pub mod server;
    pub mod wire;
}
#[allow(dead_code)]
#[path = "../../skillbase/crates/swaig/tests/suite/platform.rs"]
mod platform;
