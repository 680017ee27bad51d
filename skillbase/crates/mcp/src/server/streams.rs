//! The streams of notices that a client holds open.

use std::future::pending;
use std::time::{Duration, SystemTime};

use axum::body::Body;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;

/// How many notices wait for a client that is slow to read, and for how long the next one then does.
const WAITING_NOTICES: usize = 64;
const READ_TIMEOUT: Duration = Duration::from_secs(1);

/// `body`, which ends when the token that opened it expires.
pub(super) fn until_expiry(body: Body, expiry: Option<SystemTime>) -> Body {
    let expired = async move {
        match expiry {
            Some(expiry) => {
                tokio::time::sleep(expiry.duration_since(SystemTime::now()).unwrap_or_default())
                    .await
            }
            None => pending().await,
        }
    };
    Body::from_stream(body.into_data_stream().take_until(expired))
}

/// `body`, which ends if its client stops reading. One worker of rmcp serves all the streams of a session, and would
/// wait for this one for ever. The client can open it again.
pub(super) fn while_read(body: Body) -> Body {
    let (sender, mut notices) = mpsc::channel(WAITING_NOTICES);
    tokio::spawn(async move {
        let mut parts = std::pin::pin!(body.into_data_stream().take_until(sender.closed()));
        while let Some(part) = parts.next().await {
            if sender.send_timeout(part, READ_TIMEOUT).await.is_err() {
                return;
            }
        }
    });
    Body::from_stream(stream::poll_fn(move |context| notices.poll_recv(context)))
}
