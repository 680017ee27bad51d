//! Our side of a connection: hands what the server sends during a request to the call that made it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::{
    ClientConfig, ClientRequest, ElicitRequestParams, ElicitResult, ProgressNotificationParam,
    ProgressToken, RequestId,
};
use rmcp::service::{
    InboundStreamOrigin, NotificationContext, Peer, PeerRequestOptions, RequestContext,
    RequestHandle, ServiceError,
};
use rmcp::transport::streamable_http_client::StreamableHttpError;
use rmcp::{ClientHandler, ErrorData, RoleClient};
use serde_json::{Value, json};
use tokio::sync::{Mutex as AsyncMutex, Notify, mpsc, oneshot};
use tokio::time::Instant;

/// Progress past this many reports that a call has not read yet is dropped.
const WAITING_EVENTS: usize = 64;
/// For how long after a request was cancelled a question may still be that request's.
const CANCELLATION_LAG: Duration = Duration::from_secs(1);

pub(super) enum Event {
    Progress(ProgressNotificationParam),
    /// A server before 2026-07-28 asks while its request is open: the parameters, and where the result goes.
    Question(Value, oneshot::Sender<Value>),
    Ended(Result<Value, ServiceError>),
}

#[derive(Clone, Default)]
pub(super) struct Client(Arc<Shared>);

#[derive(Default)]
struct Shared {
    requests: Mutex<Requests>,
    request_ended: Notify,
    /// Held from the sending of a request until it is in `requests`, so that nothing about it is missed.
    sending: AsyncMutex<()>,
}

#[derive(Default)]
struct Requests {
    open: Vec<Open>,
    /// How many questions wait to be matched to a request.
    unmatched: usize,
    last_cancelled: Option<Instant>,
    is_spent: bool,
}

struct Open {
    id: RequestId,
    token: ProgressToken,
    events: mpsc::Sender<Event>,
    is_asking: bool,
}

/// What becomes of a request that has been sent. Dropping it before its end cancels the request.
pub(super) type InFlight = mpsc::Receiver<Event>;

impl Client {
    fn requests(&self) -> MutexGuard<'_, Requests> {
        self.0
            .requests
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether only a new connection can serve every call.
    pub(super) fn is_spent(&self) -> bool {
        self.requests().is_spent
    }

    pub(super) async fn send(
        &self,
        peer: &Peer<RoleClient>,
        request: ClientRequest,
    ) -> Result<InFlight, ServiceError> {
        let _sending = self.0.sending.lock().await;
        let handle = peer
            .send_request_with_option(request, PeerRequestOptions::no_options())
            .await?;
        let (sender, events) = mpsc::channel(WAITING_EVENTS);
        self.requests().open.push(Open {
            id: handle.id.clone(),
            token: handle.progress_token.clone(),
            events: sender.clone(),
            is_asking: false,
        });
        tokio::spawn(self.clone().follow(handle, sender));
        Ok(events)
    }

    /// This runs apart from the call, since a request can end while its call waits for the user.
    async fn follow(self, mut handle: RequestHandle<RoleClient>, events: mpsc::Sender<Event>) {
        let ended = tokio::select! {
            biased;
            ended = &mut handle.rx => Some(ended.unwrap_or(Err(ServiceError::TransportClosed))),
            () = events.closed() => None,
        };
        {
            let mut requests = self.requests();
            requests.open.retain(|open| open.id != handle.id);
            if let Some(Err(ServiceError::TransportSend(failure))) = &ended
                && let Some(StreamableHttpError::<reqwest::Error>::SessionExpired) =
                    failure.error.downcast_ref()
            {
                requests.is_spent = true;
            }
            if ended.is_none() {
                requests.last_cancelled = Some(Instant::now());
            }
        }
        self.0.request_ended.notify_waiters();
        match ended {
            Some(ended) => {
                _ = events
                    .send(Event::Ended(ended.map(|result| json!(result))))
                    .await
            }
            None => _ = handle.cancel(None).await,
        }
    }

    /// The request that a question is from. On stdio nothing says so, and a guess could show one user another's
    /// question. But a request that asks cannot end, so it is known once all the others have.
    async fn asker(&self, origin: Option<&RequestId>) -> Option<RequestId> {
        drop(self.0.sending.lock().await);
        if origin.is_some() {
            return origin.cloned();
        }
        let (arrived, _counted) = (Instant::now(), Unmatched::new(self));
        loop {
            let ended = self.0.request_ended.notified();
            {
                let requests = self.requests();
                let candidates: Vec<&Open> = requests
                    .open
                    .iter()
                    .filter(|open| !open.is_asking)
                    .collect();
                let may_be_orphan = requests
                    .last_cancelled
                    .is_some_and(|at| at + CANCELLATION_LAG > arrived);
                if may_be_orphan || requests.unmatched > 1 {
                    return None;
                }
                if candidates.len() <= 1 {
                    return candidates.first().map(|only| only.id.clone());
                }
            }
            ended.await;
        }
    }

    /// Notes whether a request waits for an answer, and gives the way to its call.
    fn set_asking(&self, id: &RequestId, is_asking: bool) -> Option<mpsc::Sender<Event>> {
        let mut requests = self.requests();
        let open = requests.open.iter_mut().find(|open| open.id == *id)?;
        open.is_asking = is_asking;
        Some(open.events.clone())
    }

    async fn pass_on(
        &self,
        question: ElicitRequestParams,
        context: &RequestContext<RoleClient>,
    ) -> Option<ElicitResult> {
        let origin = match context.extensions.get() {
            Some(InboundStreamOrigin::OutboundRequest(id)) => Some(id),
            _ => None,
        };
        let id = context.ct.run_until_cancelled(self.asker(origin)).await??;
        let (respond, response) = oneshot::channel();
        self.set_asking(&id, true)?
            .send(Event::Question(json!(question), respond))
            .await
            .ok()?;
        let response = context.ct.run_until_cancelled(response).await;
        self.set_asking(&id, false);
        serde_json::from_value(response?.ok()?).ok()
    }
}

/// Counts a question as unmatched until it is dropped.
struct Unmatched<'a>(&'a Client);

impl<'a> Unmatched<'a> {
    fn new(client: &'a Client) -> Self {
        client.requests().unmatched += 1;
        Self(client)
    }
}

impl Drop for Unmatched<'_> {
    fn drop(&mut self) {
        self.0.requests().unmatched -= 1;
    }
}

impl ClientHandler for Client {
    fn get_info(&self) -> ClientConfig {
        let mut info = ClientConfig::default();
        info.capabilities.elicitation =
            serde_json::from_value(json!({ "form": {}, "url": {} })).ok();
        info
    }

    async fn on_progress(
        &self,
        report: ProgressNotificationParam,
        _: NotificationContext<RoleClient>,
    ) {
        drop(self.0.sending.lock().await);
        if let Some(open) = self
            .requests()
            .open
            .iter()
            .find(|open| open.token == report.progress_token)
        {
            _ = open.events.try_send(Event::Progress(report));
        }
    }

    async fn create_elicitation(
        &self,
        question: ElicitRequestParams,
        context: RequestContext<RoleClient>,
    ) -> Result<ElicitResult, ErrorData> {
        let unasked = || {
            ErrorData::invalid_request(
                "The question could not be put to its user. Try again.",
                None,
            )
        };
        self.pass_on(question, &context).await.ok_or_else(unasked)
    }
}
