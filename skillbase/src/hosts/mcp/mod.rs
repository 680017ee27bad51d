//! The Model Context Protocol.

mod dialect;

pub use self::dialect::definition;

/// This host's name in [`Tool::meta`](crate::Tool::meta) and [`HostRequest::host`](crate::HostRequest::host).
pub const HOST: &str = "mcp";
