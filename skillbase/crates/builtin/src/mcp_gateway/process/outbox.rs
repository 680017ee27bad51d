//! What waits to be written to a server. A request that is given up while it waits here is never sent.

use std::collections::VecDeque;
use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rmcp::model::{ClientJsonRpcMessage, ClientNotification, JsonRpcMessage, RequestId};
use tokio::io::AsyncWriteExt;
use tokio::process::ChildStdin;
use tokio::sync::Notify;

/// How many messages may wait for a server that reads none. Only its own requests can make so many, and the answers to further
/// ones are dropped.
const MAX_WAITING: usize = 20_000;
/// The ID of a ping that asks whether a silent server still reads. A server need not answer a request that was cancelled.
pub(super) const PROBE_ID: &str = "skillbase-probe";

pub(super) struct Outbox {
    queue: Mutex<Queue>,
    changed: Notify,
    max_unanswered: usize,
}

#[derive(Default)]
struct Queue {
    /// Each line, with its ID if it is a request.
    lines: VecDeque<(Option<RequestId>, Vec<u8>)>,
    /// How many requests have been written since the server last answered any.
    unanswered: usize,
}

impl Outbox {
    pub(super) fn new(max_unanswered: usize) -> Self {
        Self {
            queue: Mutex::default(),
            changed: Notify::new(),
            max_unanswered,
        }
    }

    fn queue(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn add(&self, message: &ClientJsonRpcMessage) -> io::Result<()> {
        let mut line = serde_json::to_vec(message)?;
        line.push(b'\n');
        let lines = &mut self.queue().lines;
        let is_cancelled =
            |(id, _): &(Option<RequestId>, _)| id.is_some() && id.as_ref() == cancelled_by(message);
        match message {
            JsonRpcMessage::Request(request) => lines.push_back((Some(request.id.clone()), line)),
            JsonRpcMessage::Notification(_) if lines.iter().any(is_cancelled) => {
                lines.retain(|line| !is_cancelled(line))
            }
            _ if lines.len() < MAX_WAITING => lines.push_back((None, line)),
            _ => {}
        }
        self.changed.notify_one();
        Ok(())
    }

    pub(super) fn note_answer(&self) {
        self.queue().unanswered = 0;
        self.changed.notify_one();
    }

    /// Writes the messages as they come. It ends only with an error.
    pub(super) async fn write_to(&self, mut stdin: ChildStdin) -> io::Result<()> {
        loop {
            match self.next_line() {
                Some(line) => stdin.write_all(&line).await?,
                None => self.changed.notified().await,
            }
        }
    }

    /// A pipe holds hundreds of small requests, and the server would run them all when it wakes. So past the limit they stay here.
    fn next_line(&self) -> Option<Vec<u8>> {
        let mut queue = self.queue();
        let has_room = queue.unanswered < self.max_unanswered;
        if let Some(at) = queue
            .lines
            .iter()
            .position(|(id, _)| has_room || id.is_none())
        {
            let (id, line) = queue.lines.remove(at)?;
            queue.unanswered += usize::from(id.is_some());
            return Some(line);
        }
        let needs_probe = !queue.lines.is_empty() && queue.unanswered == self.max_unanswered;
        queue.unanswered += usize::from(needs_probe);
        needs_probe.then(|| {
            format!("{{\"jsonrpc\":\"2.0\",\"id\":\"{PROBE_ID}\",\"method\":\"ping\"}}\n").into()
        })
    }
}

fn cancelled_by(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    match message {
        JsonRpcMessage::Notification(sent) => match &sent.notification {
            ClientNotification::CancelledNotification(cancelled) => {
                cancelled.params.request_id.as_ref()
            }
            _ => None,
        },
        _ => None,
    }
}
