//! Checks an access token, and tells a client how to get one.

use std::io;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use http::{HeaderValue, StatusCode};
use jsonwebtoken::crypto::{CryptoProvider, aws_lc};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Validation, dangerous};
use reqwest::Url;
use serde_json::{Value, json};
use skillbase::hosting::http::Refusal;
use skillbase::{Access, Caller};

use super::OAuth;
use super::keys::{IssuerDown, Keys, trusted_url};
use crate::server::step_up::{METADATA_PATH, StepUp};

/// How far the issuer's clock may be from ours, in seconds.
const LEEWAY: u64 = 5;

pub(crate) struct Guard {
    settings: OAuth,
    resource: Url,
    metadata_url: Url,
    keys: Arc<Keys>,
    /// The access level of a token that has none of the scopes, where it needs none.
    unscoped_access: Access,
}

impl Guard {
    pub(crate) fn new(mut settings: OAuth, default_access: Access) -> io::Result<Self> {
        let url = |what: &str, text: &str| {
            trusted_url(text)
                .map_err(|problem| io::Error::other(format!("the OAuth {what}: {problem}")))
        };
        url("issuer", &settings.issuer)?;
        let resource = url("resource", &settings.resource)?;
        let keys_url = settings
            .keys_url
            .as_deref()
            .map(|text| url("URL of the keys", text))
            .transpose()?;
        let is_scope = |scope: &str| {
            !scope.is_empty()
                && scope
                    .bytes()
                    .all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte))
        };
        if let Some((access, scope)) = settings.scopes.iter().find(|(_, scope)| !is_scope(scope)) {
            return Err(io::Error::other(format!(
                "the OAuth scope `{scope}` for `{access}` is not one word; give one scope, with no spaces or quotes"
            )));
        }
        let is_shared = |(access, scope): &&(Access, String)| {
            settings
                .scopes
                .iter()
                .any(|(level, other)| other == scope && level != access)
        };
        if let Some((_, scope)) = settings.scopes.iter().find(is_shared) {
            return Err(io::Error::other(format!(
                "the OAuth scope `{scope}` is set for two access levels; give each level a scope of its own"
            )));
        }
        if let Some(claim) = settings
            .claims
            .iter()
            .find(|claim| ["exp", "iat", "nbf", "jti"].contains(&claim.as_str()))
        {
            return Err(io::Error::other(format!(
                "the OAuth claim `{claim}` changes with each token, which would make each a new caller; leave it out"
            )));
        }
        settings.scopes.sort();
        let mut metadata_url = resource.clone();
        metadata_url.set_path(format!("{METADATA_PATH}{}", resource.path()).trim_end_matches('/'));
        // jsonwebtoken cannot choose by itself if another crate has switched on its second backend.
        if CryptoProvider::try_get_default().is_none() {
            _ = aws_lc::DEFAULT_PROVIDER.install_default();
        }
        let keys = Keys::new(&settings.issuer, keys_url).map_err(io::Error::other)?;
        // If there is a scope for admins, nobody is one without it.
        let unscoped_access = if settings.scopes.is_empty() {
            default_access
        } else {
            default_access.min(Access::User)
        };
        Ok(Self {
            settings,
            resource,
            metadata_url,
            keys,
            unscoped_access,
        })
    }

    /// The host that clients reach the server at.
    pub(crate) fn host(&self) -> &str {
        self.resource.host_str().unwrap_or_default()
    }

    /// The metadata of RFC 9728.
    pub(crate) fn metadata(&self) -> Value {
        let mut metadata = json!({ "resource": self.settings.resource, "authorization_servers": [self.settings.issuer], "bearer_methods_supported": ["header"] });
        // A client asks for all that are listed, so the admin's is left for it to ask for when it needs it.
        if let Some(scope) = self.default_scope() {
            metadata["scopes_supported"] = json!([scope]);
        }
        metadata
    }

    /// The scope that a client should ask for first: the user's, or else the guest's.
    fn default_scope(&self) -> Option<&str> {
        let of = |level| {
            self.settings
                .scopes
                .iter()
                .find(|(access, _)| *access == level)
        };
        of(Access::User)
            .or(of(Access::Guest))
            .map(|(_, scope)| scope.as_str())
    }

    fn challenge(&self, error: Option<&str>, scope: Option<&str>) -> Option<HeaderValue> {
        let parameters = [
            ("error", error),
            ("resource_metadata", Some(self.metadata_url.as_str())),
            ("scope", scope),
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
            challenge: self.challenge(has_token.then_some("invalid_token"), self.default_scope()),
            ..Refusal::new(StatusCode::UNAUTHORIZED, message)
        }
    }

    pub(crate) fn step_up(&self) -> StepUp {
        let challenges = self.settings.scopes.iter().filter_map(|(access, scope)| {
            Some((
                *access,
                self.challenge(Some("insufficient_scope"), Some(scope))?,
            ))
        });
        StepUp(challenges.collect())
    }

    /// The caller that a token stands for, and the time at which the token stops being taken.
    pub(crate) async fn caller(
        &self,
        token: &str,
    ) -> Result<(Caller, Option<SystemTime>), Refusal> {
        let claims = self.verify(token).await?;
        let subject = claims["sub"].as_str().filter(|subject| !subject.is_empty());
        let mut caller =
            Caller::new(subject.ok_or_else(|| self.unauthorized(true, "The token has no `sub`"))?);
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
        let seconds = claims["exp"]
            .as_f64()
            .map(|exp| exp as u64)
            .unwrap_or_default();
        let expiry = UNIX_EPOCH.checked_add(Duration::from_secs(seconds.saturating_add(LEEWAY)));
        let granted = scopes_of(&claims);
        let highest = self
            .settings
            .scopes
            .iter()
            .rfind(|(_, scope)| granted.contains(&scope.as_str()));
        match (highest, self.default_scope()) {
            (Some((access, _)), _) => Ok((caller.with_access(*access), expiry)),
            (None, None) => Ok((caller.with_access(self.unscoped_access), expiry)),
            (None, Some(scope)) => Err(Refusal {
                challenge: self.challenge(Some("insufficient_scope"), Some(scope)),
                ..Refusal::new(
                    StatusCode::FORBIDDEN,
                    format!("The token lacks the scope `{scope}`"),
                )
            }),
        }
    }

    async fn verify(&self, token: &str) -> Result<Value, Refusal> {
        let invalid = |message: &str| self.unauthorized(true, message);
        // What no key could make valid is refused first, even while the issuer is down.
        let unverified = dangerous::insecure_decode::<Value>(token).map_err(|_| {
            invalid("The token is not a signed JWT, or its algorithm is not supported")
        })?;
        let algorithm = unverified.header.alg;
        if algorithm.family() == AlgorithmFamily::Hmac {
            return Err(invalid("The token is not signed with a key pair"));
        }
        if unverified.claims["iss"] != self.settings.issuer {
            return Err(invalid("The token is from another issuer"));
        }
        let keys = self.keys.candidates(unverified.header.kid.as_deref()).await.map_err(|IssuerDown| {
            Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "The token cannot be checked now, as its issuer does not answer. Try again later")
        })?;
        let mut validation = Validation::new(algorithm);
        validation.set_required_spec_claims(&["exp", "iss", "aud"]);
        validation.set_issuer(&[&self.settings.issuer]);
        // A client may write the resource with or without the slash of an empty path.
        let own = [self.settings.resource.as_str(), self.resource.as_str()];
        validation.set_audience(
            &own.into_iter()
                .chain(self.settings.audiences.iter().map(String::as_str))
                .collect::<Vec<_>>(),
        );
        (validation.validate_nbf, validation.leeway) = (true, LEEWAY);
        for key in keys.iter().filter(|key| key.family() == algorithm.family()) {
            let error = match jsonwebtoken::decode::<Value>(token, key, &validation) {
                Ok(verified) => return Ok(verified.claims),
                Err(error) => error,
            };
            match error.kind() {
                ErrorKind::ExpiredSignature => return Err(invalid("The token has expired")),
                ErrorKind::ImmatureSignature => return Err(invalid("The token is not valid yet")),
                ErrorKind::InvalidAudience => {
                    return Err(invalid("The token is for another audience"));
                }
                ErrorKind::MissingRequiredClaim(name) => {
                    return Err(invalid(&format!("The token has no `{name}`")));
                }
                _ => {}
            }
        }
        Err(invalid("The token is not signed by its issuer"))
    }
}

/// Issuers write them under `scope` or `scp`, as text with spaces or as a list.
fn scopes_of(claims: &Value) -> Vec<&str> {
    let written = ["scope", "scp"].into_iter().flat_map(|name| {
        claims[name]
            .as_array()
            .map_or(std::slice::from_ref(&claims[name]), Vec::as_slice)
    });
    written
        .filter_map(Value::as_str)
        .flat_map(|scopes| scopes.split(' '))
        .collect()
}
