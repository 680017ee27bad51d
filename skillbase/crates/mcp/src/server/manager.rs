//! rmcp's manager of workers, with what it lacks to keep each answer with its own request.
//!
//! A worker numbers its questions from 0, so the answer to one could be taken for another's, on another replica or after a
//! restart. Here each ID is made unique on its way out. A client's request is refused if its ID is in use.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};

use futures_util::{Stream, StreamExt, stream};
use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::{
    ClientJsonRpcMessage, Extensions, GetExtensions, RequestId, ServerJsonRpcMessage,
    ServerNotification,
};
use rmcp::transport::Transport;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::session::{
    RestoreOutcome, ServerSseMessage, SessionId, SessionManager,
};
use skillbase::hosting::random_id;
use skillbase::hosting::stores::IDLE_LIMIT;

use super::open_requests::{OpenRequests, answered_by, cancelled_by};
use super::shared::Exchange;

type RmcpTransport = <LocalSessionManager as SessionManager>::Transport;

pub(super) struct Manager {
    local: LocalSessionManager,
    requests: Mutex<HashMap<SessionId, Weak<OpenRequests>>>,
}

/// The ID of the worker that asked the question with this ID.
pub(super) fn asker_of(question: &RequestId) -> Option<&str> {
    match question {
        RequestId::String(id) => Some(id.split_once(':')?.0),
        RequestId::Number(_) => None,
    }
}

/// A call that began directly has its ID already.
fn has_begun(extensions: &Extensions) -> bool {
    Exchange::among(extensions).is_some_and(|exchange| exchange.begun.lock().is_some())
}

impl Manager {
    pub(super) fn new() -> Self {
        let mut local = LocalSessionManager::default();
        local.session_config.keep_alive = Some(IDLE_LIMIT);
        Self {
            local,
            requests: Mutex::default(),
        }
    }

    /// The open requests of a worker, if rmcp has made it.
    pub(super) fn requests_of(&self, worker: &str) -> Option<Arc<OpenRequests>> {
        self.requests.lock().get(worker)?.upgrade()
    }

    fn wrap(&self, worker: &SessionId, inner: RmcpTransport) -> io::Result<WorkerTransport> {
        let requests = OpenRequests::new();
        // rmcp may make a worker again under the same ID, so the prefix has a random part too.
        let prefix = format!("{worker}:{}:", random_id()?);
        self.requests
            .lock()
            .insert(worker.clone(), Arc::downgrade(&requests));
        Ok(WorkerTransport {
            inner,
            prefix,
            requests,
        })
    }
}

impl SessionManager for Manager {
    type Error = io::Error;
    type Transport = WorkerTransport;

    async fn create_session(&self) -> io::Result<(SessionId, WorkerTransport)> {
        let (id, inner) = self
            .local
            .create_session()
            .await
            .map_err(io::Error::other)?;
        let transport = self.wrap(&id, inner)?;
        Ok((id, transport))
    }

    async fn restore_session(&self, id: SessionId) -> io::Result<RestoreOutcome<WorkerTransport>> {
        Ok(
            match self
                .local
                .restore_session(id.clone())
                .await
                .map_err(io::Error::other)?
            {
                RestoreOutcome::Restored(inner) => RestoreOutcome::Restored(self.wrap(&id, inner)?),
                RestoreOutcome::AlreadyPresent => RestoreOutcome::AlreadyPresent,
                _ => RestoreOutcome::NotSupported,
            },
        )
    }

    async fn close_session(&self, id: &SessionId) -> io::Result<()> {
        self.requests.lock().remove(id);
        self.local.close_session(id).await.map_err(io::Error::other)
    }

    async fn create_stream(
        &self,
        id: &SessionId,
        mut message: ClientJsonRpcMessage,
    ) -> io::Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        if let (Some(requests), ClientJsonRpcMessage::Request(request)) =
            (self.requests_of(id), &message)
            && !has_begun(request.request.extensions())
        {
            match requests.open(&request.id) {
                Ok(open) => message.insert_extension(open),
                Err(error) => {
                    let refusal = ServerJsonRpcMessage::error(error, Some(request.id.clone()));
                    return Ok(
                        stream::iter([ServerSseMessage::from_message(refusal)]).left_stream()
                    );
                }
            }
        }
        let answers = self.local.create_stream(id, message).await;
        Ok(answers.map_err(io::Error::other)?.right_stream())
    }

    async fn initialize_session(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> io::Result<ServerJsonRpcMessage> {
        self.local
            .initialize_session(id, message)
            .await
            .map_err(io::Error::other)
    }

    async fn has_session(&self, id: &SessionId) -> io::Result<bool> {
        self.local.has_session(id).await.map_err(io::Error::other)
    }

    async fn accept_message(
        &self,
        id: &SessionId,
        message: ClientJsonRpcMessage,
    ) -> io::Result<()> {
        // A direct call overtakes the worker's queue, so a cancellation that is too late could hit the next request with its ID.
        if let Some(request) = cancelled_by(&message)
            && let Some(requests) = self.requests_of(id)
            && !requests.is_open(request)
        {
            return Ok(());
        }
        self.local
            .accept_message(id, message)
            .await
            .map_err(io::Error::other)
    }

    async fn create_standalone_stream(
        &self,
        id: &SessionId,
    ) -> io::Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.local
            .create_standalone_stream(id)
            .await
            .map_err(io::Error::other)
    }

    async fn resume(
        &self,
        id: &SessionId,
        last_event_id: String,
    ) -> io::Result<impl Stream<Item = ServerSseMessage> + Send + Sync + 'static> {
        self.local
            .resume(id, last_event_id)
            .await
            .map_err(io::Error::other)
    }
}

/// What one worker sends and receives.
pub(super) struct WorkerTransport {
    inner: RmcpTransport,
    /// What the ID of each of its questions starts with.
    prefix: String,
    requests: Arc<OpenRequests>,
}

impl WorkerTransport {
    fn add_prefix(&self, id: &mut RequestId) {
        *id = RequestId::String(format!("{}{id}", self.prefix).into());
    }

    /// Tells whether the ID was one of this worker's.
    fn strip_prefix(&self, id: &mut RequestId) -> bool {
        let text = id.to_string();
        let number = text
            .strip_prefix(&self.prefix)
            .and_then(|rest| rest.parse().ok());
        number
            .map(|number| *id = RequestId::Number(number))
            .is_some()
    }
}

impl Transport<RoleServer> for WorkerTransport {
    type Error = <RmcpTransport as Transport<RoleServer>>::Error;

    fn send(
        &mut self,
        mut message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        if let Some(id) = answered_by(&message) {
            self.requests.close(id);
        }
        match &mut message {
            ServerJsonRpcMessage::Request(question) => self.add_prefix(&mut question.id),
            ServerJsonRpcMessage::Notification(notice) => {
                if let ServerNotification::CancelledNotification(withdrawal) =
                    &mut notice.notification
                    && let Some(id) = &mut withdrawal.params.request_id
                {
                    self.add_prefix(id);
                }
            }
            _ => {}
        }
        self.inner.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            let mut message = self.inner.receive().await?;
            if let Some(id) = cancelled_by(&message) {
                self.requests.cancel(id);
            }
            let answered = match &mut message {
                ClientJsonRpcMessage::Response(response) => Some(&mut response.id),
                ClientJsonRpcMessage::Error(error) => error.id.as_mut(),
                _ => None,
            };
            if answered.is_none_or(|id| self.strip_prefix(id)) {
                return Some(message);
            }
        }
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.inner.close().await
    }
}
