//! The one HTTP client of the network skills, and what a model is told when a service fails.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use reqwest::{Client, RequestBuilder, StatusCode, Url};
use serde::de::DeserializeOwned;
use skillbase::ToolError;

const MAX_REPLY_BYTES: usize = 2 << 20;
/// Wikimedia asks for a name and an address in it.
const USER_AGENT: &str = concat!(
    "skillbase/",
    env!("CARGO_PKG_VERSION"),
    " (https://crates.io/crates/skillbase)"
);

/// It follows no redirect, which would take a key in a header to another host.
static CLIENT: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
    Client::builder()
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .pool_idle_timeout(Duration::from_secs(30))
        .build()
});

/// A service on the web.
pub(super) struct Service<'a> {
    /// How to speak of it, as in "The weather service".
    pub(super) name: &'static str,
    pub(super) base_url: &'a str,
    pub(super) timeout_seconds: f64,
}

impl Service<'_> {
    pub(super) fn get(
        &self,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<RequestBuilder, ToolError> {
        let url = Url::parse(&format!("{}{path}", self.base_url.trim_end_matches('/')))?;
        Ok(CLIENT
            .as_ref()?
            .get(url)
            .query(query)
            .header("Accept", "application/json")
            .timeout(Duration::from_secs_f64(self.timeout_seconds)))
    }

    pub(super) fn failure(&self, what: &str) -> ToolError {
        ToolError::new(format!("{} {what}.", self.name))
    }

    pub(super) async fn json<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, ToolError> {
        let lost = |error: reqwest::Error| {
            let what = if error.is_timeout() {
                "took too long to answer. Try again later"
            } else {
                "cannot be reached. Try again later"
            };
            self.failure(what).with_detail(
                ToolError::from(error.without_url())
                    .detail()
                    .unwrap_or_default(),
            )
        };
        let mut response = request.send().await.map_err(lost)?;
        let pause = response
            .headers()
            .get(RETRY_AFTER)
            .and_then(|pause| pause.to_str().ok()?.parse::<u32>().ok());
        let refusal = match (response.status(), pause) {
            (status, _) if status.is_success() => None,
            (StatusCode::TOO_MANY_REQUESTS, Some(seconds)) => Some(format!(
                "has had too many requests. Try again in {seconds} seconds"
            )),
            (StatusCode::TOO_MANY_REQUESTS, None) => {
                Some("has had too many requests. Try again later".to_owned())
            }
            (status, _) if status.is_server_error() => {
                Some("is out of order. Try again later".to_owned())
            }
            (status, _) => Some(format!(
                "refused the request ({status}). Its key or its settings may be wrong"
            )),
        };
        if let Some(what) = refusal {
            return Err(self.failure(&what).with_detail(response.status()));
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_BYTES {
                return Err(self.failure("sent more than can be read"));
            }
        }
        serde_json::from_slice(&body).map_err(|error| {
            self.failure("sent something that cannot be read")
                .with_detail(error)
        })
    }
}

/// `text` on one line and of at most about `chars` characters, cut between words.
#[cfg(any(feature = "web-search", feature = "wikipedia-search"))]
pub(super) fn brief(text: &str, chars: usize) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    let Some((end, _)) = text.char_indices().nth(chars) else {
        return text;
    };
    format!(
        "{}…",
        &text[..text[..end]
            .rfind(' ')
            .filter(|space| *space > end / 2)
            .unwrap_or(end)]
    )
}
