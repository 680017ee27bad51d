//! The host's name.

/// This host's name in [`Tool::meta`](crate::Tool::meta) and [`HostRequest::host`](crate::HostRequest::host).
pub const HOST: &str = "swaig";
