//! The servers, on rmcp.

mod approval;
mod call;
mod convert;
mod handler;
mod http;
mod message;
mod progress;
mod resources;
mod results;
mod routing;
mod settings;
mod shared;
mod stdio;
mod stdio_lines;
mod stdio_transport;
mod workers;

pub use self::http::McpService;
pub use self::settings::Mcp;
pub use self::stdio::Stdio;
