//! The client of a call, for what MCP has deprecated and no other host has: sampling, roots and log messages.

use std::fmt;
use std::time::Duration;

use rmcp::model::{CustomNotification, ServerNotification};
use serde_json::{Value, json};
use skillbase::hosting::HostSession;
use skillbase::{Answer, CallContext, Secret, ToolError};

use super::link::Link;
use super::root::Root;

/// Where a request from 2026-07-28 on asks for log messages, in its `_meta`.
pub(super) const LOG_LEVEL_KEY: &str = "io.modelcontextprotocol/logLevel";
/// Where a session keeps the level that `logging/setLevel` gave.
pub(super) const LOG_LEVEL: &str = "mcp:log-level";
/// The key of the question for roots, which no author is likely to choose.
const ROOTS_KEY: &str = "mcp-roots";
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

/// The MCP client that a call came from. MCP has deprecated all that it is for.
///
/// Needs the feature `mcp`.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_mcp as mcp; }
/// use skillbase::mcp::Client;
/// use skillbase::prelude::*;
///
/// /// Says which folders are open.
/// #[skill(name = "folders")]
/// async fn folders(#[inject] call: &CallContext) -> Result<String, ToolError> {
///     let client = Client::of(call).ok_or(ToolError::new("Only an MCP client has folders open."))?;
///     let uris: Vec<&str> = client.roots().await?.iter().map(|root| root.uri()).collect();
///     Ok(uris.join("\n"))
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
            link: call.service().ok()?,
        })
    }

    /// The capabilities that it has declared, such as `{"sampling": {}}`.
    pub fn capabilities(&self) -> Value {
        self.link.capabilities()
    }

    /// The folders that its user has open. It is asked once in a call, however often this is called. As with
    /// [`CallContext::ask`], the handler is dropped for that and run again.
    ///
    /// # Errors
    ///
    /// If its answer is not a list of roots, and as [`CallContext::ask`].
    pub async fn roots(&self) -> Result<&'a [Root], ToolError> {
        let ask = || async {
            let listed = self.request(ROOTS_KEY, "roots/list", json!({})).await?;
            Root::all_in(&listed)
                .ok_or_else(|| ToolError::new("The client's list of roots is malformed."))
        };
        Ok(self.link.roots.get_or_try_init(ask).await?)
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
        let request = json!({ "method": method, "params": params });
        match self.call.ask_host(key, method, request).await? {
            Answer::Accept(result) => Ok(result),
            _ => Err(ToolError::new(format!("The client declined `{method}`."))),
        }
    }

    /// Sends it a log message with secrets redacted, if it has asked for those of that level. The levels are syslog's,
    /// from `debug` to `emergency`, and any other word counts as `info`.
    pub async fn log(&self, level: &str, message: &str) {
        let rank = |level: &str| LEVELS.iter().position(|known| *known == level).unwrap_or(1);
        let wanted: Option<String> = if self.link.is_stateless {
            self.link
                .meta
                .get(LOG_LEVEL_KEY)
                .and_then(Value::as_str)
                .map(Into::into)
        } else {
            self.call
                .service()
                .ok()
                .and_then(|session| HostSession::data(session, LOG_LEVEL))
        };
        if let Some(peer) = &self.link.peer
            && wanted.is_some_and(|wanted| rank(level) >= rank(&wanted))
        {
            let params = json!({ "level": LEVELS[rank(level)], "logger": self.call.instance(), "data": Secret::redact(message) });
            let notice = ServerNotification::CustomNotification(CustomNotification::new(
                "notifications/message",
                Some(params),
            ));
            _ = tokio::time::timeout(LOG_TIMEOUT, peer.send_notification(notice)).await;
        }
    }
}

impl fmt::Debug for Client<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}
