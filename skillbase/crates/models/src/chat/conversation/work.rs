//! The work that a chat has in hand: a request to the model, a summary, or a batch of calls.

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use skillbase::{CallError, Catalog, Reply};
use tokio::sync::mpsc::{self, Receiver, Sender};

use crate::chat::history::View;
use crate::chat::{ChatError, Event};
use crate::providers::{Started, Turn};

/// How many events may wait to be read. Past that a stream waits, and reports of progress are dropped.
const MAX_UNREAD: usize = 256;

/// What work gives as it goes.
pub(super) enum Output {
    Event(Event),
    /// What the next request is to offer, which is nothing in a chat without skills.
    Offered(Result<Option<Box<Catalog>>, ChatError>),
    Shortened(View),
    Replied {
        turn: Turn,
        is_context_full: bool,
    },
    Failed(ChatError),
    Called(Started, Result<Reply, CallError>),
}

/// Tasks that run only while they are waited for, and stop when this is dropped.
pub(super) struct Work {
    tasks: FuturesUnordered<BoxFuture<'static, Output>>,
    sender: Sender<Event>,
    events: Receiver<Event>,
}

impl Work {
    pub(super) fn new() -> Self {
        let (sender, events) = mpsc::channel(MAX_UNREAD);
        Self {
            tasks: FuturesUnordered::new(),
            sender,
            events,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tasks.is_empty()
    }

    pub(super) fn add<Task>(&mut self, task: impl FnOnce(Sender<Event>) -> Task)
    where
        Task: Future<Output = Output> + Send + 'static,
    {
        self.tasks.push(Box::pin(task(self.sender.clone())));
    }

    /// Waits for the next outputs. A task's events come before its end.
    pub(super) async fn next(&mut self) -> Vec<Output> {
        let ended = tokio::select! {
            biased;
            ended = self.tasks.next() => ended,
            Some(event) = self.events.recv() => return vec![Output::Event(event)],
        };
        let unread = (0..self.events.len()).filter_map(|_| self.events.try_recv().ok());
        unread.map(Output::Event).chain(ended).collect()
    }
}
