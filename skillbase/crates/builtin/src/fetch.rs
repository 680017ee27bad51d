//! The HTTP client of the network skills, and what a model is told when a service fails.

use std::sync::LazyLock;
use std::time::Duration;

use reqwest::header::{HeaderMap, LOCATION, RETRY_AFTER};
use reqwest::{Client, ClientBuilder, Method, RequestBuilder, Response, StatusCode, Url};
use skillbase::hosting::HttpClient;
use skillbase::{Secret, ToolError};
use tokio::time::{Instant, sleep, timeout_at};

/// How much of a refusal is read for the log.
const LOGGED_BYTES: usize = 500;
/// A rate limit that lifts as soon as this is waited for, up to so many times. A longer wait is the model's to decide on.
const SHORT_WAIT: Duration = Duration::from_secs(2);
const MAX_WAITS: usize = 3;
/// Wikimedia asks for a name and an address in it.
const USER_AGENT: &str = concat!(
    "skillbase/",
    env!("CARGO_PKG_VERSION"),
    " (https://crates.io/crates/skillbase)"
);

static CLIENT: LazyLock<reqwest::Result<HttpClient>> = LazyLock::new(|| HttpClient::new(builder));

/// The clients follow no redirect, which would take a key in a header to another host.
fn builder() -> ClientBuilder {
    Client::builder()
        .user_agent(USER_AGENT)
        .redirect(reqwest::redirect::Policy::none())
        .pool_idle_timeout(Duration::from_secs(30))
}

/// A service on the web.
pub(super) struct Service {
    /// How to speak of it, as in "The weather service".
    name: &'static str,
    time_limit: Duration,
    pub(super) max_reply_bytes: usize,
    /// What the log adds to a refusal, for whoever runs the agent.
    pub(super) advice: &'static str,
}

impl Service {
    pub(super) fn new(name: &'static str, timeout_seconds: f64) -> Self {
        Self {
            name,
            time_limit: Duration::from_secs_f64(timeout_seconds),
            max_reply_bytes: 2 << 20,
            advice: "",
        }
    }

    pub(super) fn request(&self, method: Method, url: Url) -> Result<RequestBuilder, ToolError> {
        Ok(CLIENT.as_ref()?.for_url(&url).request(method, url))
    }

    /// A failure that may pass.
    pub(super) fn for_now(&self, what: &str) -> ToolError {
        ToolError::new(format!("{} {what}. Try again later.", self.name))
    }

    /// A failure that will not.
    pub(super) fn for_good(&self, what: &str) -> ToolError {
        ToolError::new(format!("{} {what}. Trying again will not help.", self.name))
    }

    /// The status and the body of a reply that is a success, or has one of the `expected` statuses.
    pub(super) async fn send(
        &self,
        request: RequestBuilder,
        expected: &[StatusCode],
    ) -> Result<(StatusCode, Vec<u8>), ToolError> {
        let deadline = Instant::now() + self.time_limit;
        let exchange = async {
            let mut response = self.send_patiently(request, deadline).await?;
            let status = response.status();
            if !status.is_success() && !expected.contains(&status) {
                return Err(self.refusal(response).await);
            }
            let body = read(&mut response, self.max_reply_bytes)
                .await
                .map_err(|error| self.lost(error))?;
            if body.len() > self.max_reply_bytes {
                let reason = format!("the reply is over {} bytes", self.max_reply_bytes);
                return Err(self
                    .for_good("sent more than can be read")
                    .with_detail(reason));
            }
            Ok((status, body))
        };
        timeout_at(deadline, exchange).await.unwrap_or_else(|_| {
            Err(self
                .for_now("took too long to answer")
                .with_detail(format!("no answer within {:?}", self.time_limit)))
        })
    }

    /// Sends a request, and sends it again after a rate limit that lifts in a moment.
    async fn send_patiently(
        &self,
        request: RequestBuilder,
        deadline: Instant,
    ) -> Result<Response, ToolError> {
        for copy in std::iter::from_fn(|| request.try_clone()).take(MAX_WAITS) {
            let response = copy.send().await.map_err(|error| self.lost(error))?;
            let is_short =
                |wait: &Duration| *wait <= SHORT_WAIT && Instant::now() + *wait < deadline;
            match asked_wait(response.headers()).filter(is_short) {
                Some(wait) if response.status() == StatusCode::TOO_MANY_REQUESTS => {
                    sleep(wait).await
                }
                _ => return Ok(response),
            }
        }
        request.send().await.map_err(|error| self.lost(error))
    }

    fn lost(&self, error: reqwest::Error) -> ToolError {
        let told = if error.is_builder() {
            self.for_good("has a setting that is malformed")
        } else {
            self.for_now("cannot be reached")
        };
        told.with_detail(
            ToolError::from(error.without_url())
                .detail()
                .unwrap_or_default(),
        )
    }

    async fn refusal(&self, mut response: Response) -> ToolError {
        let status = response.status();
        let passing =
            |what: &str| match asked_wait(response.headers()).map(|wait| wait.as_secs().max(1)) {
                Some(seconds @ ..3600) => ToolError::new(format!(
                    "{} {what}. Try again in {seconds} seconds.",
                    self.name
                )),
                Some(_) => ToolError::new(format!(
                    "{} {what}. Do not try again within the hour.",
                    self.name
                )),
                None => self.for_now(what),
            };
        let told = match status.as_u16() {
            429 => passing("has had too many requests"),
            408 | 500.. => passing("is out of order"),
            300..=399 => self.for_good("is not at the address that was asked"),
            401..=403 => self.for_good(&format!(
                "refused the request ({status}), maybe for its credentials"
            )),
            _ => self.for_good(&format!("refused the request ({status})")),
        };
        // A query may hold what the user asked.
        let location = response
            .headers()
            .get(LOCATION)
            .and_then(|to| to.to_str().ok()?.split('?').next());
        let location = location.map(|to| format!(" to {to}")).unwrap_or_default();
        let body = read(&mut response, LOGGED_BYTES).await.unwrap_or_default();
        // The body is redacted before it is cut, since a cut could leave part of a secret.
        let body = brief(
            &Secret::redact(&String::from_utf8_lossy(&body)),
            LOGGED_BYTES,
        );
        told.with_detail(format!("{status}{location}: {body} {}", self.advice).trim_end())
    }
}

#[cfg(any(
    feature = "weather",
    feature = "web-search",
    feature = "wikipedia-search"
))]
impl Service {
    pub(super) fn get(
        &self,
        base_url: &str,
        path: &str,
        query: &[(&str, &str)],
    ) -> Result<RequestBuilder, ToolError> {
        // The base URL may have a query of its own, such as a key.
        let mut url = Url::parse(base_url)?;
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        // SearXNG's limiter turns away a client that does not take HTML.
        Ok(self
            .request(Method::GET, url)?
            .query(query)
            .header("Accept", "application/json, text/html;q=0.1"))
    }

    pub(super) async fn json<T: serde::de::DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<T, ToolError> {
        let (_, body) = self.send(request, &[]).await?;
        serde_json::from_slice(&body).map_err(|error| {
            self.for_good("sent something that cannot be read")
                .with_detail(error)
        })
    }
}

/// The body, or its start once that is over `limit`.
async fn read(response: &mut Response, limit: usize) -> reqwest::Result<Vec<u8>> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(chunk) = response.chunk().await?
    {
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// How long the service asks to be left alone.
fn asked_wait(headers: &HeaderMap) -> Option<Duration> {
    let text = |name: &str| headers.get(name).and_then(|value| value.to_str().ok());
    if headers.contains_key(RETRY_AFTER) {
        return HttpClient::retry_after(headers);
    }
    // Brave lists a limit for each second and one for each month. The wait is that of those that are used up.
    let numbers = |name| {
        Some(
            text(name)?
                .split(',')
                .filter_map(|number| number.trim().parse::<u64>().ok()),
        )
    };
    let limits = numbers("x-ratelimit-remaining")?.zip(numbers("x-ratelimit-reset")?);
    // A limit of 0 is none, and then nothing remains of it either.
    let sizes = numbers("x-ratelimit-limit")
        .into_iter()
        .flatten()
        .chain(std::iter::repeat(1));
    let used_up = limits
        .zip(sizes)
        .filter(|((remaining, _), size)| *remaining == 0 && *size > 0);
    used_up
        .map(|((_, reset), _)| Duration::from_secs(reset))
        .max()
}

/// `text` on one line and of at most about `chars` characters, cut between words.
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
