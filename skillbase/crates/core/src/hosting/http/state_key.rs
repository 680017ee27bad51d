//! Pending calls that a client carries.

use std::time::{Duration, SystemTime};
use std::{fmt, io};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305, XNonce};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::{PendingCall, Secret};

/// Starts every state, so that a later release can tell its own from those that are still open.
const VERSION: &str = "2.";

/// Encrypts a pending call for a client to carry, so that the client can neither read nor alter it.
pub struct StateKey {
    cipher: XChaCha20Poly1305,
    lifetime: Duration,
}

impl StateKey {
    /// A key whose states can be opened for `lifetime`. Replicas must have the same `secret`.
    pub fn new(secret: &Secret, lifetime: Duration) -> Self {
        // The label keeps this key apart from any other that is made of the same secret.
        let key = Sha256::new()
            .chain_update("skillbase pending call\0")
            .chain_update(secret.expose())
            .finalize();
        Self {
            cipher: XChaCha20Poly1305::new(&key),
            lifetime,
        }
    }

    /// How long a state can be opened.
    pub fn lifetime(&self) -> Duration {
        self.lifetime
    }

    /// The state for a client. `binding` is not in it, and the same must be presented to open it.
    pub fn seal(&self, pending: &PendingCall, binding: &Value) -> io::Result<String> {
        let mut nonce = XNonce::default();
        getrandom::fill(&mut nonce).map_err(|error| io::Error::other(error.to_string()))?;
        let (msg, aad) = (
            serde_json::to_vec(&(SystemTime::now(), pending))?,
            binding.to_string(),
        );
        let sealed = self
            .cipher
            .encrypt(
                &nonce,
                Payload {
                    msg: &msg,
                    aad: aad.as_bytes(),
                },
            )
            .map_err(io::Error::other)?;
        Ok(format!(
            "{VERSION}{}",
            BASE64_URL_SAFE_NO_PAD.encode([&nonce[..], &sealed].concat())
        ))
    }

    /// The pending call, unless the state has expired, was altered, or has another binding.
    pub fn open(&self, state: &str, binding: &Value) -> Option<PendingCall> {
        let bytes = BASE64_URL_SAFE_NO_PAD
            .decode(state.strip_prefix(VERSION)?)
            .ok()?;
        let (nonce, msg) = bytes.split_first_chunk()?;
        let aad = binding.to_string();
        let plain = self
            .cipher
            .decrypt(
                &XNonce::from(*nonce),
                Payload {
                    msg,
                    aad: aad.as_bytes(),
                },
            )
            .ok()?;
        let (sealed_at, pending): (SystemTime, PendingCall) =
            serde_json::from_slice(&plain).ok()?;
        // Another replica's clock may be ahead of this one's.
        (sealed_at.elapsed().unwrap_or_default() < self.lifetime).then_some(pending)
    }
}

impl fmt::Debug for StateKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateKey").finish_non_exhaustive()
    }
}
