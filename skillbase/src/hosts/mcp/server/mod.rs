//! The servers, on rmcp.

mod call;
mod changes;
mod client;
mod convert;
mod elicitation;
mod handler;
mod http;
mod message;
mod progress;
mod prompts;
mod resources;
mod results;
mod rounds;
mod routing;
mod settings;
mod shared;
mod skills;
mod stdio;
mod stdio_lines;
mod stdio_transport;
mod workers;

pub use self::client::Client;
pub use self::http::McpService;
pub use self::settings::Mcp;
pub use self::stdio::Stdio;
