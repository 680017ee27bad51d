//! A stand-in issuer, whose tokens can be wrong in any way. `interop/test_oauth.py` has a real one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::http::{StatusCode, Uri};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::Value;
use skillbase::mcp::McpService;
use skillbase::prelude::*;
use skillbase::{Access, Environment};
use support::mcp::request;
use support::skills::{Counter, Files};
use support::*;

pub const RESOURCE: &str = "https://tools.example/mcp";
pub const METADATA: &str =
    r#"resource_metadata="https://tools.example/.well-known/oauth-protected-resource/mcp""#;

#[derive(Default)]
pub struct State {
    url: Mutex<String>,
    /// The number that each key is made from. Its last digit is the key's ID.
    pub keys: Mutex<Vec<u8>>,
    pub fetches: AtomicUsize,
    pub is_down: AtomicBool,
}

pub struct Issuer(pub Arc<State>);

fn key(number: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[number; 32]).unwrap()
}

pub fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
}

impl Issuer {
    pub async fn start() -> Self {
        let state = Arc::new(State {
            keys: vec![1].into(),
            ..State::default()
        });
        let shared = state.clone();
        let answer = move |uri: Uri| async move {
            let url = shared.url.lock().unwrap().clone();
            let public = |number: &u8| json!({ "kty": "OKP", "crv": "Ed25519", "kid": (number % 10).to_string(), "x": BASE64.encode(key(*number).public_key()) });
            match uri.path() {
                _ if shared.is_down.load(Ordering::SeqCst) => Err(StatusCode::BAD_GATEWAY),
                "/realm/.well-known/openid-configuration" => Ok(axum::Json(
                    json!({ "issuer": url, "jwks_uri": format!("{url}/keys") }),
                )),
                "/realm/keys" => {
                    shared.fetches.fetch_add(1, Ordering::SeqCst);
                    let odd = [
                        json!({ "kty": "new" }),
                        json!({ "kty": "oct", "kid": "1", "k": "c2VjcmV0" }),
                    ];
                    Ok(axum::Json(
                        json!({ "keys": Value::from_iter(shared.keys.lock().unwrap().iter().map(public).chain(odd)) }),
                    ))
                }
                _ => Err(StatusCode::NOT_FOUND),
            }
        };
        *state.url.lock().unwrap() = serve(axum::Router::new().fallback(answer)).await + "/realm";
        Self(state)
    }

    pub fn url(&self) -> String {
        self.0.url.lock().unwrap().clone()
    }

    /// A valid token, but for `changes`, in which null removes a claim.
    pub fn token(&self, header: Value, signer: u8, changes: Value) -> String {
        let mut claims = json!({ "iss": self.url(), "sub": "ann", "aud": RESOURCE, "exp": now() + 600, "scope": "openid use" });
        claims
            .as_object_mut()
            .unwrap()
            .extend(changes.as_object().unwrap().clone());
        claims
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        let signed = [header, claims]
            .map(|part| BASE64.encode(part.to_string()))
            .join(".");
        format!(
            "{signed}.{}",
            BASE64.encode(key(signer).sign(signed.as_bytes()))
        )
    }

    pub fn usual(&self, changes: Value) -> String {
        self.by_key(1, changes)
    }

    pub fn by_key(&self, number: u8, changes: Value) -> String {
        self.token(
            json!({ "alg": "EdDSA", "kid": (number % 10).to_string() }),
            number,
            changes,
        )
    }

    /// A server that is set up by variables alone.
    pub async fn server(&self) -> String {
        self.server_with(&[
            ("USER_SCOPE", "use"),
            ("ADMIN_SCOPE", "manage"),
            ("CLAIMS", "tenant"),
            ("AUDIENCES", "api://tools"),
        ])
        .await
    }

    pub async fn server_with(&self, variables: &[(&str, &str)]) -> String {
        let environment = [("ISSUER", &*self.url()), ("RESOURCE", RESOURCE)]
            .iter()
            .chain(variables)
            .fold(Environment::empty(), |all, (name, value)| {
                all.with(format!("SKILLBASE_OAUTH_{name}"), *value)
            });
        let agent = Agent::builder("test")
            .environment(environment)
            .add_skill(Counter)
            .add_skill(Files)
            .add_skill(skill_of([
                raw_echo("audit", json!({ "type": "object" })).access(Access::Admin)
            ]))
            .build()
            .await
            .unwrap();
        let service = McpService::new(&agent).unwrap();
        assert!(service.notices().is_empty());
        serve(axum::Router::new().fallback_service(service)).await
    }
}

/// The status, the challenge and the body of the answer to a read.
pub async fn read(url: &str, token: &str, uri: &str) -> String {
    let response = request(url, token, "resources/read", json!({ "uri": uri }))
        .header("Host", "tools.example")
        .send()
        .await
        .unwrap();
    let challenge = response
        .headers()
        .get("www-authenticate")
        .map_or("", |value| value.to_str().unwrap())
        .to_owned();
    format!(
        "{} {challenge} {}",
        response.status(),
        response.text().await.unwrap()
    )
}
