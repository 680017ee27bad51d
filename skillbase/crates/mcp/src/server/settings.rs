//! What an application says of its MCP server.

use std::fmt;
use std::sync::Arc;

use skillbase::hosting::McpSettings;
use skillbase::hosting::http::Identify;
use skillbase::{Agent, Caller, Secret, ToolError};

#[cfg(feature = "oauth")]
use super::oauth::OAuth;

/// Who may use MCP over HTTP, and what lasts between requests. Give it to [`AgentBuilder::mcp`](skillbase::AgentBuilder::mcp).
///
/// Needs the feature `mcp`.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_mcp as mcp; }
/// use skillbase::mcp::Mcp;
/// use skillbase::{Agent, Caller, ToolError};
///
/// let mcp = Mcp::new().allow_host("tools.example.com").identify(|request| async move {
///     let user = request.headers().get("x-verified-user").and_then(|user| user.to_str().ok());
///     user.map(Caller::new).ok_or(ToolError::new("Sign in first."))
/// });
/// let builder = Agent::builder("desk").mcp(mcp);
/// ```
#[derive(Default)]
#[must_use]
pub struct Mcp {
    pub(super) tokens: Vec<(Secret, Caller)>,
    pub(super) identify: Option<Identify<()>>,
    pub(super) credentials: Vec<Identify<Caller>>,
    pub(super) hosts: Vec<String>,
    pub(super) origins: Vec<String>,
    pub(super) is_per_caller: bool,
    pub(super) title: Option<String>,
    pub(super) icon: Option<String>,
    #[cfg(feature = "oauth")]
    pub(super) oauth: Option<OAuth>,
}

impl Mcp {
    /// The defaults: the bearer token of `SKILLBASE_MCP_TOKEN`, and only loopback hosts and origins.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets in whoever has `token`, as `caller`. Call it for each user; `SKILLBASE_MCP_TOKEN` is then not read.
    ///
    /// For a token that several people share, give [`Caller::default`].
    pub fn bearer_token(mut self, token: impl Into<Secret>, caller: Caller) -> Self {
        self.tokens.push((token.into(), caller));
        self
    }

    /// Turns each request into its caller, in place of bearer tokens. An error is a 401, unless it is
    /// [`ToolError::unavailable`], which is a 503.
    ///
    /// The request's extensions hold the [`Agent`], for its services.
    pub fn identify<Found>(
        self,
        identify: impl Fn(http::Request<()>) -> Found + Send + Sync + 'static,
    ) -> Self
    where
        Found: Future<Output = Result<Caller, ToolError>> + Send + 'static,
    {
        Self {
            identify: Some(Identify::new(identify)),
            ..self
        }
    }

    /// Takes the access tokens of an OAuth issuer, beside any [bearer tokens](Self::bearer_token), and tells clients
    /// where to sign in. It comes before the `SKILLBASE_OAUTH_` environment variables. With an [`identify`](Self::identify) hook, it
    /// only tells clients, and the hook checks their tokens.
    ///
    /// Needs the feature `oauth`.
    #[cfg(feature = "oauth")]
    pub fn oauth(self, oauth: OAuth) -> Self {
        Self {
            oauth: Some(oauth),
            ..self
        }
    }

    /// Gives each caller the [credential](Caller::with_credential) `name` that `find` has for them, such as one from your own
    /// database. It runs for each request over HTTP, once the caller is known. A [`ToolError::sign_in`] is a 401, and an internal error a 503.
    pub fn credential<Found>(
        mut self,
        name: impl Into<String>,
        find: impl Fn(Caller, http::Request<()>) -> Found + Send + Sync + 'static,
    ) -> Self
    where
        Found: Future<Output = Result<Option<String>, ToolError>> + Send + 'static,
    {
        let name = name.into();
        self.credentials
            .push(Identify::new(move |request: http::Request<Caller>| {
                let (head, caller) = request.into_parts();
                let (name, found) = (
                    name.clone(),
                    find(caller.clone(), http::Request::from_parts(head, ())),
                );
                async move {
                    Ok(match found.await? {
                        Some(value) => caller.with_credential(name, value),
                        None => caller,
                    })
                }
            }));
        self
    }

    /// As [`credential`](Self::credential), for one that clients send in a header.
    pub fn credential_header(self, name: impl Into<String>, header: impl Into<String>) -> Self {
        let header = header.into();
        self.credential(name, move |_, request| {
            let value = request
                .headers()
                .get(&header)
                .and_then(|value| value.to_str().ok());
            std::future::ready(Ok(value.map(str::to_owned)))
        })
    }

    /// Under protocol 2026-07-28, keeps one set of skill data for each caller, which follows them from chat to chat. That
    /// needs callers with IDs, or stdio. An access level that a tool sets still lasts only for its conversation.
    pub fn session_per_caller(self) -> Self {
        Self {
            is_per_caller: true,
            ..self
        }
    }

    /// The server's name for people.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self {
            title: Some(title.into()),
            ..self
        }
    }

    /// An image that clients may show for the server, as a URL that starts with `https://` or `data:image/`.
    pub fn icon(self, url: impl Into<String>) -> Self {
        Self {
            icon: Some(url.into()),
            ..self
        }
    }

    pub(super) fn of(agent: &Agent) -> Arc<Self> {
        agent.service().cloned().unwrap_or_default()
    }

    /// Allows a `Host` header, as does an entry of the comma-separated `SKILLBASE_MCP_HOSTS`.
    pub fn allow_host(mut self, host: impl Into<String>) -> Self {
        self.hosts.push(host.into());
        self
    }

    /// Lets in browsers on an `Origin` such as `https://app.example.com`, as does an entry of `SKILLBASE_MCP_ORIGINS`.
    /// With no port, it means its scheme's own, and `:*` allows any.
    pub fn allow_origin(mut self, origin: impl Into<String>) -> Self {
        self.origins.push(origin.into());
        self
    }
}

impl fmt::Debug for Mcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mcp")
            .field("hosts", &self.hosts)
            .field("origins", &self.origins)
            .finish_non_exhaustive()
    }
}

impl McpSettings for Mcp {}
