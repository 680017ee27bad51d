//! Which access tokens are taken.

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::Value;
use skillbase::mcp::{Mcp, McpService, OAuth};
use skillbase::prelude::*;
use skillbase::{Access, Environment};
use support::mcp::{request, send};
use support::*;

use super::issuer::*;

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
    // The first bad signature may have been made with a new key.
    assert_eq!(issuer.0.fetches.load(Ordering::SeqCst), 2);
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
        (
            usual()
                .scope("api://a/use", Access::User)
                .scope("https://b.example/use", Access::Admin),
            "for two access levels",
        ),
        (usual().request_scope("a\"b"), "one scope"),
        (usual().role(" ", Access::Admin), "is empty"),
        (
            usual()
                .role("staff", Access::User)
                .scope("manage", Access::Admin),
            "SKILLBASE_OAUTH_ADMIN_ROLE",
        ),
        (
            usual().scope("api://shop/manage", Access::Admin),
            "every user of a client",
        ),
        (
            OAuth::new("https://login.microsoftonline.com/t/v2.0", RESOURCE)
                .scope("manage", Access::Admin),
            "every user of a client",
        ),
        (
            OAuth::new("https://cognito-idp.eu-west-1.amazonaws.com/p", RESOURCE)
                .scope("manage", Access::Admin),
            "every user of a client",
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

/// Moves the clock on, which stays running so that no request times out by it.
async fn pass(seconds: u64) {
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(seconds)).await;
    tokio::time::resume();
}

#[tokio::test]
async fn a_withdrawn_key_stops_working_and_a_replaced_one_starts() {
    let issuer = Issuer::start().await;
    let url = issuer.server().await;
    let by_key =
        async |number| read(&url, &issuer.by_key(number, json!({})), "files://index").await;
    assert_has(by_key(1).await, &["200 OK"]);

    *issuer.0.keys.lock().unwrap() = vec![2];
    pass(610).await;
    assert_has(by_key(1).await, &["401", "not signed by its issuer"]);

    *issuer.0.keys.lock().unwrap() = vec![12];
    pass(61).await;
    assert_has(by_key(12).await, &["200 OK"]);
    assert_has(by_key(2).await, &["401"]);

    issuer.0.is_down.store(true, Ordering::SeqCst);
    pass(3600).await;
    assert_has(by_key(12).await, &["200 OK"]);
    pass(86_400).await;
    assert_has(by_key(12).await, &["503"]);
}

#[tokio::test]
async fn two_spellings_of_a_url_are_one_audience() {
    let issuer = Issuer::start().await;
    let url = issuer.server().await;
    for (audience, status) in [
        ("https://tools.example/mcp/", "200"),
        ("HTTPS://Tools.Example:443/mcp", "200"),
        ("https://tools.example/MCP", "401"),
        ("https://tools.example:8443/mcp", "401"),
        ("http://tools.example/mcp", "401"),
        ("https://tools.example/", "401"),
    ] {
        let answer = read(
            &url,
            &issuer.usual(json!({ "aud": audience })),
            "files://index",
        )
        .await;
        assert!(answer.starts_with(status), "{audience}: {answer}");
    }
}

#[tokio::test]
async fn the_log_says_what_was_expected_and_what_came() {
    let issuer = Issuer::start().await;
    let url = issuer.server().await;
    let (log, _guard) = Events::of_logs();
    for (changes, expected, got) in [
        (
            json!({ "iss": "https://sts.example/" }),
            &*issuer.url(),
            "https://sts.example/",
        ),
        (json!({ "aud": "4c1d" }), RESOURCE, "4c1d"),
        (json!({ "exp": 1234567 }), "`exp` after", "1234567"),
        (json!({ "scope": "email" }), "manage", "email"),
    ] {
        let token = issuer.usual(changes);
        read(&url, &token, "files://index").await;
        let lines = log.take().join("\n");
        assert_has(&lines, &["an access token was refused", expected, got]);
        assert_lacks(&lines, &[&token]);
    }
}

#[tokio::test]
async fn the_log_says_that_a_role_needs_the_usual_scope_too() {
    let issuer = Issuer::start().await;
    let variables = [("USER_SCOPE", "use"), ("ADMIN_ROLE", "boss")];
    let url = issuer.server_with(&variables).await;
    let (log, _guard) = Events::of_logs();
    let token = issuer.usual(json!({ "scope": "email", "roles": ["boss"] }));
    read(&url, &token, "files://index").await;
    let lines = log.take().join("\n").replace('\\', "");
    assert_has(lines, &[r#"admin: scopes ["use"], roles ["boss"]"#]);
}
