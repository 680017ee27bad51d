//! Whether a failed request is sent again, and when. The rules are those of OpenAI's and Anthropic's SDKs.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;
use skillbase::hosting::HttpClient;

use super::{ChatError, ChatErrorKind};

const FIRST_WAIT: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A server that asks for a longer wait is not waited for.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(120);

/// One failed try.
pub(super) struct Failure {
    pub(super) error: ChatError,
    pub(super) may_pass: bool,
    /// How long the server asked to be left alone.
    pub(super) pause: Option<Duration>,
}

impl Failure {
    pub(super) fn new(error: ChatError, may_pass: bool) -> Self {
        Self {
            error,
            may_pass,
            pause: None,
        }
    }

    /// How long to wait before the next try, after `retries` earlier waits.
    pub(super) fn wait(&self, retries: u32) -> Option<Duration> {
        match self.pause.filter(|pause| !pause.is_zero()) {
            // The same request would be too long again, whatever its status says.
            _ if !self.may_pass || self.error.kind() == ChatErrorKind::ContextFull => None,
            Some(pause) => Some(pause).filter(|pause| *pause <= LONGEST_WAIT),
            None => {
                let backoff = FIRST_WAIT.saturating_mul(2u32.saturating_pow(retries));
                // The wait is up to a quarter less, so that clients that failed together do not come back together.
                let jitter = f64::from(getrandom::u32().unwrap_or(0)) / f64::from(u32::MAX) / 4.0;
                Some(backoff.min(LONGEST_BACKOFF).mul_f64(1.0 - jitter))
            }
        }
    }
}

pub(super) fn may_pass(status: StatusCode, headers: &HeaderMap) -> bool {
    match header(headers, "x-should-retry") {
        Some("true") => true,
        Some("false") => false,
        _ => status.is_server_error() || [408, 409, 429].contains(&status.as_u16()),
    }
}

/// Whether an error inside a stream is the server's own trouble.
pub(super) fn may_pass_in_stream(event: &Value) -> bool {
    let kinds = ["overloaded_error", "api_error", "server_error"];
    let error = &event["error"];
    kinds.iter().any(|kind| error["type"] == *kind) || error["code"].as_u64() >= Some(500)
}

/// The wait that a response asks for. Gemini has it in the body.
pub(super) fn pause(headers: &HeaderMap, body: &Value) -> Option<Duration> {
    let seconds = |text: &str| {
        let number = text.parse::<f64>().ok().filter(|number| *number >= 0.0)?;
        Some(Duration::try_from_secs_f64(number).unwrap_or(Duration::MAX))
    };
    let in_milliseconds = || Some(seconds(header(headers, "retry-after-ms")?)? / 1000);
    let in_header = || HttpClient::retry_after(headers).filter(|wait| !wait.is_zero());
    let in_body = || {
        let mut details = body["error"]["details"].as_array()?.iter();
        details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
    };
    in_milliseconds().or_else(in_header).or_else(in_body)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
