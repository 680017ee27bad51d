//! OAuth against a stand-in issuer, whose tokens can be wrong in any way. `interop/test_oauth.py` has a real one.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{SystemTime, UNIX_EPOCH};

use aws_lc_rs::signature::{Ed25519KeyPair, KeyPair};
use axum::http::{StatusCode, Uri};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use serde_json::Value;
use skillbase::mcp::{Mcp, McpService, OAuth};
use skillbase::prelude::*;
use skillbase::{Access, Environment};
use support::mcp::{request, send};
use support::skills::{Counter, Files};
use support::*;

const RESOURCE: &str = "https://tools.example/mcp";
const METADATA: &str =
    r#"resource_metadata="https://tools.example/.well-known/oauth-protected-resource/mcp""#;

#[derive(Default)]
struct State {
    url: Mutex<String>,
    /// The number that each key is made from is its ID too.
    keys: Mutex<Vec<u8>>,
    fetches: AtomicUsize,
    is_down: AtomicBool,
}

struct Issuer(Arc<State>);

fn key(number: u8) -> Ed25519KeyPair {
    Ed25519KeyPair::from_seed_unchecked(&[number; 32]).unwrap()
}

fn now() -> u64 {
    SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs()
}

impl Issuer {
    async fn start() -> Self {
        let state = Arc::new(State {
            keys: vec![1].into(),
            ..State::default()
        });
        let shared = state.clone();
        let answer = move |uri: Uri| async move {
            let url = shared.url.lock().unwrap().clone();
            let public = |number: &u8| json!({ "kty": "OKP", "crv": "Ed25519", "kid": number.to_string(), "x": BASE64.encode(key(*number).public_key()) });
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

    fn url(&self) -> String {
        self.0.url.lock().unwrap().clone()
    }

    /// A valid token, but for `changes`, in which null removes a claim.
    fn token(&self, header: Value, signer: u8, changes: Value) -> String {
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

    fn usual(&self, changes: Value) -> String {
        self.by_key(1, changes)
    }

    fn by_key(&self, number: u8, changes: Value) -> String {
        self.token(
            json!({ "alg": "EdDSA", "kid": number.to_string() }),
            number,
            changes,
        )
    }

    /// A server that is set up by variables alone.
    async fn server(&self) -> String {
        let variables = [
            ("ISSUER", &*self.url()),
            ("RESOURCE", RESOURCE),
            ("USER_SCOPE", "use"),
            ("ADMIN_SCOPE", "manage"),
            ("CLAIMS", "tenant"),
            ("AUDIENCES", "api://tools"),
        ];
        let environment = variables
            .iter()
            .fold(Environment::empty(), |all, (name, value)| {
                all.with(format!("SKILLBASE_OAUTH_{name}"), *value)
            });
        let agent = Agent::builder("test")
            .environment(environment)
            .add_skill(Counter)
            .add_skill(Files)
            .build()
            .await
            .unwrap();
        let service = McpService::new(&agent).unwrap();
        assert!(service.notices().is_empty());
        serve(axum::Router::new().fallback_service(service)).await
    }
}

/// The status, the challenge and the body of the answer to a read.
async fn read(url: &str, token: &str, uri: &str) -> String {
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

#[tokio::test]
async fn only_a_token_that_its_issuer_signed_for_this_server_is_taken() {
    let issuer = Issuer::start().await;
    let url = issuer.server().await;
    let metadata =
        send(http().get(format!("{url}/.well-known/oauth-protected-resource/mcp"))).await;
    assert_eq!(
        (&metadata["resource"], &metadata["authorization_servers"]),
        (&json!(RESOURCE), &json!([issuer.url()]))
    );
    let bare = http().post(&url).send().await.unwrap();
    assert_eq!(
        bare.headers()["www-authenticate"],
        format!(r#"Bearer {METADATA}, scope="use""#)
    );

    let unsigned = issuer.token(json!({ "alg": "none" }), 1, json!({}));
    let refused = [
        (issuer.usual(json!({ "exp": now() - 30 })), "expired"),
        (issuer.usual(json!({ "exp": null })), "no `exp`"),
        (issuer.usual(json!({ "nbf": now() + 600 })), "not valid yet"),
        (
            issuer.usual(json!({ "aud": "https://other.example/mcp" })),
            "another audience",
        ),
        (issuer.usual(json!({ "aud": null })), "no `aud`"),
        (issuer.usual(json!({ "aud": [] })), ""),
        (issuer.usual(json!({ "aud": 7 })), ""),
        (
            issuer.usual(json!({ "iss": "https://other.example" })),
            "another issuer",
        ),
        (issuer.usual(json!({ "sub": "" })), "no `sub`"),
        (
            issuer.token(json!({ "alg": "EdDSA", "kid": "1" }), 2, json!({})),
            "not signed by its issuer",
        ),
        (
            issuer.token(json!({ "alg": "RS256", "kid": "1" }), 1, json!({})),
            "not signed by its issuer",
        ),
        (
            issuer.token(json!({ "alg": "HS256", "kid": "1" }), 1, json!({})),
            "key pair",
        ),
        (
            format!("{}.", unsigned.rsplit_once('.').unwrap().0),
            "not a signed JWT",
        ),
        ("opaque".to_owned(), "not a signed JWT"),
    ];
    for (token, says) in refused {
        assert_has(
            read(&url, &token, "files://index").await,
            &["401", r#"error="invalid_token""#, METADATA, says],
        );
    }
    let taken = [
        issuer.usual(json!({ "aud": ["other", "api://tools"] })),
        issuer.usual(json!({ "scope": null, "scp": ["use"] })),
        issuer.token(json!({ "alg": "EdDSA" }), 1, json!({})),
    ];
    for token in taken {
        assert_has(
            read(&url, &token, "files://index").await,
            &["200 OK", "the index"],
        );
    }
    assert_eq!(issuer.0.fetches.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn scopes_are_access_levels_and_a_refreshed_token_is_the_same_caller() {
    let issuer = Issuer::start().await;
    let url = issuer.server().await;
    let lacking = |scope: &str| {
        format!(r#"403 Forbidden Bearer error="insufficient_scope", {METADATA}, scope="{scope}""#)
    };
    assert_has(
        read(
            &url,
            &issuer.usual(json!({ "scope": "user" })),
            "files://index",
        )
        .await,
        &[&lacking("use")],
    );
    assert_has(
        read(&url, &issuer.usual(json!({})), "files://private/pay").await,
        &[&lacking("manage")],
    );
    assert_has(
        read(
            &url,
            &issuer.usual(json!({ "scope": "manage" })),
            "files://private/pay",
        )
        .await,
        &["private pay"],
    );

    let bump = async |changes: Value, handle: &Option<String>| {
        let params = json!({ "name": "bump", "arguments": { "conversation": handle } });
        send(request(&url, &issuer.usual(changes), "tools/call", params)).await
    };
    let handle = handle_in(&bump(json!({ "jti": "1" }), &None).await);
    assert_has(
        bump(json!({ "jti": "2", "exp": now() + 900 }), &handle).await,
        &["Count is 2"],
    );
    for other in [json!({ "sub": "bob" }), json!({ "tenant": "south" })] {
        assert_has(bump(other, &handle).await, &["has no conversation"]);
    }
}

#[tokio::test]
async fn a_stream_of_notices_ends_with_its_token() {
    let issuer = Issuer::start().await;
    let url = issuer.server().await;
    // The issuer's clock may be 5 seconds off, so this one has 8 left.
    let token = issuer.usual(json!({ "exp": now() + 3 }));
    let filter = json!({ "notifications": { "toolsListChanged": true } });
    let listening = request(&url, &token, "subscriptions/listen", filter)
        .send()
        .await
        .unwrap();
    let older = crate::safety::Older::start(&url, &token)
        .await
        .listen()
        .await;
    let both = async {
        (
            listening.text().await.unwrap(),
            older.error_for_status().unwrap().text().await.unwrap(),
        )
    };
    let (heard, _) = tokio::time::timeout(std::time::Duration::from_secs(60), both)
        .await
        .unwrap();
    assert_has(heard, &["acknowledged"]);
}

#[tokio::test]
async fn a_new_key_is_fetched_and_an_issuer_that_is_down_is_not_a_bad_token() {
    let issuer = Issuer::start().await;
    let (warm, cold) = (issuer.server().await, issuer.server().await);
    assert_has(
        read(&warm, &issuer.usual(json!({})), "files://index").await,
        &["200 OK"],
    );
    issuer.0.keys.lock().unwrap().push(2);
    assert_has(
        read(&warm, &issuer.by_key(2, json!({})), "files://index").await,
        &["200 OK"],
    );
    for made_up in 3..9 {
        assert_has(
            read(&warm, &issuer.by_key(made_up, json!({})), "files://index").await,
            &["401"],
        );
    }
    assert_eq!(issuer.0.fetches.load(Ordering::SeqCst), 2);

    issuer.0.is_down.store(true, Ordering::SeqCst);
    assert_has(
        read(&warm, &issuer.usual(json!({})), "files://index").await,
        &["200 OK"],
    );
    assert_has(
        read(&cold, &issuer.usual(json!({})), "files://index").await,
        &["503"],
    );
    assert_has(read(&cold, "opaque", "files://index").await, &["401"]);
}

#[tokio::test]
async fn a_faulty_setting_is_refused_at_the_start() {
    let agent_with = async |variable: &str| {
        let environment = Environment::empty().with(variable, "https://login.example");
        Agent::builder("test")
            .environment(environment)
            .build()
            .await
            .unwrap()
    };
    for alone in ["SKILLBASE_OAUTH_ISSUER", "SKILLBASE_OAUTH_USER_SCOPE"] {
        assert_has(
            McpService::new(&agent_with(alone).await).unwrap_err(),
            &["SKILLBASE_OAUTH_RESOURCE"],
        );
    }
    let agent = agent_with("OTHER").await;
    let usual = || OAuth::new("https://login.example", RESOURCE);
    let cases = [
        (OAuth::new("http://login.example", RESOURCE), "https://"),
        (OAuth::new("https://login.example", "tools"), "not a URL"),
        (usual().scope("a b", Access::User), "one scope"),
        (
            usual()
                .scope("all", Access::User)
                .scope("all", Access::Admin),
            "for two access levels",
        ),
        (usual().claim("jti"), "changes with each token"),
    ];
    for (oauth, says) in cases {
        assert_has(
            McpService::with_settings(&agent, Mcp::new().oauth(oauth)).unwrap_err(),
            &[says],
        );
    }
}
