//! What a call knows of the request that it came in, whether or not that came through rmcp.

use std::sync::Arc;

use rmcp::model::{InitializeRequestParams, RequestMetaObject};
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

#[derive(Default)]
pub(super) struct Link {
    /// The way to the client. A request that is answered directly over HTTP has none, since its response is one message.
    pub(super) peer: Option<Peer<RoleServer>>,
    /// What a client before 2026-07-28 said as its session began.
    pub(super) handshake: Option<Arc<InitializeRequestParams>>,
    /// This signal is given when the client cancels the request. With none, the request's future is dropped instead.
    pub(super) cancelled: Option<CancellationToken>,
    pub(super) meta: RequestMetaObject,
    pub(super) is_stateless: bool,
    /// The client's roots, once the call has been told them.
    pub(super) roots: OnceCell<Vec<Root>>,
}

impl Link {
    pub(super) fn new(context: &Context) -> Arc<Self> {
        Arc::new(Self {
            cancelled: Some(context.ct.clone()),
            meta: context.meta.clone(),
            ..Self::to(&context.peer, is_stateless(context))
        })
    }

    pub(super) fn to(peer: &Peer<RoleServer>, is_stateless: bool) -> Self {
        Self {
            peer: Some(peer.clone()),
            handshake: peer.peer_info().filter(|_| !is_stateless),
            is_stateless,
            ..Self::default()
        }
    }

    pub(super) fn version(&self) -> Option<String> {
        let of_session = || Some(self.handshake.as_ref()?.protocol_version.clone());
        Some(
            self.meta
                .protocol_version()
                .or_else(of_session)?
                .to_string(),
        )
    }

    pub(super) async fn cancelled(&self) {
        match &self.cancelled {
            Some(signal) => signal.cancelled().await,
            None => std::future::pending().await,
        }
    }

    pub(super) fn capabilities(&self) -> Value {
        let of_session = || Some(self.handshake.as_ref()?.capabilities.clone());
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
