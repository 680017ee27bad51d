//! Which servers the skills reach without the environment's proxy.

use std::net::IpAddr;

use reqwest::Url;

/// A proxy would take such an address for its own, and could read a request that was to stay on this machine.
pub(super) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
}
