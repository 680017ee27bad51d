//! An HTTP client that goes straight to this machine, and through the environment's proxy to any other.

use std::net::IpAddr;
use std::time::{Duration, SystemTime};

use reqwest::header::{HeaderMap, RETRY_AFTER};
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

    /// The wait that a response's `Retry-After` header asks for, in seconds or until a date.
    pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
        let text = headers.get(RETRY_AFTER)?.to_str().ok()?;
        match text.parse::<f64>() {
            Ok(seconds) if seconds.is_finite() && seconds >= 0.0 => {
                Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
            }
            _ => {
                let date = httpdate::parse_http_date(text).ok()?;
                Some(date.duration_since(SystemTime::now()).unwrap_or_default())
            }
        }
    }

    /// Whether `url` is on this machine.
    pub fn is_loopback(url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default();
        let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
        host == "localhost" || address.is_ok_and(|address| address.to_canonical().is_loopback())
    }
}
