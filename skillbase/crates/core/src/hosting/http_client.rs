//! An HTTP client that goes straight to this machine, and through the environment's proxy to any other.

use std::net::IpAddr;

use reqwest::{Client, ClientBuilder, Url};

/// A pair of reqwest's clients: one for this machine, which uses no proxy, and one for all others.
///
/// A proxy would take a loopback address for its own, and could read a request that was to stay on this machine. reqwest
/// can exempt a host only through `NO_PROXY`.
#[derive(Clone, Debug)]
pub struct HttpClient {
    direct: Client,
    proxied: Client,
}

impl HttpClient {
    /// Builds both from what `builder` gives.
    ///
    /// # Errors
    ///
    /// As [`ClientBuilder::build`].
    pub fn new(builder: impl Fn() -> ClientBuilder) -> reqwest::Result<Self> {
        Ok(Self {
            direct: builder().no_proxy().build()?,
            proxied: builder().build()?,
        })
    }

    /// The client to reach `url` with.
    pub fn for_url(&self, url: &Url) -> &Client {
        if Self::is_loopback(url) {
            &self.direct
        } else {
            &self.proxied
        }
    }

    /// Whether `url` is on this machine.
    pub fn is_loopback(url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
    }
}
