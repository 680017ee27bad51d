//! The requests of one client that have no answer yet. rmcp matches answers by ID alone, so no two may have the same.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientNotification, RequestId, ServerJsonRpcMessage};
use tokio::sync::{Notify, OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio_util::sync::CancellationToken;

/// How many calls on stdio may be running or have an answer that is not written yet. That bounds what a client that
/// does not read can have the server hold.
const MAX_RUNNING: usize = 128;
/// While this many requests are open on stdio, no more are read.
const MAX_OPEN: usize = 10_000;

pub(super) struct OpenRequests {
    state: Mutex<State>,
    permits: Arc<Semaphore>,
    closed_one: Notify,
}

#[derive(Default)]
struct State {
    unanswered: HashMap<RequestId, Arc<OpenRequest>>,
    /// Cancelled requests get no answer, but their handlers may still give one.
    cancelled: HashMap<RequestId, Weak<OpenRequest>>,
}

/// A request, for as long as its handler runs or its answer waits to be written.
pub(super) struct OpenRequest {
    permits: Arc<Semaphore>,
    permit: OnceCell<Option<OwnedSemaphorePermit>>,
    /// This stops a request that is answered directly. rmcp has a signal of its own for the others.
    pub(super) cancelled: CancellationToken,
}

impl OpenRequest {
    pub(super) async fn wait_for_permit(&self) {
        self.permit
            .get_or_init(|| async { self.permits.clone().acquire_owned().await.ok() })
            .await;
    }
}

/// The ID of a request that is answered directly over HTTP. Dropping this frees it.
pub(super) struct HeldId {
    /// This is `None` once rmcp is to free the ID.
    requests: Option<Arc<OpenRequests>>,
    id: RequestId,
    request: Arc<OpenRequest>,
}

impl HeldId {
    /// It is `None` if the ID is in use.
    pub(super) fn new(requests: Arc<OpenRequests>, id: &RequestId) -> Option<Self> {
        let request = requests.open(id).ok()?;
        Some(Self {
            requests: Some(requests),
            id: id.clone(),
            request,
        })
    }

    pub(super) fn cancelled(&self) -> CancellationToken {
        self.request.cancelled.clone()
    }

    /// Keeps the ID in use until rmcp sends the answer.
    pub(super) fn leave_to_rmcp(mut self) {
        self.requests = None;
    }
}

impl Drop for HeldId {
    fn drop(&mut self) {
        if let Some(requests) = &self.requests {
            requests.close(&self.id);
        }
    }
}

impl OpenRequests {
    pub(super) fn new() -> Arc<Self> {
        Arc::new(Self {
            state: Mutex::default(),
            permits: Arc::new(Semaphore::new(MAX_RUNNING)),
            closed_one: Notify::new(),
        })
    }

    /// The request's handler must hold what this gives.
    pub(super) fn open(&self, id: &RequestId) -> Result<Arc<OpenRequest>, ErrorData> {
        let mut state = self.state.lock();
        let is_ending = state
            .cancelled
            .get(id)
            .is_some_and(|request| request.strong_count() > 0);
        if is_ending || state.unanswered.contains_key(id) {
            let problem = "This request was not run, since another with its ID is still open; give each request its own ID";
            return Err(ErrorData::invalid_request(problem, None));
        }
        let request = Arc::new(OpenRequest {
            permits: self.permits.clone(),
            permit: OnceCell::new(),
            cancelled: CancellationToken::new(),
        });
        state.unanswered.insert(id.clone(), request.clone());
        Ok(request)
    }

    pub(super) fn is_open(&self, id: &RequestId) -> bool {
        self.state.lock().unanswered.contains_key(id)
    }

    /// Frees the ID. Call this before the answer is sent, since the client may then use the ID again.
    pub(super) fn close(&self, id: &RequestId) -> Option<Arc<OpenRequest>> {
        let closed = self.state.lock().unanswered.remove(id);
        self.closed_one.notify_one();
        closed
    }

    pub(super) fn cancel(&self, id: &RequestId) {
        let state = &mut *self.state.lock();
        if let Some(request) = state.unanswered.remove(id) {
            state
                .cancelled
                .retain(|_, request| request.strong_count() > 0);
            state.cancelled.insert(id.clone(), Arc::downgrade(&request));
            request.cancelled.cancel();
            self.closed_one.notify_one();
        }
    }

    /// Stops each request that is answered directly. It is still given its answer.
    pub(super) fn stop_all(&self) {
        for request in self.state.lock().unanswered.values() {
            request.cancelled.cancel();
        }
    }

    pub(super) async fn wait_for_room(&self) {
        while self.state.lock().unanswered.len() >= MAX_OPEN {
            self.closed_one.notified().await;
        }
    }
}

/// The request that `message` is the answer to.
pub(super) fn answered_by(message: &ServerJsonRpcMessage) -> Option<&RequestId> {
    match message {
        ServerJsonRpcMessage::Response(response) => Some(&response.id),
        ServerJsonRpcMessage::Error(error) => error.id.as_ref(),
        _ => None,
    }
}

pub(super) fn cancelled_by(message: &ClientJsonRpcMessage) -> Option<&RequestId> {
    match message {
        ClientJsonRpcMessage::Notification(notice) => match &notice.notification {
            ClientNotification::CancelledNotification(cancelled) => {
                cancelled.params.request_id.as_ref()
            }
            _ => None,
        },
        _ => None,
    }
}
