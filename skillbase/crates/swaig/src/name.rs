//! The host's name.

/// This host's name in [`Tool::meta`](skillbase::Tool::meta) and [`HostRequest::host`](skillbase::HostRequest::host).
pub const HOST: &str = "swaig";
