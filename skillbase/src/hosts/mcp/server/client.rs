//! The client of a call, for what MCP has deprecated and no other host has: sampling, roots and log messages.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{CustomNotification, RequestMetaObject, ServerNotification};
use rmcp::{Peer, RoleServer};
use serde_json::{Value, json};

use super::shared::{Context, is_stateless};
use crate::hosts::mcp::HOST;
use crate::session::Target;
use crate::{
    Answer, CallContext, CallOptions, HostRequest, Question, QuestionKind, Secret, ToolError,
};

/// Where a session keeps the level that `logging/setLevel` gave.
pub(super) const LOG_LEVEL: &str = "mcp:log-level";
const LEVELS: [&str; 8] = [
    "debug",
    "info",
    "notice",
    "warning",
    "error",
    "critical",
    "alert",
    "emergency",
];
/// How long a log message waits for a client that is not reading.
const LOG_TIMEOUT: Duration = Duration::from_secs(1);

/// What a call knows of the request that it came in.
pub(super) struct Link {
    peer: Peer<RoleServer>,
    meta: RequestMetaObject,
    is_stateless: bool,
}

impl Link {
    pub(super) fn new(context: &Context) -> Arc<Self> {
        Arc::new(Self {
            peer: context.peer.clone(),
            meta: context.meta.clone(),
            is_stateless: is_stateless(context),
        })
    }

    pub(super) fn capabilities(&self) -> Value {
        let of_session = || {
            Some(
                self.peer
                    .peer_info()
                    .filter(|_| !self.is_stateless)?
                    .capabilities
                    .clone(),
            )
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
        target: &Target,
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
        CallOptions {
            host_link: Some(self.clone()),
            ..CallOptions::new().request(request)
        }
    }
}

/// The MCP client that a call came from. It is untyped, since MCP has deprecated all that it is for.
///
/// Needs the feature `mcp`.
///
/// ```
/// use skillbase::mcp::Client;
/// use skillbase::prelude::*;
///
/// /// Says which folders are open.
/// #[skill(name = "folders")]
/// async fn folders(#[inject] call: &CallContext) -> Result<String, ToolError> {
///     let client = Client::of(call).ok_or(ToolError::new("Only an MCP client has folders open."))?;
///     let listed = client.request("roots", "roots/list", json!({})).await?;
///     Ok(listed["roots"].to_string())
/// }
/// ```
pub struct Client<'a> {
    call: &'a CallContext,
    link: &'a Link,
}

impl<'a> Client<'a> {
    /// It is `None` on any other host.
    pub fn of(call: &'a CallContext) -> Option<Self> {
        Some(Self {
            call,
            link: call.0.options().host_link.as_ref()?.downcast_ref()?,
        })
    }

    /// The capabilities that it has declared, such as `{"sampling": {}}`.
    pub fn capabilities(&self) -> Value {
        self.link.capabilities()
    }

    /// Sends it `sampling/createMessage` or `roots/list`, and gives the result unchecked. As with
    /// [`CallContext::ask`], the handler is dropped here and run again.
    ///
    /// # Errors
    ///
    /// For any other method, and as [`CallContext::ask`].
    pub async fn request(
        &self,
        key: &str,
        method: &str,
        params: Value,
    ) -> Result<Value, ToolError> {
        if !["sampling/createMessage", "roots/list"].contains(&method) {
            return Err(ToolError::internal(format!(
                "a client cannot be sent `{method}`; send `sampling/createMessage` or `roots/list`"
            )));
        }
        let request = QuestionKind::HostRequest(json!({ "method": method, "params": params }));
        match self.call.put(Question::new(key, method, request)).await? {
            Answer::Accept(result) => Ok(result),
            Answer::Decline => Err(ToolError::new(format!("The client declined `{method}`."))),
        }
    }

    /// Sends it a log message with secrets redacted, if it has asked for those of that level. The levels are syslog's,
    /// from `debug` to `emergency`, and any other word counts as `info`.
    pub async fn log(&self, level: &str, message: &str) {
        let rank = |level: &str| LEVELS.iter().position(|known| *known == level).unwrap_or(1);
        let wanted: Option<String> = if self.link.is_stateless {
            self.link
                .meta
                .get("io.modelcontextprotocol/logLevel")
                .and_then(Value::as_str)
                .map(Into::into)
        } else {
            self.call.0.session().read(LOG_LEVEL).unwrap_or_default()
        };
        if wanted.is_some_and(|wanted| rank(level) >= rank(&wanted)) {
            let params = json!({ "level": LEVELS[rank(level)], "logger": self.call.instance(), "data": Secret::redact(message) });
            let notice = ServerNotification::CustomNotification(CustomNotification::new(
                "notifications/message",
                Some(params),
            ));
            _ = tokio::time::timeout(LOG_TIMEOUT, self.link.peer.send_notification(notice)).await;
        }
    }
}

impl fmt::Debug for Client<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
