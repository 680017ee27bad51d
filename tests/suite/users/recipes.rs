//! The manual's recipe for each issuer, with tokens that have the claims which that issuer's documents describe.

use serde_json::Value;
use skillbase::prelude::*;
use support::mcp::{request, send};
use support::*;

use super::issuer::*;

/// The level that a token with these claims has, or the status of its refusal.
async fn level(issuer: &Issuer, url: &str, claims: &Value, changes: Value) -> String {
    let mut claims = claims.clone();
    claims
        .as_object_mut()
        .unwrap()
        .extend(changes.as_object().unwrap().clone());
    let token = issuer.usual(claims);
    if read(url, &token, "files://private/pay")
        .await
        .contains("private pay")
    {
        return "admin".into();
    }
    read(url, &token, "files://index").await[..3].replace("200", "user")
}

async fn asked_for(url: &str) -> Value {
    send(http().get(format!("{url}/.well-known/oauth-protected-resource"))).await["scopes_supported"].take()
}

async fn check(variables: &[(&str, &str)], claims: Value, cases: &[(Value, &str)]) -> String {
    let issuer = Issuer::start().await;
    let url = issuer.server_with(variables).await;
    for (changes, expected) in cases {
        assert_eq!(
            level(&issuer, &url, &claims, changes.clone()).await,
            *expected,
            "{changes}"
        );
    }
    url
}

const APPLICATION: &str = "0b7e6c1a-52f3-4d0e-9a41-7c2d8e5f6a10";

#[tokio::test]
async fn entra() {
    let url = check(
        &[("AUDIENCES", APPLICATION), ("USER_SCOPE", "https://tools.example/mcp/use"), ("ADMIN_ROLE", "Tools.Admin")],
        json!({ "aud": APPLICATION, "scope": null, "scp": "use", "tid": "t", "oid": "o", "azp": "c", "ver": "2.0" }),
        &[
            (json!({}), "user"),
            (json!({ "roles": ["Tools.Admin"] }), "admin"),
            (json!({ "scp": "use Tools.Admin" }), "user"),
            (json!({ "scp": "other" }), "403"),
            // An ID token has the roles and no scope.
            (json!({ "scp": null, "roles": ["Tools.Admin"] }), "403"),
            (json!({ "aud": "00000003-0000-0000-c000-000000000000" }), "401"),
        ],
    )
    .await;
    assert_eq!(
        asked_for(&url).await,
        json!(["https://tools.example/mcp/use"])
    );
}

#[tokio::test]
async fn cognito() {
    check(
        &[("AUDIENCES", "client7"), ("USER_SCOPE", "https://tools.example/mcp/use"), ("ADMIN_ROLE", "admins")],
        json!({ "aud": null, "client_id": "client7", "token_use": "access", "scope": "openid https://tools.example/mcp/use", "username": "ann" }),
        &[
            (json!({}), "user"),
            (json!({ "cognito:groups": ["staff", "admins"] }), "admin"),
            (json!({ "client_id": "other", "aud": RESOURCE }), "user"),
            (json!({ "client_id": "other" }), "401"),
            (json!({ "aud": "https://other.example" }), "401"),
            (json!({ "token_use": "id", "aud": "client7" }), "401"),
            (json!({ "scope": "use" }), "403"),
        ],
    )
    .await;
}

#[tokio::test]
async fn auth0() {
    check(
        &[("USER_SCOPE", "tools:use"), ("ADMIN_ROLE", "tools:admin")],
        json!({ "sub": "auth0|17", "aud": [RESOURCE, "https://login.example/userinfo"], "azp": "c", "scope": "openid tools:use" }),
        &[
            (json!({}), "user"),
            (json!({ "permissions": ["tools:use", "tools:admin"] }), "admin"),
            (json!({ "scope": "tools:use tools:admin" }), "user"),
            (json!({ "aud": "https://login.example/userinfo" }), "401"),
        ],
    )
    .await;
}

#[tokio::test]
async fn keycloak() {
    check(
        &[("USER_SCOPE", "tools"), ("ADMIN_ROLE", "tools-admin")],
        json!({ "typ": "Bearer", "aud": [RESOURCE, "account"], "scope": "profile tools", "realm_access": { "roles": ["offline_access"] } }),
        &[
            (json!({}), "user"),
            (json!({ "realm_access": { "roles": ["tools-admin"] } }), "admin"),
            (json!({ "resource_access": { "other": { "roles": ["tools-admin"] } } }), "user"),
            (json!({ "aud": "account" }), "401"),
            (json!({ "typ": "ID" }), "401"),
        ],
    )
    .await;
}

#[tokio::test]
async fn a_claim_that_is_named_is_the_only_one_with_roles() {
    for (claim, held) in [
        (
            "https://tools.example/roles",
            json!({ "https://tools.example/roles": "Help desk" }),
        ),
        (
            "resource_access.tools.roles",
            json!({ "resource_access": { "tools": { "roles": ["Help desk"] } } }),
        ),
    ] {
        let variables = [("USER_ROLE", "Sales, Help desk"), ("ROLE_CLAIM", claim)];
        check(
            &variables,
            json!({}),
            &[(held, "user"), (json!({ "roles": ["Help desk"] }), "403")],
        )
        .await;
    }
}

#[tokio::test]
async fn a_scope_of_entra_or_cognito_makes_no_admin_under_any_domain() {
    check(
        &[("USER_SCOPE", "use"), ("ADMIN_SCOPE", "manage")],
        json!({ "scope": "use manage" }),
        &[
            (json!({}), "admin"),
            (json!({ "token_use": "access" }), "user"),
            (json!({ "tid": "t", "scp": "use manage" }), "user"),
        ],
    )
    .await;
}

#[tokio::test]
async fn only_a_user_with_the_role_is_offered_the_admins_scope_and_tools() {
    let issuer = Issuer::start().await;
    let url = issuer
        .server_with(&[
            ("USER_SCOPE", "use"),
            ("ADMIN_SCOPE", "manage"),
            ("ADMIN_ROLE", "boss"),
            ("REQUEST_SCOPES", "email"),
            ("LIST_LOCKED_TOOLS", "true"),
        ])
        .await;
    assert_eq!(asked_for(&url).await, json!(["use", "manage", "email"]));
    let (boss, clerk) = (
        issuer.usual(json!({ "roles": ["boss"] })),
        issuer.usual(json!({ "scope": "use manage" })),
    );
    assert_has(
        read(&url, &boss, "files://private/pay").await,
        &["403", r#"scope="manage""#],
    );
    assert_lacks(
        read(&url, &clerk, "files://private/pay").await,
        &["insufficient_scope", "private pay"],
    );
    let listed = async |token: &str| send(request(&url, token, "tools/list", json!({}))).await;
    assert_has(listed(&boss).await, &["audit"]);
    assert_lacks(listed(&clerk).await, &["audit"]);
    assert_eq!(
        level(
            &issuer,
            &url,
            &json!({ "scope": "manage" }),
            json!({ "roles": ["boss"] })
        )
        .await,
        "admin"
    );
}

#[tokio::test]
async fn a_role_does_not_raise_a_client_that_was_given_only_the_guests_scope() {
    let issuer = Issuer::start().await;
    let url = issuer
        .server_with(&[
            ("GUEST_SCOPE", "read"),
            ("USER_SCOPE", "use"),
            ("ADMIN_ROLE", "boss"),
        ])
        .await;
    let boss = json!({ "roles": ["boss"] });
    assert_eq!(
        level(&issuer, &url, &boss, json!({ "scope": "read" })).await,
        "403"
    );
    assert_eq!(
        level(&issuer, &url, &boss, json!({ "scope": "use" })).await,
        "admin"
    );
}
