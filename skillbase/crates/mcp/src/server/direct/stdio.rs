//! Plain calls on stdio.

use std::sync::{Arc, OnceLock};

use rmcp::{Peer, RoleServer};
use skillbase::Session;
use tokio::sync::mpsc;

use super::answer;
use super::plain::{CALL, Plain};
use crate::server::link::Link;
use crate::server::open_requests::OpenRequests;
use crate::server::shared::{Server, is_stateless_version};
use crate::server::stdio_lines::Outgoing;

/// The plain calls of one stdio connection.
pub(in crate::server) struct StdioCalls {
    server: Arc<Server>,
    session: Session,
    output: mpsc::Sender<Outgoing>,
    opening: Arc<OnceLock<Opening>>,
    requests: Arc<OpenRequests>,
}

/// How a connection began. Until rmcp has settled that, it answers everything.
pub(in crate::server) struct Opening {
    peer: Peer<RoleServer>,
    /// Whether there was a handshake, in a version whose requests need not describe their client.
    has_session: bool,
}

impl Opening {
    pub(in crate::server) fn of(peer: &Peer<RoleServer>) -> Self {
        let handshake = peer.peer_info();
        Self {
            peer: peer.clone(),
            has_session: handshake
                .is_some_and(|hello| !is_stateless_version(hello.protocol_version.as_str())),
        }
    }
}

impl StdioCalls {
    pub(in crate::server) fn new(
        server: Arc<Server>,
        session: Session,
        output: mpsc::Sender<Outgoing>,
        opening: Arc<OnceLock<Opening>>,
        requests: Arc<OpenRequests>,
    ) -> Self {
        Self {
            server,
            session,
            output,
            opening,
            requests,
        }
    }

    /// Starts the call in `line`, and tells whether it was a plain one.
    pub(in crate::server) fn start(&self, line: &[u8]) -> bool {
        let Some((opening, plain)) = self.opening.get().zip(Plain::read(line)) else {
            return false;
        };
        let is_stateless = plain.is_stateless();
        let is_in_session = opening.has_session && plain.meta.protocol_version().is_none();
        let Some(call) = plain.call.filter(|_| is_stateless || is_in_session) else {
            return false;
        };
        // The other route refuses an ID that is in use.
        let Ok(request) = self.requests.open(&plain.id) else {
            return false;
        };
        let sender = self.server.on_stdio(&self.session, is_stateless);
        let mut exchange = self.server.exchange(sender, CALL, Some(call.arguments));
        exchange.on_stdio = Some(request.clone());
        let link = Link {
            cancelled: Some(request.cancelled.clone()),
            meta: plain.meta,
            ..Link::to(&opening.peer, is_stateless)
        };
        let (server, output, requests) = (
            self.server.clone(),
            self.output.clone(),
            self.requests.clone(),
        );
        tokio::spawn(async move {
            let call = answer::call(&server, &exchange, link, &plain.id, call.name, None);
            let message = answer::message(Box::pin(call).await, plain.id.clone(), is_stateless);
            // A request that was cancelled gets no answer.
            let is_awaited = requests.close(&plain.id).is_some();
            let line = server.line_limit.line(&message);
            // A shutdown waits for the exchange, and so for a large answer to be serialised, but not for room in the queue.
            drop(exchange);
            if let (true, Ok(line)) = (is_awaited, line) {
                _ = output
                    .send(Outgoing {
                        line,
                        written: None,
                        _request: Some(request),
                    })
                    .await;
            }
        });
        true
    }
}

impl Drop for StdioCalls {
    fn drop(&mut self) {
        self.requests.stop_all();
    }
}
