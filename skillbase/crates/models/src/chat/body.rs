//! Reads a response within a model's limits.

use std::convert::Infallible;
use std::error::Error;
use std::io::Cursor;
use std::time::Duration;

use futures_util::stream::{self, BoxStream};
use reqwest::Response;
use tokio::time::{Instant, timeout};

use super::endpoint::Endpoint;
use super::retry::Failure;
use super::{ChatError, ChatErrorKind};
use crate::providers::quoted;

/// A server that sends nothing but pings is never idle, so there is a limit on the whole too.
const MAX_REPLY_TIME: Duration = Duration::from_secs(2 * 3600);

pub(super) struct Body<'a> {
    endpoint: &'a Endpoint,
    response: Response,
    began: Instant,
    /// All that has come. An error or a whole reply may be in it as plain JSON.
    pub(super) bytes: Vec<u8>,
    /// Why no more will come, if the body did not simply end.
    pub(super) failure: Option<Failure>,
}

impl<'a> Body<'a> {
    pub(super) fn new(endpoint: &'a Endpoint, response: Response) -> Self {
        Self {
            endpoint,
            response,
            began: Instant::now(),
            bytes: Vec::new(),
            failure: None,
        }
    }

    /// The rest of the body, which ends early on a [`failure`](Self::failure).
    pub(super) fn chunks(&mut self) -> BoxStream<'_, Result<Cursor<Vec<u8>>, Infallible>> {
        Box::pin(stream::unfold(Some(self), |body| async move {
            let body = body?;
            let (chunk, rest) = match body.chunk().await {
                Some(chunk) => (chunk, Some(body)),
                None if body.failure.is_some() => return None,
                // Not every server ends its last event with a blank line.
                None => (b"\n\n".to_vec(), None),
            };
            Some((Ok(Cursor::new(chunk)), rest))
        }))
    }

    async fn chunk(&mut self) -> Option<Vec<u8>> {
        self.try_chunk()
            .await
            .map_err(|failure| self.failure = Some(failure))
            .ok()?
    }

    async fn try_chunk(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let Some(chunk) = within_idle_time(self.endpoint, self.response.chunk()).await? else {
            return Ok(None);
        };
        let limit = self.endpoint.model.max_reply_bytes;
        if self.bytes.len() + chunk.len() > limit {
            let message = format!("the reply is over the limit of {limit} bytes");
            return Err(Failure::new(
                ChatError::new(ChatErrorKind::TooLarge, message),
                false,
            ));
        }
        if self.began.elapsed() > MAX_REPLY_TIME {
            let message = format!("the reply had not ended after {MAX_REPLY_TIME:?}");
            return Err(Failure::new(
                ChatError::new(ChatErrorKind::TimedOut, message),
                false,
            ));
        }
        self.bytes.extend_from_slice(&chunk);
        Ok(Some(chunk.into()))
    }

    pub(super) async fn read_to_end(&mut self) {
        while self.chunk().await.is_some() {}
    }
}

/// Waits for the server, but no longer than it may be idle.
pub(super) async fn within_idle_time<T>(
    endpoint: &Endpoint,
    wait: impl Future<Output = reqwest::Result<T>>,
) -> Result<T, Failure> {
    let limit = endpoint.model.idle_timeout;
    let error = match timeout(limit, wait).await {
        Ok(Ok(value)) => return Ok(value),
        Ok(Err(error)) => lost(&endpoint.server(), &error.without_url()),
        Err(_) => ChatError::new(
            ChatErrorKind::TimedOut,
            format!(
                "{} sent nothing for {limit:?}; a slow model needs a longer idle timeout",
                endpoint.server()
            ),
        ),
    };
    Err(Failure::new(error, true))
}

fn lost(server: &str, error: &reqwest::Error) -> ChatError {
    let mut cause: &dyn Error = error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    let what = if error.is_connect() {
        format!("cannot reach {server}")
    } else {
        format!("the connection to {server} broke off")
    };
    ChatError::new(
        ChatErrorKind::Connection,
        format!("{what}: {}", quoted(&cause.to_string())),
    )
}
