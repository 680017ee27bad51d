//! Who a request is from: by the application's hook, a bearer token that is known here, or an OAuth access token.

use std::collections::HashSet;
use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use http::request::Parts;
use http::{HeaderValue, StatusCode};
use serde_json::Value;
use skillbase::hosting::http::{Refusal, credentials, is_same_secret, random_secret};
use skillbase::hosting::{Cause, StatelessCaller};
use skillbase::{Agent, Caller, Secret};

use super::Mcp;
#[cfg(feature = "oauth")]
use super::oauth::{Guard, OAuth};
use super::shared::Server;
use super::step_up::StepUp;

pub(super) struct Auth {
    settings: Arc<Mcp>,
    tokens: Vec<(Secret, Caller)>,
    /// Whether anyone is let in, unless the hook refuses them.
    is_open: bool,
    #[cfg(feature = "oauth")]
    oauth: Option<Guard>,
    pub(super) notices: Vec<String>,
}

/// What a request has proved.
#[derive(Clone)]
pub(crate) struct Credentials {
    pub(super) caller: Caller,
    /// How they can get a higher access level, if they can.
    pub(super) step_up: Option<StepUp>,
    pub(super) expiry: Option<SystemTime>,
    /// Whether the application's hook has let them in with no ID.
    is_visitor: bool,
}

impl Credentials {
    /// The caller of a request of 2026-07-28.
    pub(super) fn stateless(self, server: &Server) -> StatelessCaller {
        server
            .stateless(server.agent.stored_session(self.caller))
            .visitor(self.is_visitor)
    }
}

impl From<Caller> for Credentials {
    fn from(caller: Caller) -> Self {
        Self {
            caller,
            step_up: None,
            expiry: None,
            is_visitor: false,
        }
    }
}

impl Auth {
    pub(super) fn open(settings: Arc<Mcp>) -> Self {
        Self {
            settings,
            tokens: Vec::new(),
            is_open: true,
            #[cfg(feature = "oauth")]
            oauth: None,
            notices: Vec::new(),
        }
    }

    pub(super) fn new(agent: &Agent, settings: Arc<Mcp>) -> io::Result<Self> {
        let mut auth = Self {
            tokens: settings.tokens.clone(),
            is_open: false,
            ..Self::open(settings)
        };
        auth.set_up_oauth(agent)?;
        if auth.tokens.is_empty() && auth.settings.identify.is_none() {
            let mut token = agent
                .environment()
                .var("SKILLBASE_MCP_TOKEN")
                .map(Secret::new);
            if token.is_none() && auth.metadata().is_none() {
                let made = token.insert(random_secret()?);
                auth.notices.push(format!(
                    "MCP bearer token for this run: {} (set SKILLBASE_MCP_TOKEN to choose it)",
                    made.expose()
                ));
            }
            auth.tokens
                .extend(token.map(|token| (token, Caller::default())));
        }
        let mut seen = HashSet::new();
        if let Some((_, caller)) = auth
            .tokens
            .iter()
            .find(|(token, _)| token.expose().trim().is_empty() || !seen.insert(token.expose()))
        {
            let id = caller.id();
            return Err(io::Error::other(format!(
                "the bearer token of the caller `{id}` is empty or is also another's; give each their own"
            )));
        }
        Ok(auth)
    }

    pub(super) async fn check(
        &self,
        agent: &Agent,
        request: &Parts,
    ) -> Result<Credentials, Refusal> {
        let mut proved = self.identify(agent, request).await?;
        for lookup in &self.settings.credentials {
            let found = Box::pin(lookup.with_credential(agent, request, proved.caller)).await;
            proved.caller = found.map_err(|error| match error.cause() {
                // Signing in again would not mend a database that is down.
                Cause::Internal => Refusal::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "The user's credentials cannot be looked up now. Try again later",
                ),
                _ => Refusal::of_hook(error, |message| self.unauthorized(true, message)),
            })?;
        }
        Ok(proved)
    }

    /// What sends a client to sign in again. There is none if all that clients have is a fixed token.
    pub(super) fn sign_in_challenge(&self) -> Option<HeaderValue> {
        let can_sign_in = self.metadata().is_some() || self.settings.identify.is_some();
        self.unauthorized(true, String::new())
            .challenge
            .filter(|_| can_sign_in)
    }

    async fn identify(&self, agent: &Agent, request: &Parts) -> Result<Credentials, Refusal> {
        let token = credentials(&request.headers, "Bearer");
        if let Some(identify) = &self.settings.identify {
            let refuse = |message| self.unauthorized(token.is_some(), message);
            let caller = identify.caller(agent, request, (), &[]).await;
            let caller = caller.map_err(|error| Refusal::of_hook(error, refuse))?;
            return Ok(Credentials {
                is_visitor: caller.id().is_empty(),
                ..caller.into()
            });
        }
        if self.is_open {
            return Ok(Caller::default().into());
        }
        let given = token.unwrap_or_default().as_bytes();
        if let Some((_, caller)) = self
            .tokens
            .iter()
            .find(|(known, _)| is_same_secret(given, known.expose().as_bytes()))
        {
            return Ok(caller.clone().into());
        }
        #[cfg(feature = "oauth")]
        if let (Some(guard), Some(token)) = (&self.oauth, token) {
            return Box::pin(guard.check(token)).await;
        }
        Err(self.unauthorized(token.is_some(), "Unauthorized".to_owned()))
    }
}

#[cfg(feature = "oauth")]
impl Auth {
    fn set_up_oauth(&mut self, agent: &Agent) -> io::Result<()> {
        let settings = match &self.settings.oauth {
            Some(settings) => Some(settings.clone()),
            None => OAuth::of_environment(agent.environment())?,
        };
        let guard = settings.map(|settings| Guard::new(settings, agent.default_access()));
        self.oauth = guard.transpose()?;
        Ok(())
    }

    fn guard(&self) -> Option<&Guard> {
        self.oauth.as_ref()
    }

    /// What tells a client where to sign in.
    pub(super) fn metadata(&self) -> Option<Value> {
        self.guard().map(Guard::metadata)
    }

    /// The host that clients are known to reach the server at.
    pub(super) fn public_host(&self) -> Option<&str> {
        self.guard().map(Guard::host)
    }

    fn unauthorized(&self, has_token: bool, message: String) -> Refusal {
        match self.guard() {
            Some(guard) => guard.unauthorized(has_token, message),
            None => bare_challenge(message),
        }
    }
}

#[cfg(not(feature = "oauth"))]
impl Auth {
    fn set_up_oauth(&mut self, agent: &Agent) -> io::Result<()> {
        match agent.environment().var("SKILLBASE_OAUTH_ISSUER") {
            Some(_) => Err(io::Error::other(
                "SKILLBASE_OAUTH_ISSUER is set, but this program lacks skillbase's feature `oauth`; add it",
            )),
            None => Ok(()),
        }
    }

    pub(super) fn metadata(&self) -> Option<Value> {
        None
    }

    pub(super) fn public_host(&self) -> Option<&str> {
        None
    }

    fn unauthorized(&self, _: bool, message: String) -> Refusal {
        bare_challenge(message)
    }
}

fn bare_challenge(message: String) -> Refusal {
    Refusal {
        message,
        ..Refusal::unauthorized("Bearer")
    }
}
