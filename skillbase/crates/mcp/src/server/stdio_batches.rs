//! Holds back the answers to a batch on stdio, since they are written as one line.

use std::collections::VecDeque;

use rmcp::model::{ClientJsonRpcMessage, RequestId};

#[derive(Default)]
pub(super) struct Batches {
    /// The protocol version that the client has asked for.
    pub(super) version: Option<String>,
    /// The messages of the latest batch that rmcp has not taken yet.
    pub(super) unread: VecDeque<ClientJsonRpcMessage>,
    pub(super) open: Vec<Answers>,
}

impl Batches {
    /// Takes the answer to `id` if that is of a batch, and gives what is then to be written. A request that was
    /// cancelled has no answer. `answer` is given the size of those that are ready.
    pub(super) fn settle(
        &mut self,
        id: &RequestId,
        answer: impl FnOnce(usize) -> Option<String>,
    ) -> Option<String> {
        let at = self
            .open
            .iter()
            .position(|batch| batch.awaited.contains(id))?;
        let batch = &mut self.open[at];
        batch.awaited.retain(|awaited| awaited != id);
        let taken = batch.ready.iter().map(String::len).sum();
        batch.ready.extend(answer(taken));
        let line = batch.line();
        self.open.retain(|batch| !batch.awaited.is_empty());
        Some(line.unwrap_or_default())
    }
}

/// The answers to one batch.
#[derive(Default)]
pub(super) struct Answers {
    pub(super) awaited: Vec<RequestId>,
    pub(super) ready: Vec<String>,
}

impl Answers {
    /// The line to write once nothing is awaited. A batch of notifications has none.
    pub(super) fn line(&self) -> Option<String> {
        (self.awaited.is_empty() && !self.ready.is_empty())
            .then(|| format!("[{}]\n", self.ready.join(",")))
    }
}
