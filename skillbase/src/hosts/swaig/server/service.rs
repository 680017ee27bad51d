//! The routes.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use http::request::Parts;
use http::{Method, Request, Response, StatusCode, header};
use serde_json::{Value, json};

use super::Swaig;
use super::address::{self, Addressing};
use super::document::Links;
use super::guard::{Login, check_signature};
use super::request::Body;
use super::token::Sealer;
use super::webhook::Exchange;
use crate::hosts::swaig::{HOST, definition};
use crate::hosts::web::{self, BoxError, Refusal, json_response, random_id, random_secret};
use crate::{Access, Agent, CallErrorKind, Caller, Catalog, DialectError, ResponseBody, Secret};

const MAX_BODY_BYTES: usize = 10 << 20;

/// An agent's SWML document and SWAIG webhook, as a tower service that can be mounted under any path.
///
/// Needs the feature `swaig`.
///
/// | Route | Is |
/// |---|---|
/// | `GET` or `POST /` | The SWML document: the URL to give SignalWire |
/// | `POST /swaig` | The webhook, and `get_signature` |
/// | `POST /post_prompt` | The summary |
/// | `GET /health`, `GET /ready` | Probes, without credentials |
#[derive(Clone)]
pub struct SwaigService(Arc<Server>);

pub(super) struct Server {
    pub(super) agent: Agent,
    pub(super) settings: Arc<Swaig>,
    pub(super) login: Option<Login>,
    pub(super) sealer: Sealer,
    signing_key: Option<Secret>,
    addressing: Addressing,
    notices: Vec<String>,
}

impl SwaigService {
    /// The service, with the settings given to [`AgentBuilder::swaig`](crate::AgentBuilder::swaig) and the agent's
    /// environment. With no password in either, it makes one; see [`notices`](Self::notices).
    ///
    /// # Errors
    ///
    /// If a setting is malformed, or a tool's SWAIG fields are.
    pub fn new(agent: &Agent) -> io::Result<Self> {
        Self::build(agent, true)
    }

    /// The service without Basic authentication, for a port that only you can reach. Tokens are still checked.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn without_auth(agent: &Agent) -> io::Result<Self> {
        Self::build(agent, false)
    }

    fn build(agent: &Agent, needs_login: bool) -> io::Result<Self> {
        DialectError::collect(&agent.catalog().at(Access::Admin).tools(HOST), definition)
            .map_err(io::Error::other)?;
        let settings: Arc<Swaig> = agent.service().cloned().unwrap_or_default();
        let mut notices = Vec::new();
        let var = |name: &str| agent.environment().var(name);
        let is_on = |name: &str| {
            var(name).is_some_and(|value| {
                ["1", "true", "yes"].contains(&value.trim().to_lowercase().as_str())
            })
        };
        if is_on("SWML_SSL_ENABLED") {
            return Err(io::Error::other(
                "SWML_SSL_ENABLED is set, but this server speaks plain HTTP; unset it, and put a TLS proxy in front",
            ));
        }

        let user = var("SWML_BASIC_AUTH_USER").unwrap_or_else(|| "signalwire".to_owned());
        let login = match (settings.login.clone(), var("SWML_BASIC_AUTH_PASSWORD")) {
            _ if !needs_login => None,
            (Some((user, password)), _) => Some(Login::new(&user, password)),
            (None, Some(password)) => Some(Login::new(&user, password.into())),
            (None, None) => {
                let password = random_secret()?;
                notices.push(format!(
                    "SWAIG credentials for this run: {user}:{} (set SWML_BASIC_AUTH_PASSWORD to choose them)",
                    password.expose()
                ));
                Some(Login::new(&user, password))
            }
        };
        let token_secret = match settings
            .token_secret
            .clone()
            .or_else(|| var("SIGNALWIRE_SWAIG_SECRET").map(Secret::new))
        {
            Some(secret) => secret,
            None => {
                notices.push("Call tokens rest on a random secret, so a restart will break live calls; set SIGNALWIRE_SWAIG_SECRET.".to_owned());
                random_secret()?
            }
        };
        let public_url = settings
            .public_url
            .clone()
            .or_else(|| var("SWML_PROXY_URL_BASE"));
        Ok(Self(Arc::new(Server {
            agent: agent.clone(),
            login,
            sealer: Sealer::new(
                &token_secret,
                settings.token_lifetime.unwrap_or(Duration::from_secs(3600)),
            )?,
            signing_key: settings
                .signing_key
                .clone()
                .or_else(|| var("SIGNALWIRE_SIGNING_KEY").map(Secret::new)),
            addressing: Addressing::new(
                public_url,
                settings.trusts_proxy || is_on("SWML_TRUST_PROXY_HEADERS"),
            )
            .map_err(io::Error::other)?,
            settings,
            notices,
        })))
    }

    /// What whoever starts the server must be told, once: a password that was made up, or a secret that was.
    /// Print them to the terminal, not to a log.
    pub fn notices(&self) -> &[String] {
        &self.0.notices
    }

    /// The document that an authenticated `GET` of `url` would give. Its query may have a `call_id` and claims.
    ///
    /// # Errors
    ///
    /// If the URL is malformed, the caller is refused, or a tool does not fit.
    pub async fn document(&self, url: &str) -> io::Result<Value> {
        let (request, ()) = Request::get(url)
            .body(())
            .map_err(io::Error::other)?
            .into_parts();
        self.0
            .document(&request, Value::Null)
            .await
            .map_err(|refusal| io::Error::other(refusal.message))
    }

    async fn respond<B: http_body::Body<Error: Into<BoxError>>>(
        &self,
        request: Request<B>,
    ) -> Result<Response<ResponseBody>, Refusal> {
        let (server, (request, body)) = (&*self.0, request.into_parts());
        let route = request.uri.path().trim_matches('/');
        let ok = |body: Value| json_response(StatusCode::OK, &body);
        match (route, &request.method) {
            ("health", _) => {
                return Ok(ok(
                    json!({ "status": "healthy", "agent": server.agent.name() }),
                ));
            }
            ("ready", _) if server.agent.is_closed() => {
                return Err(Refusal::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "Shutting down",
                ));
            }
            ("ready", _) => return Ok(ok(json!({ "status": "ready" }))),
            ("", &Method::GET) | ("" | "swaig" | "post_prompt", &Method::POST) => {}
            ("" | "swaig" | "post_prompt", _) => {
                return Err(Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "Use POST"));
            }
            _ => return Err(Refusal::new(StatusCode::NOT_FOUND, "Path not found")),
        }
        server
            .login
            .iter()
            .try_for_each(|login| login.check(&request.headers))?;
        let bytes = web::read_body(body, MAX_BODY_BYTES).await?;
        if let Some(key) = server
            .signing_key
            .as_ref()
            .filter(|_| request.method == Method::POST)
        {
            check_signature(
                key,
                &request.headers,
                &server.addressing.url_of(&request),
                &bytes,
            )?;
        }
        if route.is_empty() {
            return Box::pin(
                server.document(&request, serde_json::from_slice(&bytes).unwrap_or_default()),
            )
            .await
            .map(ok);
        }

        let media_type = request.headers.get(header::CONTENT_TYPE).map(|kind| {
            kind.to_str()
                .unwrap_or_default()
                .split(';')
                .next()
                .unwrap_or_default()
        });
        if media_type.is_some_and(|kind| !kind.trim().eq_ignore_ascii_case("application/json")) {
            return Err(Refusal::new(
                StatusCode::UNSUPPORTED_MEDIA_TYPE,
                "Send application/json",
            ));
        }
        let exchange = Exchange {
            server,
            request: &request,
            bytes: &bytes,
            body: Body::parse(&bytes)?,
        };
        let answer = match route {
            "post_prompt" => Box::pin(exchange.summary()).await,
            _ if exchange.body.action == "get_signature" => {
                Box::pin(
                    server.signatures(&request, serde_json::from_slice(&bytes).unwrap_or_default()),
                )
                .await
            }
            _ => exchange.function().await,
        };
        answer.map(ok)
    }
}

web::tower_service!(SwaigService);

impl Server {
    async fn document(&self, request: &Parts, body: Value) -> Result<Value, Refusal> {
        // With no call named, the tokens must work for none.
        let unnamed =
            || random_id().map_err(|error| Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error));
        let call_id = call_id(request, &body).map_or_else(unnamed, Ok)?;
        let (links, catalog) = self.open(request, body, &call_id).await?;
        links.document(&catalog).map_err(misfit)
    }

    /// This can be asked outside any call, and then its tokens are for any.
    async fn signatures(&self, request: &Parts, body: Value) -> Result<Value, Refusal> {
        let call_id = call_id(request, &body).unwrap_or_default();
        let (links, catalog) = self.open(request, body, &call_id).await?;
        links.signatures(&catalog).map_err(misfit)
    }

    async fn open<'a>(
        &'a self,
        request: &Parts,
        body: Value,
        call_id: &'a str,
    ) -> Result<(Links<'a>, Catalog), Refusal> {
        let caller = match &self.settings.identify {
            Some(identify) => identify
                .caller(&self.agent, Request::from_parts(request.clone(), body))
                .await
                .map_err(|error| Refusal::new(StatusCode::FORBIDDEN, error))?,
            None => self.plain_caller(request, &body),
        };
        let session = self.agent.session(caller);
        let catalog = session
            .catalog()
            .await
            .map_err(|error| match error.kind() {
                CallErrorKind::Refused => Refusal::new(StatusCode::FORBIDDEN, error),
                _ => Refusal::new(StatusCode::SERVICE_UNAVAILABLE, error),
            })?;
        Ok((
            Links {
                server: self,
                base: self.addressing.base_of(request),
                call_id,
                caller: session.caller(),
            },
            catalog,
        ))
    }

    /// The calling number, in the agent's first language, with the query's parameters as claims.
    fn plain_caller(&self, request: &Parts, body: &Value) -> Caller {
        let caller = Caller::new(body["call"]["from"].as_str().unwrap_or_default());
        let language = self
            .settings
            .ai
            .get("languages")
            .and_then(|all| all[0]["code"].as_str());
        let claims = address::query(request)
            .filter(|(name, _)| !["call_id", "__token", "token"].contains(&name.as_str()));
        claims.fold(
            language.into_iter().fold(caller, Caller::with_language),
            |caller, (name, value)| caller.with_claim(name, value),
        )
    }
}

fn call_id(request: &Parts, body: &Value) -> Option<String> {
    let in_body = body["call_id"]
        .as_str()
        .or(body["call"]["call_id"].as_str())
        .map(str::to_owned);
    in_body
        .or_else(|| {
            address::query(request)
                .find(|(name, _)| name == "call_id")
                .map(|(_, id)| id)
        })
        .filter(|id| !id.is_empty())
}

fn misfit(error: DialectError) -> Refusal {
    tracing::error!(%error, "a call's tools do not fit SWAIG");
    Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, error)
}

impl fmt::Debug for SwaigService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SwaigService")
            .field("agent", &self.0.agent.name())
            .finish_non_exhaustive()
    }
}
