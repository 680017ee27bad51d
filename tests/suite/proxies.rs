//! A proxy in the environment, and servers on loopback.

use axum::http::{StatusCode, Uri};
use axum::response::Redirect;
use skillbase::Caller;
use skillbase::chat::{Chat, Model};
use skillbase::mcp::{Mcp, McpService, OAuth};
use skillbase::prelude::*;
use skillbase::testing::Trial;
use support::*;

use crate::redaction::{run_alone, unsigned_token};

/// A server that refuses every request, and the paths that it was asked for.
async fn listener() -> (String, Events) {
    let asked = Events::default();
    let heard = asked.clone();
    let refuse = move |uri: Uri| async move {
        heard.add(uri.path());
        StatusCode::BAD_REQUEST
    };
    (serve(axum::Router::new().fallback(refuse)).await, asked)
}

/// Has each of the library's HTTP clients send a request to `url`.
async fn use_each_client(url: &str) {
    let oauth = OAuth::new(url, "https://tools.example/mcp")
        .scope("use", skillbase::Access::User)
        .keys_url(format!("{url}/keys"));
    let builder = Agent::builder("test")
        .mcp(Mcp::new().oauth(oauth))
        .add_skill_with("web_search", json!({ "searxng_url": url }));
    let agent = builder.build().await.unwrap();
    said(&agent, "web_search", json!({ "query": "rain" })).await;

    let model = Model::new("openai:m").unwrap().base_url(url);
    let mut chat = Chat::new(agent.session(Caller::default()), model).unwrap();
    chat.send("Hello");
    chat.next().await.unwrap_err();

    let gateway = Trial::new("mcp_gateway").config(json!({ "gateway_url": format!("{url}/mcp") }));
    gateway.start().await.unwrap_err();

    let own = serve(axum::Router::new().fallback_service(McpService::new(&agent).unwrap())).await;
    let request = support::mcp::request(&own, &unsigned_token(url), "tools/list", json!({}));
    request.send().await.unwrap();
}

#[tokio::test]
async fn no_client_reaches_loopback_through_a_proxy() {
    // A process cannot safely change its own variables, so the clients run in another.
    if let Ok(url) = std::env::var("SERVER_ON_LOOPBACK") {
        return use_each_client(&url).await;
    }
    let ((proxy, proxied), (server, asked)) = (listener().await, listener().await);
    for (variable, host) in [("HTTP_PROXY", "127.0.0.1"), ("ALL_PROXY", "localhost")] {
        let (proxy, url) = (proxy.clone(), server.replace("127.0.0.1", host));
        let run = move || {
            run_alone(
                "proxies::no_client_reaches_loopback_through_a_proxy",
                &[(variable, &proxy), ("SERVER_ON_LOOPBACK", &url)],
            )
        };
        tokio::task::spawn_blocking(run).await.unwrap();
        assert_eq!(proxied.take(), [""; 0]);
        assert_has(
            asked.take().join(" "),
            &["/search", "/v1/chat/completions", "/mcp", "/keys"],
        );
    }
}

#[tokio::test]
async fn the_gateway_follows_a_redirect_only_within_its_server() {
    let (other, asked_of_other) = listener().await;
    let asked = Events::default();
    let heard = asked.clone();
    let redirect = move |uri: Uri| async move {
        heard.add(uri.path());
        Redirect::temporary(if uri.path() == "/mcp" {
            "/mcp/"
        } else {
            &other
        })
    };
    let url = serve(axum::Router::new().fallback(redirect)).await;
    let gateway = Trial::new("mcp_gateway").config(json!({ "gateway_url": format!("{url}/mcp") }));
    gateway.start().await.unwrap_err();
    assert_eq!(asked.take()[..2], ["/mcp", "/mcp/"]);
    assert_eq!(asked_of_other.take(), [""; 0]);
}

#[tokio::test]
async fn the_environment_s_key_goes_only_to_the_server_that_the_environment_names() {
    const ELSEWHERE: &str = "http://models.example/v1";
    if std::env::var_os("IS_ALONE").is_some() {
        let agent = Agent::builder("test").build().await.unwrap();
        let model = Model::new("openai:m").unwrap().base_url(ELSEWHERE);
        let mut chat = Chat::new(agent.session(Caller::default()), model).unwrap();
        chat.send("Hello");
        return println!("{}", chat.next().await.unwrap_err());
    }
    let keys = Events::default();
    let heard = keys.clone();
    let refuse = move |headers: axum::http::HeaderMap| async move {
        heard.add(format!("{:?}", headers.get("authorization")));
        StatusCode::UNAUTHORIZED
    };
    let proxy = serve(axum::Router::new().fallback(refuse)).await;
    for (named, is_sent, advice) in [
        (
            "http://other.example/v1",
            false,
            "OPENAI_BASE_URL to its URL",
        ),
        (ELSEWHERE, true, "check the key"),
    ] {
        let proxy = proxy.clone();
        let run = move || {
            run_alone(
                "proxies::the_environment_s_key_goes_only_to_the_server_that_the_environment_names",
                &[
                    ("IS_ALONE", "yes"),
                    ("HTTP_PROXY", &proxy),
                    ("OPENAI_API_KEY", "a-key"),
                    ("OPENAI_BASE_URL", named),
                ],
            )
        };
        let ran = tokio::task::spawn_blocking(run).await.unwrap();
        assert_has(ran.out, &[advice]);
        assert_eq!(keys.take()[0].contains("a-key"), is_sent);
    }
}
