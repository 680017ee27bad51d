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
use tokio::sync::{Mutex as AsyncMutex, Notify, mpsc, oneshot, watch};

/// Progress past this many reports that a call has not read yet is dropped.
const WAITING_EVENTS: usize = 64;
/// How long a question waits for the other requests to end, before their own questions are withdrawn.
const END_TIMEOUT: Duration = Duration::from_secs(10);

// Why a question is refused. The server reads these, and usually repeats them in its result.
const UNANSWERED: &str = "The question was not answered. Call the tool again.";
const SHARED: &str = "The question could be any user's, so it was not asked. Turn off the gateway's setting `shared`.";
const ORPHAN: &str =
    "The question may be from a cancelled request, so it was not asked. Call the tool again.";
const AMBIGUOUS: &str = "The question could be from several requests, so it was not asked. Call the tool again, by itself.";

pub(super) enum Event {
    Progress(ProgressNotificationParam),
    /// A server before 2026-07-28 asks while its request is open: the parameters, and where the result goes.
    Question(Value, oneshot::Sender<Value>),
    Ended(Result<Value, ServiceError>),
}

#[derive(Clone)]
pub(super) struct Client(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// Whether the connection is one session's alone.
    is_own: bool,
    requests: Mutex<Requests>,
    request_ended: Notify,
    /// This lock is held from the sending of a request until it is in `requests`, so that no message about it is missed.
    sending: AsyncMutex<()>,
}

#[derive(Default)]
struct Requests {
    open: Vec<Open>,
    /// How many questions wait to be matched to a request.
    unmatched: usize,
    /// A server may go on with a cancelled request for any length of time, and need not say when it has stopped.
    has_cancelled: bool,
    is_spent: bool,
}

struct Open {
    id: RequestId,
    token: ProgressToken,
    events: mpsc::Sender<Event>,
    /// Sending on it withdraws the request's questions, and so does dropping it.
    withdraw: watch::Sender<()>,
}

/// What becomes of a request that has been sent. Dropping it before its end cancels the request.
pub(super) type InFlight = mpsc::Receiver<Event>;

impl Client {
    pub(super) fn new(is_own: bool) -> Self {
        Self(Arc::new(Shared {
            is_own,
            ..Shared::default()
        }))
    }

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
            withdraw: watch::Sender::new(()),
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
            requests.has_cancelled |= ended.is_none();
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

    /// The request that a question is from, where nothing says so, as on stdio. A guess could give one call's yes to
    /// another. But a request that waits for an answer cannot end, so it is known once all the others have.
    async fn asker(&self) -> Result<RequestId, &'static str> {
        if !self.0.is_own {
            return Err(SHARED);
        }
        let mut candidates =
            Vec::from_iter(self.requests().open.iter().map(|open| open.id.clone()));
        let _counted = Unmatched::new(self);
        loop {
            let ended = self.0.request_ended.notified();
            {
                let mut requests = self.requests();
                candidates.retain(|id| requests.open.iter().any(|open| open.id == *id));
                if requests.has_cancelled {
                    // An open request may have needed the answer, and could never ask on this connection.
                    requests.is_spent |= !candidates.is_empty();
                    return Err(ORPHAN);
                }
                if candidates.len() <= 1 {
                    return candidates.pop().ok_or(UNANSWERED);
                }
                if requests.unmatched > 1 {
                    return Err(AMBIGUOUS);
                }
            }
            // A request whose question the user has left would otherwise keep all others from asking.
            if tokio::time::timeout(END_TIMEOUT, ended).await.is_err() {
                for open in &self.requests().open {
                    open.withdraw.send_replace(());
                }
            }
        }
    }

    async fn pass_on(
        &self,
        question: ElicitRequestParams,
        origin: Option<&InboundStreamOrigin>,
    ) -> Result<ElicitResult, &'static str> {
        drop(self.0.sending.lock().await);
        let id = match origin {
            Some(InboundStreamOrigin::OutboundRequest(id)) => id.clone(),
            _ => self.asker().await?,
        };
        let (events, mut withdrawn) = {
            let requests = self.requests();
            let open = requests
                .open
                .iter()
                .find(|open| open.id == id)
                .ok_or(UNANSWERED)?;
            (open.events.clone(), open.withdraw.subscribe())
        };
        let (respond, response) = oneshot::channel();
        // If the call has gone, `respond` is dropped, which ends the wait.
        _ = events.send(Event::Question(json!(question), respond)).await;
        tokio::select! {
            biased;
            _ = withdrawn.changed() => Err(UNANSWERED),
            response = response => serde_json::from_value(response.map_err(|_| UNANSWERED)?).map_err(|_| UNANSWERED),
        }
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
        let asking = self.pass_on(question, context.extensions.get());
        let answer = context
            .ct
            .run_until_cancelled(asking)
            .await
            .unwrap_or(Err(UNANSWERED));
        answer.map_err(|why| ErrorData::invalid_request(why, None))
    }
}
