//! Turns an access token into a caller, and tells a client how to get one.

use std::io;
use std::time::{Duration, UNIX_EPOCH};

use http::{HeaderValue, StatusCode};
use reqwest::Url;
use serde_json::{Value, json};
use skillbase::hosting::http::Refusal;
use skillbase::hosting::text::cut;
use skillbase::{Access, Caller};

use super::OAuth;
use super::keys::trusted_url;
use super::levels::{Levels, Rights};
use super::verifier::{Failure, LEEWAY, Verifier};
use crate::server::auth::Credentials;
use crate::server::step_up::{METADATA_PATH, StepUp};

/// How much of what a token says goes into the log.
const LOGGED_CHARS: usize = 500;

pub(crate) struct Guard {
    settings: OAuth,
    resource: Url,
    metadata_url: Url,
    verifier: Verifier,
    levels: Levels,
    /// What a client asks for when it first signs in.
    first_scopes: Vec<String>,
}

impl Guard {
    pub(crate) fn new(settings: OAuth, default_access: Access) -> io::Result<Self> {
        let url = |what: &str, text: &str| {
            trusted_url(text)
                .map_err(|problem| io::Error::other(format!("the OAuth {what}: {problem}")))
        };
        let (issuer, resource) = (
            url("issuer", &settings.issuer)?,
            url("resource", &settings.resource)?,
        );
        let keys_url = settings
            .keys_url
            .as_deref()
            .map(|text| url("URL of the keys", text))
            .transpose()?;
        let levels = Levels::new(&settings, &issuer, default_access).map_err(io::Error::other)?;
        if let Some(claim) = settings
            .claims
            .iter()
            .find(|claim| ["exp", "iat", "nbf", "jti", "uti"].contains(&claim.as_str()))
        {
            return Err(io::Error::other(format!(
                "the OAuth claim `{claim}` changes with each token, which would make each a new caller; leave it out"
            )));
        }
        let mut metadata_url = resource.clone();
        metadata_url.set_path(format!("{METADATA_PATH}{}", resource.path()).trim_end_matches('/'));
        let mut first_scopes = levels.first_scopes();
        for scope in &settings.requested_scopes {
            if !first_scopes.contains(scope) {
                first_scopes.push(scope.clone());
            }
        }
        Ok(Self {
            verifier: Verifier::new(&settings, keys_url).map_err(io::Error::other)?,
            settings,
            resource,
            metadata_url,
            levels,
            first_scopes,
        })
    }

    /// The host that clients reach the server at.
    pub(crate) fn host(&self) -> &str {
        self.resource.host_str().unwrap_or_default()
    }

    /// The metadata of RFC 9728.
    pub(crate) fn metadata(&self) -> Value {
        let mut metadata = json!({ "resource": self.settings.resource, "authorization_servers": [self.settings.issuer], "bearer_methods_supported": ["header"] });
        // A client asks for all that are listed.
        if !self.first_scopes.is_empty() {
            metadata["scopes_supported"] = json!(self.first_scopes);
        }
        metadata
    }

    fn challenge(&self, error: Option<&str>, scope: &str) -> Option<HeaderValue> {
        let parameters = [
            ("error", error),
            ("resource_metadata", Some(self.metadata_url.as_str())),
            ("scope", Some(scope).filter(|scope| !scope.is_empty())),
        ];
        let parameters: Vec<String> = parameters
            .iter()
            .filter_map(|(name, value)| Some(format!("{name}=\"{}\"", (*value)?)))
            .collect();
        HeaderValue::try_from(format!("Bearer {}", parameters.join(", "))).ok()
    }

    /// A request with no token is told of no error, as RFC 6750 has it.
    pub(crate) fn unauthorized(&self, has_token: bool, message: impl ToString) -> Refusal {
        Refusal {
            challenge: self.challenge(
                has_token.then_some("invalid_token"),
                &self.first_scopes.join(" "),
            ),
            ..Refusal::new(StatusCode::UNAUTHORIZED, message)
        }
    }

    /// What a token proves.
    pub(crate) async fn check(&self, token: &str) -> Result<Credentials, Refusal> {
        let claims = self
            .verifier
            .verify(token)
            .await
            .map_err(|failure| self.refuse(failure))?;
        let Some(subject) = claims["sub"].as_str().filter(|subject| !subject.is_empty()) else {
            return Err(self.refuse(Failure::invalid(
                "The token has no `sub`",
                "the user's ID",
                &claims["sub"],
            )));
        };
        let mut caller = Caller::new(subject);
        for name in self
            .settings
            .claims
            .iter()
            .map(String::as_str)
            .chain(["iss"])
        {
            if let Some(value) = claims.get(name) {
                caller = caller.with_claim(name, value.clone());
            }
        }
        let rights = self.levels.rights(&claims);
        let access = self
            .levels
            .access(&rights)
            .ok_or_else(|| self.forbid(&rights))?;
        tracing::debug!(%access, scopes = ?rights.scopes, roles = ?rights.roles, "an access token was taken");
        let seconds = claims["exp"].as_f64().map_or(0, |exp| exp as u64);
        let mut credentials = Credentials::from(caller.with_access(access));
        credentials.expiry =
            UNIX_EPOCH.checked_add(Duration::from_secs(seconds.saturating_add(LEEWAY)));
        credentials.step_up = self.step_up(&rights, access);
        Ok(credentials)
    }

    /// Nobody is sent to sign in again for a level that their role does not allow.
    fn step_up(&self, rights: &Rights<'_>, access: Access) -> Option<StepUp> {
        let higher = self
            .levels
            .obtainable(rights)
            .filter(|(level, _)| *level > access);
        let challenges: Vec<_> = higher
            .filter_map(|(level, scope)| {
                Some((level, self.challenge(Some("insufficient_scope"), scope)?))
            })
            .collect();
        (!challenges.is_empty()).then_some(StepUp {
            challenges,
            lists_locked_tools: self.settings.lists_locked_tools,
        })
    }

    fn refuse(&self, failure: Failure) -> Refusal {
        let Failure::Invalid {
            message,
            expected,
            got,
        } = failure
        else {
            let message =
                "The token cannot be checked now, as its issuer does not answer. Try again later";
            return Refusal::new(StatusCode::SERVICE_UNAVAILABLE, message);
        };
        log_refusal(&message, &expected, &got);
        self.unauthorized(true, message)
    }

    /// The refusal of a valid token that gives no level.
    fn forbid(&self, rights: &Rights<'_>) -> Refusal {
        let obtainable: Vec<&str> = self
            .levels
            .obtainable(rights)
            .map(|(_, scope)| scope)
            .collect();
        let usual = self
            .levels
            .usual_scope()
            .filter(|usual| obtainable.contains(usual));
        let (message, challenge) = match usual.or(obtainable.first().copied()) {
            Some(scope) => (
                format!("The token lacks the scope `{scope}`"),
                self.challenge(Some("insufficient_scope"), scope),
            ),
            None => (
                "This user has no role that allows the use of this server".to_owned(),
                None,
            ),
        };
        let got = format!("scopes {:?}, roles {:?}", rights.scopes, rights.roles);
        log_refusal(&message, &self.levels.describe(), &got);
        Refusal {
            challenge,
            ..Refusal::new(StatusCode::FORBIDDEN, message)
        }
    }
}

/// Clients seldom show why they were refused, so the log is where an operator finds out.
fn log_refusal(reason: &str, expected: &str, got: &str) {
    tracing::warn!(
        reason,
        expected,
        got = &*cut(got, LOGGED_CHARS),
        "an access token was refused"
    );
}
