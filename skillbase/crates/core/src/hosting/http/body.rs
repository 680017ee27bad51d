//! Reads the body of a request.

use std::time::Duration;

use axum::body::Bytes;
use http::StatusCode;
use http_body_util::{BodyExt, LengthLimitError, Limited};

use super::Refusal;

/// The limit on a body. It is above the default limit on arguments, so that the agent refuses those, in words for the model.
pub const MAX_BODY_BYTES: usize = 10 << 20;

/// The error of any body.
pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

/// How long a client may take to send a request's body.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

/// Reads a body from a client that may be slow.
pub async fn read_body<B: http_body::Body<Error: Into<BoxError>>>(
    body: B,
) -> Result<Bytes, Refusal> {
    let too_large = || {
        Refusal::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            format!("The body is over the limit of {} MiB", MAX_BODY_BYTES >> 20),
        )
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    match tokio::time::timeout(BODY_TIMEOUT, Limited::new(body, MAX_BODY_BYTES).collect()).await {
        Ok(Ok(collected)) => Ok(collected.to_bytes()),
        Ok(Err(error)) if error.is::<LengthLimitError>() => Err(too_large()),
        Ok(Err(_)) => Err(Refusal::new(
            StatusCode::BAD_REQUEST,
            "The body was cut short",
        )),
        Err(_) => Err(Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            format!("The body took over {BODY_TIMEOUT:?} to arrive"),
        )),
    }
}
