//! What a call knows of the request that it came in, whether or not that came through rmcp.

use std::sync::Arc;

use rmcp::model::RequestMetaObject;
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};
use skillbase::hosting::Target;
use skillbase::{CallOptions, HostRequest};
use tokio::sync::OnceCell;
use tokio_util::sync::CancellationToken;

use super::apps;
use super::root::Root;
use super::shared::{ANSWER_TIMEOUT, Context, is_stateless};
use crate::HOST;

pub(super) struct Link {
    /// A request that is answered directly over HTTP has none. Its response is one message, and its future is
    /// dropped if the client goes away.
    pub(super) connection: Option<Connection>,
    pub(super) meta: RequestMetaObject,
    pub(super) is_stateless: bool,
    /// The client's roots, once the call has been told them.
    pub(super) roots: OnceCell<Vec<Root>>,
}

/// The way to the client while a request is open.
pub(super) struct Connection {
    pub(super) peer: Peer<RoleServer>,
    /// This signal is given when the client cancels the request.
    pub(super) cancelled: CancellationToken,
}

impl Link {
    pub(super) fn new(context: &Context) -> Arc<Self> {
        Arc::new(Self {
            connection: Some(Connection {
                peer: context.peer.clone(),
                cancelled: context.ct.clone(),
            }),
            meta: context.meta.clone(),
            is_stateless: is_stateless(context),
            roots: OnceCell::new(),
        })
    }

    pub(super) fn peer(&self) -> Option<&Peer<RoleServer>> {
        self.connection.as_ref().map(|connection| &connection.peer)
    }

    pub(super) fn version(&self) -> Option<String> {
        let of_session = || Some(self.peer()?.peer_info()?.protocol_version.clone());
        Some(
            self.meta
                .protocol_version()
                .or_else(of_session)?
                .to_string(),
        )
    }

    pub(super) async fn cancelled(&self) {
        match &self.connection {
            Some(connection) => connection.cancelled.cancelled().await,
            None => std::future::pending().await,
        }
    }

    pub(super) fn capabilities(&self) -> Value {
        let of_session = || {
            let handshake = self.peer()?.peer_info().filter(|_| !self.is_stateless)?;
            Some(handshake.capabilities.clone())
        };
        json!(
            self.meta
                .client_capabilities()
                .or_else(of_session)
                .unwrap_or_default()
        )
    }

    pub(super) fn call_options(
        self: &Arc<Self>,
        target: &Target<'static>,
        arguments: &Arc<str>,
    ) -> CallOptions {
        let (link, target, arguments) = (self.clone(), target.clone(), arguments.clone());
        let request = HostRequest::new(HOST, move || match target {
            Target::Uri(uri) => json!({ "uri": uri, "_meta": link.meta }),
            named => {
                let arguments: Value = serde_json::from_str(&arguments).unwrap_or_default();
                json!({ "name": named.name(), "arguments": arguments, "_meta": link.meta })
            }
        });
        let options = CallOptions::new()
            .request(request)
            .provide(self.clone())
            .sends_questions(ANSWER_TIMEOUT);
        if apps::are_shown(self) {
            options.shows_ui()
        } else {
            options
        }
    }
}
