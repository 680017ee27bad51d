//! Carries notices of change to the subscribers on this replica, and through a shared store to those on others.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;
use tokio::sync::{Mutex as AsyncMutex, broadcast};
use tokio_util::task::TaskTracker;

use super::store::KEPT_NOTICES;
use super::{Backend, STORE_RETRY_INTERVAL, StoreError};
use crate::util::random::random_id;
use crate::util::sync::lock;
use crate::util::version::FormatVersion;

const POLL_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Notice {
    /// The resource at this URI has changed.
    Resource(String),
    /// The session with this ID has changed what it subscribes to.
    Subscriptions(String),
    /// There were too many notices to keep, so anything may have changed.
    Overflow,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: FormatVersion<1>,
    /// The replica that wrote it, whose own subscribers have heard it already.
    replica: String,
    notice: Notice,
}

pub(crate) struct Notices {
    agent: String,
    replica: String,
    backend: Backend,
    /// The runtime that sends a notice which comes from a thread without one.
    runtime: Option<Handle>,
    heard: broadcast::Sender<Notice>,
    outbox: Mutex<Outbox>,
    sending: TaskTracker,
    is_polling: AsyncMutex<bool>,
}

#[derive(Default)]
struct Outbox {
    unsent: BTreeSet<Notice>,
    is_being_sent: bool,
}

/// Hears each notice from the time that it was made.
pub(crate) struct Listener(broadcast::Receiver<Notice>);

impl Listener {
    pub(crate) async fn next(&mut self) -> Option<Notice> {
        match self.0.recv().await {
            Ok(notice) => Some(notice),
            Err(broadcast::error::RecvError::Lagged(_)) => Some(Notice::Overflow),
            Err(broadcast::error::RecvError::Closed) => None,
        }
    }
}

impl Notices {
    pub(crate) fn new(agent: &str, backend: Backend) -> Arc<Self> {
        Arc::new(Self {
            agent: agent.to_owned(),
            replica: random_id().unwrap_or_default(),
            backend,
            runtime: Handle::try_current().ok(),
            heard: broadcast::Sender::new(KEPT_NOTICES),
            outbox: Mutex::default(),
            sending: TaskTracker::default(),
            is_polling: AsyncMutex::default(),
        })
    }

    /// Announces a notice without waiting for the store. Notices that are alike and wait together are sent once.
    pub(crate) fn announce(self: &Arc<Self>, notice: Notice) {
        _ = self.heard.send(notice.clone());
        let runtime = Handle::try_current().ok().or_else(|| self.runtime.clone());
        let Some(runtime) = runtime.filter(|_| self.backend.notices().is_some()) else {
            return;
        };
        let mut outbox = lock(&self.outbox);
        let has_room = outbox.unsent.len() < KEPT_NOTICES;
        outbox
            .unsent
            .insert(if has_room { notice } else { Notice::Overflow });
        if !std::mem::replace(&mut outbox.is_being_sent, true) {
            self.sending
                .spawn_on(send_all(Arc::downgrade(self)), &runtime);
        }
    }

    /// As [`announce`](Self::announce), and any notice that follows is heard after this one on every replica.
    pub(crate) async fn announce_now(&self, notice: Notice) -> Result<(), StoreError> {
        _ = self.heard.send(notice.clone());
        self.store(notice).await
    }

    async fn store(&self, notice: Notice) -> Result<(), StoreError> {
        let Some(store) = self.backend.notices() else {
            return Ok(());
        };
        let stored = Stored {
            version: FormatVersion,
            replica: self.replica.clone(),
            notice,
        };
        let text = serde_json::to_string(&stored).map_err(StoreError::logged)?;
        self.backend
            .ask(|| store.add_notice(&self.agent, &text))
            .await
    }

    async fn stored_after(&self, last: Option<&str>) -> Result<Vec<(String, String)>, StoreError> {
        match self.backend.notices() {
            Some(store) => {
                self.backend
                    .ask(|| store.notices_after(&self.agent, last))
                    .await
            }
            None => Ok(Vec::new()),
        }
    }

    /// Waits until all that was announced is in the store.
    pub(crate) async fn sent(&self) {
        self.sending.close();
        self.sending.wait().await;
    }

    /// A new listener, which hears other replicas only after [`follow_store`](Self::follow_store).
    pub(crate) fn listener(&self) -> Listener {
        Listener(self.heard.subscribe())
    }

    /// Passes on what other replicas announce from now on, for as long as there is a listener.
    pub(crate) async fn follow_store(self: &Arc<Self>) {
        let mut is_polling = self.is_polling.lock().await;
        if self.backend.notices().is_some() && !*is_polling {
            // If the store fails now, listeners later hear some old notices too, which does no harm.
            let kept = self.stored_after(None).await.unwrap_or_default();
            tokio::spawn(poll(
                Arc::downgrade(self),
                kept.last().map(|(id, _)| id.clone()),
            ));
            *is_polling = true;
        }
    }

    /// Passes on the notices after the ID `last`, and moves it on.
    async fn pass_on(&self, last: &mut Option<String>) -> Result<(), StoreError> {
        let new = self.stored_after(last.as_deref()).await?;
        if new.len() >= KEPT_NOTICES {
            _ = self.heard.send(Notice::Overflow);
        }
        for (id, text) in new {
            *last = Some(id);
            match serde_json::from_str::<Stored>(&text) {
                Ok(stored) if stored.replica == self.replica => {}
                // What a later release has written may be about anything.
                stored => {
                    _ = self
                        .heard
                        .send(stored.map_or(Notice::Overflow, |stored| stored.notice))
                }
            }
        }
        Ok(())
    }
}

async fn send_all(notices: Weak<Notices>) {
    while let Some(notices) = notices.upgrade() {
        let batch = {
            let mut outbox = lock(&notices.outbox);
            outbox.is_being_sent = !outbox.unsent.is_empty();
            std::mem::take(&mut outbox.unsent)
        };
        if batch.is_empty() {
            return;
        }
        for notice in batch {
            if notices.store(notice).await.is_err() {
                // One notice stands for the rest of the batch, and is sent when the store is back.
                lock(&notices.outbox).unsent.insert(Notice::Overflow);
                tokio::time::sleep(STORE_RETRY_INTERVAL).await;
                break;
            }
        }
    }
}

async fn poll(notices: Weak<Notices>, mut last: Option<String>) {
    let mut wait = POLL_INTERVAL;
    loop {
        tokio::time::sleep(wait).await;
        let Some(notices) = notices.upgrade() else {
            return;
        };
        let mut is_polling = notices.is_polling.lock().await;
        if notices.heard.receiver_count() == 0 {
            return *is_polling = false;
        }
        drop(is_polling);
        wait = notices
            .pass_on(&mut last)
            .await
            .map_or(STORE_RETRY_INTERVAL, |()| POLL_INTERVAL);
    }
}
