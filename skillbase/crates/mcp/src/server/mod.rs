//! The servers, on rmcp.

mod about;
mod apps;
mod auth;
mod batch;
mod call;
mod changes;
mod client;
mod conversation;
mod convert;
mod cors;
mod direct;
mod elicitation;
mod handle_parameter;
mod handler;
mod http;
mod link;
mod manager;
mod message;
mod notes;
#[cfg(feature = "oauth")]
mod oauth;
mod open_requests;
mod operation;
mod progress;
mod prompts;
mod resources;
mod results;
mod root;
mod rounds;
mod routing;
mod settings;
mod shared;
mod sign_in;
mod skills;
mod stdio;
mod stdio_batches;
mod stdio_limit;
mod stdio_lines;
mod stdio_reader;
mod stdio_transport;
mod step_up;
mod streams;
mod tasks;
mod test_client;
mod tools;
mod workers;

pub use self::client::Client;
pub use self::http::McpService;
#[cfg(feature = "oauth")]
pub use self::oauth::OAuth;
pub use self::root::Root;
pub use self::settings::Mcp;
pub use self::stdio::Stdio;
pub use self::test_client::TestClient;
