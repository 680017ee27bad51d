//! An HTTP client that goes straight to this machine, and through the environment's proxy to any other.

use std::net::IpAddr;

use reqwest::{Client, ClientBuilder, Url};

/// reqwest can exempt a host from the environment's proxy only through `NO_PROXY`, so loopback has a client of its own.
#[derive(Clone)]
pub(crate) struct HttpClient {
    direct: Client,
    usual: Client,
}

impl HttpClient {
    pub(crate) fn new(builder: impl Fn() -> ClientBuilder) -> reqwest::Result<Self> {
        Ok(Self {
            direct: builder().no_proxy().build()?,
            usual: builder().build()?,
        })
    }

    /// A proxy would take a loopback address for its own, and could read a request that was to stay on this machine.
    pub(crate) fn for_url(&self, url: &Url) -> &Client {
        if is_loopback(url) {
            &self.direct
        } else {
            &self.usual
        }
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default();
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
}
