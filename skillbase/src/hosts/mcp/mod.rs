//! The Model Context Protocol. A tool's [`definition`] needs no feature; the servers need `mcp`.

mod dialect;
#[cfg(feature = "mcp")]
mod server;

pub use self::dialect::definition;
#[cfg(feature = "mcp")]
pub use self::server::{Mcp, McpService, Stdio};

/// This host's name in [`Tool::meta`](crate::Tool::meta) and [`HostRequest::host`](crate::HostRequest::host).
pub const HOST: &str = "mcp";
