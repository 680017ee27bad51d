//! Values that go to SignalWire and come back: signed, bound to one call and one use, and expiring.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use hmac::{Hmac, KeyInit, Mac};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::Sha256;
use skillbase::Secret;

/// Starts every token, so that a later release can tell its own from those of calls that are still going on.
const VERSION: &str = "1.";

pub(super) struct Sealer {
    keyed: Hmac<Sha256>,
    lifetime: Duration,
}

/// What a token is good for. Neither part is in the token: both must be presented with it.
#[derive(Clone, Copy)]
pub(super) struct Binding<'a> {
    pub(super) call_id: &'a str,
    /// A function's name, or a word with a colon, which no function's name has.
    pub(super) purpose: &'a str,
}

impl Sealer {
    pub(super) fn new(secret: &Secret, lifetime: Duration) -> std::io::Result<Self> {
        Ok(Self {
            keyed: Hmac::new_from_slice(secret.expose().as_bytes())
                .map_err(std::io::Error::other)?,
            lifetime,
        })
    }

    fn signature(&self, binding: Binding<'_>, payload: &str) -> Hmac<Sha256> {
        // Each part follows its length, so that no two sets of parts sign alike.
        let parts = [VERSION, binding.call_id, binding.purpose, payload];
        parts.into_iter().fold(self.keyed.clone(), |mac, part| {
            mac.chain_update((part.len() as u64).to_be_bytes())
                .chain_update(part)
        })
    }

    pub(super) fn seal(&self, binding: Binding<'_>, value: &impl Serialize) -> String {
        let expiry = now().saturating_add(self.lifetime).as_secs();
        let payload =
            BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(&(expiry, value)).unwrap_or_default());
        format!(
            "{VERSION}{payload}.{}",
            BASE64_URL_SAFE_NO_PAD
                .encode(self.signature(binding, &payload).finalize().into_bytes())
        )
    }

    pub(super) fn open<T: DeserializeOwned>(&self, binding: Binding<'_>, token: &str) -> Option<T> {
        let (payload, signature) = token.strip_prefix(VERSION)?.split_once('.')?;
        self.signature(binding, payload)
            .verify_slice(&BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?)
            .ok()?;
        let (expiry, value): (u64, T) =
            serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).ok()?).ok()?;
        (now().as_secs() < expiry).then_some(value)
    }
}

fn now() -> Duration {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap_or_default()
}
