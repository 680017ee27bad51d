//! Checks that a token is from the issuer, for this server, and valid now.

use std::sync::Arc;

use jsonwebtoken::crypto::{CryptoProvider, aws_lc};
use jsonwebtoken::errors::ErrorKind;
use jsonwebtoken::{AlgorithmFamily, Header, Validation, dangerous, get_current_timestamp};
use reqwest::Url;
use serde_json::Value;

use super::OAuth;
use super::keys::{IssuerDown, KeySet, Keys};
use super::levels::texts;

/// How far the issuer's clock may be from ours, in seconds.
pub(super) const LEEWAY: u64 = 5;

pub(super) struct Verifier {
    issuer: String,
    /// Each is in the spelling of [`canonical`].
    audiences: Vec<String>,
    keys: Arc<Keys>,
}

pub(super) enum Failure {
    /// The client is told the message, and the log has the rest too.
    Invalid {
        message: String,
        expected: String,
        got: String,
    },
    IssuerDown,
}

impl Failure {
    pub(super) fn invalid(
        message: impl ToString,
        expected: impl ToString,
        got: impl ToString,
    ) -> Self {
        Self::Invalid {
            message: message.to_string(),
            expected: expected.to_string(),
            got: got.to_string(),
        }
    }
}

impl From<IssuerDown> for Failure {
    fn from(_: IssuerDown) -> Self {
        Self::IssuerDown
    }
}

impl Verifier {
    pub(super) fn new(settings: &OAuth, keys_url: Option<Url>) -> reqwest::Result<Self> {
        // jsonwebtoken cannot choose by itself if another crate has switched on its second backend.
        if CryptoProvider::try_get_default().is_none() {
            _ = aws_lc::DEFAULT_PROVIDER.install_default();
        }
        let audiences = [&settings.resource].into_iter().chain(&settings.audiences);
        Ok(Self {
            issuer: settings.issuer.clone(),
            audiences: audiences.map(|audience| canonical(audience)).collect(),
            keys: Keys::new(&settings.issuer, keys_url)?,
        })
    }

    /// The claims of a valid token.
    pub(super) async fn verify(&self, token: &str) -> Result<Value, Failure> {
        // What no key could make valid is refused first, even while the issuer is down.
        let unverified = dangerous::insecure_decode::<Value>(token).map_err(|_| {
            let got = format!(
                "{} bytes in {} parts",
                token.len(),
                token.split('.').count()
            );
            Failure::invalid(
                "The token is not a signed JWT, or its algorithm is not supported",
                "a JWT, which has 3 parts",
                got,
            )
        })?;
        let (header, claims) = (&unverified.header, &unverified.claims);
        if header.alg.family() == AlgorithmFamily::Hmac {
            return Err(Failure::invalid(
                "The token is not signed with a key pair",
                "RS256 or the like",
                format!("{:?}", header.alg),
            ));
        }
        if claims["iss"] != self.issuer {
            return Err(Failure::invalid(
                "The token is from another issuer",
                &self.issuer,
                &claims["iss"],
            ));
        }

        let mut keys = self.keys.current().await?;
        if !is_signed(token, header, claims, &keys)? {
            // The issuer may have added a key, or replaced one under its old ID.
            keys = self.keys.after(keys).await?;
            if !is_signed(token, header, claims, &keys)? {
                let (expected, got) = (
                    format!("one of the keys {:?}", keys.ids()),
                    format!("{:?} with the key {:?}", header.alg, header.kid),
                );
                return Err(Failure::invalid(
                    "The token is not signed by its issuer",
                    expected,
                    got,
                ));
            }
        }
        self.check_audience(claims)?;
        Ok(unverified.claims)
    }

    fn check_audience(&self, claims: &Value) -> Result<(), Failure> {
        // Cognito and Keycloak mark an ID token so. It is for the client, whose ID may be among the audiences.
        if claims["token_use"] == "id" || claims["typ"] == "ID" {
            return Err(Failure::invalid(
                "The token is not an access token",
                "an access token",
                "an ID token",
            ));
        }
        // Unless its client names a resource, a token of Cognito has only the ID of that client.
        let of_cognito = claims
            .get("client_id")
            .filter(|_| claims["token_use"] == "access");
        let expected = || format!("one of {:?}", self.audiences);
        let Some(audience) = claims.get("aud").or(of_cognito) else {
            return Err(Failure::invalid(
                "The token has no `aud`",
                expected(),
                "none",
            ));
        };
        if texts(audience).any(|one| self.audiences.contains(&canonical(one))) {
            return Ok(());
        }
        Err(Failure::invalid(
            "The token is for another audience",
            expected(),
            audience,
        ))
    }
}

/// Whether one of `keys` has signed the token. It fails if one has, and the token is not valid now.
fn is_signed(token: &str, header: &Header, claims: &Value, keys: &KeySet) -> Result<bool, Failure> {
    let mut validation = Validation::new(header.alg);
    validation.set_required_spec_claims(&["exp"]);
    (
        validation.validate_aud,
        validation.validate_nbf,
        validation.leeway,
    ) = (false, true, LEEWAY);
    for key in keys
        .named(header.kid.as_deref())
        .filter(|key| key.family() == header.alg.family())
    {
        let Err(error) = jsonwebtoken::decode::<Value>(token, key, &validation) else {
            return Ok(true);
        };
        let (message, claim, relation) = match error.kind() {
            ErrorKind::ExpiredSignature => ("The token has expired", "exp", "after"),
            ErrorKind::ImmatureSignature => ("The token is not valid yet", "nbf", "before"),
            ErrorKind::MissingRequiredClaim(_) => ("The token has no `exp`", "exp", "after"),
            _ => continue,
        };
        return Err(Failure::invalid(
            message,
            format!("`{claim}` {relation} {}", get_current_timestamp()),
            &claims[claim],
        ));
    }
    Ok(false)
}

/// One spelling for all of a web address: whatever the case of its host, and with or without its default port or a last slash.
fn canonical(audience: &str) -> String {
    match Url::parse(audience) {
        Ok(url) if ["http", "https"].contains(&url.scheme()) => {
            url.as_str().trim_end_matches('/').to_owned()
        }
        _ => audience.to_owned(),
    }
}
