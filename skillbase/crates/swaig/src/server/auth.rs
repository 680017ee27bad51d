//! Who may talk to the server: Basic credentials, and SignalWire's signatures.

use base64::prelude::{BASE64_STANDARD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use http::{HeaderMap, StatusCode};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use sha1::Sha1;
use sha2::Sha256;
use skillbase::Secret;
use skillbase::hosting::http::{Refusal, credentials, is_same_secret};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~');

pub(super) struct Login {
    /// As the `Authorization` header has it.
    encoded: Secret,
    /// As a URL has it, up to the `@`.
    pub(super) in_url: String,
    _password: Secret,
}

impl Login {
    pub(super) fn new(user: &str, password: Secret) -> Self {
        Self {
            encoded: BASE64_STANDARD
                .encode(format!("{user}:{}", password.expose()))
                .into(),
            in_url: format!(
                "{}:{}@",
                utf8_percent_encode(user, RESERVED),
                utf8_percent_encode(password.expose(), RESERVED)
            ),
            _password: password,
        }
    }

    pub(super) fn check(&self, headers: &HeaderMap) -> Result<(), Refusal> {
        let is_right = credentials(headers, "Basic").is_some_and(|given| {
            is_same_secret(given.as_bytes(), self.encoded.expose().as_bytes())
        });
        if is_right {
            Ok(())
        } else {
            Err(Refusal::unauthorized(
                "Basic realm=\"swaig\", charset=\"UTF-8\"",
            ))
        }
    }
}

/// Either of the two signatures over the URL and the body is enough.
pub(super) fn check_signature(
    key: &Secret,
    headers: &HeaderMap,
    url: &str,
    body: &[u8],
) -> Result<(), Refusal> {
    let matches = |header: &str, sign: fn(&Secret, &str, &[u8]) -> Option<String>| {
        let given = headers
            .get(header)
            .map(|given| given.as_bytes().to_ascii_lowercase());
        given.is_some_and(|given| {
            sign(key, url, body).is_some_and(|expected| is_same_secret(&given, expected.as_bytes()))
        })
    };
    let is_signed = matches(
        "x-signalwire-sha256-signature",
        hex_signature::<Hmac<Sha256>>,
    ) || matches("x-signalwire-signature", hex_signature::<Hmac<Sha1>>)
        || matches("x-twilio-signature", hex_signature::<Hmac<Sha1>>);
    if is_signed {
        Ok(())
    } else {
        Err(Refusal::new(
            StatusCode::FORBIDDEN,
            "The signature is missing or wrong",
        ))
    }
}

fn hex_signature<M: Mac + KeyInit>(key: &Secret, url: &str, body: &[u8]) -> Option<String> {
    let signature = M::new_from_slice(key.expose().as_bytes())
        .ok()?
        .chain_update(url)
        .chain_update(body)
        .finalize()
        .into_bytes();
    Some(hex::encode(signature))
}
