//! The Model Context Protocol. A tool's [`definition`] needs no feature; the servers need `mcp`.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

mod dialect;
#[cfg(feature = "server")]
mod server;

pub use self::dialect::definition;
/// This host's name in [`Tool::meta`](skillbase::Tool::meta) and [`HostRequest::host`](skillbase::HostRequest::host).
pub const HOST: &str = "mcp";
#[cfg(feature = "oauth")]
pub use self::server::OAuth;
#[cfg(feature = "server")]
pub use self::server::{Client, Mcp, McpService, Root, Stdio, TestClient};
