//! What one mount of the service knows, from its settings and the environment.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use skillbase::hosting::http::{StateKey, random_secret};
use skillbase::{Access, Agent, Cancellation, DialectError, Secret};

use super::Swaig;
use super::address::Addressing;
use super::auth::Login;
use super::review::Review;
use super::token::Sealer;
use crate::{HOST, definition};

pub(super) struct Server {
    pub(super) agent: Agent,
    pub(super) settings: Arc<Swaig>,
    pub(super) login: Option<Login>,
    pub(super) sealer: Sealer,
    pub(super) state_key: StateKey,
    /// Stops the calls that outlast the deadline of a shutdown.
    pub(super) shutdown: Cancellation,
    pub(super) signing_key: Option<Secret>,
    pub(super) addressing: Addressing,
    pub(super) notices: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Server {
    pub(super) fn new(agent: &Agent, settings: Arc<Swaig>, needs_login: bool) -> io::Result<Self> {
        let catalog = agent.catalog().at(Access::Admin);
        DialectError::collect(&catalog.tools(HOST), definition).map_err(io::Error::other)?;

        let review = Review::of_agent(agent, &settings, &catalog);
        if !review.errors.is_empty() {
            let errors = review.errors.join("\n- ");
            return Err(io::Error::other(format!(
                "the voice agent cannot start:\n- {errors}"
            )));
        }
        let warnings = review.cautions;
        warnings
            .iter()
            .for_each(|warning| tracing::warn!("{warning}"));

        agent.recover_tasks();
        let mut notices = Vec::new();
        let var = |name: &str| agent.environment().var(name);
        let is_on = |name: &str| agent.environment().is_on(name);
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
        let lifetime = settings.token_lifetime.unwrap_or(Duration::from_secs(3600));
        Ok(Self {
            shutdown: Cancellation::new(),
            agent: agent.clone(),
            login,
            sealer: Sealer::new(&token_secret, lifetime)?,
            state_key: StateKey::new(&token_secret, lifetime),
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
            warnings,
        })
    }
}
