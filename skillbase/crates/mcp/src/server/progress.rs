//! Sends a call's progress to its client, and never lets a slow client hold the call back.

use std::pin::pin;
use std::time::Duration;

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};
use skillbase::hosting::text::cut;
use skillbase::{CallOptions, Cancellation, Progress};
use tokio::sync::mpsc;

use super::link::Link;
use super::shared::Exchange;

/// A client that cannot keep up misses the reports past these.
const WAITING_REPORTS: usize = 64;
/// A client may close its connection at a notice that is too large.
const MESSAGE_CHARS: usize = 16_384;
/// How long a result waits for the reports before it.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Runs `call`, with options that report its progress if the client asked for that.
pub(super) async fn with_progress<Call: Future>(
    link: &Link,
    exchange: &Exchange,
    options: CallOptions,
    call: impl FnOnce(CallOptions) -> Call,
) -> Call::Output {
    match link
        .peer
        .as_ref()
        .and_then(|peer| Some((peer, link.meta.get_progress_token()?)))
    {
        // This future is boxed since it is large, and most calls would carry it for nothing.
        Some((peer, token)) => Box::pin(reporting(peer, exchange, token, options, call)).await,
        None => call(options).await,
    }
}

async fn reporting<Call: Future>(
    peer: &Peer<RoleServer>,
    exchange: &Exchange,
    token: ProgressToken,
    options: CallOptions,
    call: impl FnOnce(CallOptions) -> Call,
) -> Call::Output {
    let (sender, mut reports) = mpsc::channel(WAITING_REPORTS);
    let mut call = pin!(call(
        options.on_progress(move |report| _ = sender.try_send(report))
    ));
    let ended = Cancellation::new();
    let mut forward = pin!(async {
        let mut highest = None;
        loop {
            tokio::select! {
                biased;
                Some(report) = reports.recv() => {
                    // The specification has progress rise with each notice.
                    if Some(report.done) > highest {
                        highest = Some(report.done);
                        notify(peer, exchange, token.clone(), report).await;
                    }
                }
                () = ended.cancelled() => return,
            }
        }
    });
    let outcome = tokio::select! {
        biased;
        outcome = &mut call => outcome,
        () = &mut forward => return call.await,
    };
    ended.cancel();
    _ = tokio::time::timeout(FLUSH_TIMEOUT, forward).await;
    outcome
}

async fn notify(
    peer: &Peer<RoleServer>,
    exchange: &Exchange,
    token: ProgressToken,
    report: Progress,
) {
    // One worker of rmcp serves all the streams of a session, and blocks on any that is full.
    if let Some(stream) = &exchange.stream
        && let Ok(room) = stream.room.acquire().await
    {
        room.forget();
    }
    let mut notice = ProgressNotificationParam::new(token, report.done as f64);
    notice.total = report.total.map(|total| total as f64);
    notice.message = report
        .message
        .map(|message| cut(&message, MESSAGE_CHARS).into());
    _ = peer.notify_progress(notice).await;
}
