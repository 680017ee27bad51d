//! The Model Context Protocol. A tool's [`definition`] needs no feature; the servers need `mcp`.

mod dialect;
mod name;
#[cfg(feature = "mcp")]
mod server;

pub use self::dialect::definition;
#[cfg(feature = "oauth")]
pub use self::server::OAuth;
#[cfg(feature = "mcp")]
pub use self::server::{Client, Mcp, McpService, Stdio};

pub use self::name::HOST;
