//! Secrets and private details in errors.

use skillbase::mcp::{Mcp, McpService, OAuth};
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{Caller, Definition};
use support::*;

struct Safe {
    pin: Secret,
    key: Secret,
}

/// Fails in revealing ways.
#[skill(name = "safe", undocumented_params)]
impl Safe {
    /// Quotes its argument.
    #[tool]
    fn quote(text: &str) -> Result<(), String> {
        Err(format!("Nothing is filed under {text}."))
    }

    /// Quotes its own secrets.
    #[tool]
    fn spill(&self) -> Result<(), String> {
        Err(format!("{} {}", self.pin.expose(), self.key.expose()))
    }

    /// Passes a private error on in a box.
    #[tool]
    fn boxed() -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        Err(ToolError::internal("the table `staff` is locked"))?
    }
}

const PIN: &str = "860214";
const KEY: &str = "a-key-of-some-length";

async fn safe() -> Agent {
    agent_with(Safe {
        pin: Secret::new(PIN),
        key: Secret::new(KEY),
    })
    .await
}

#[tokio::test]
async fn an_error_never_confirms_a_guess_at_a_short_secret() {
    let agent = safe().await;
    let errors = async |guess: &str| {
        let escaped = format!(r#"{{"text": "\u0038{}"}}"#, &guess[1..]);
        let calls = [
            ("quote", json!({ "text": guess }).to_string()),
            ("quote", format!(r#"{{"text": {guess}}}"#)),
            ("quote", escaped),
            ("quote", json!({ "text": [guess] }).to_string()),
            (guess, String::new()),
        ];
        let mut errors = Vec::new();
        for (tool, arguments) in calls {
            errors.push(
                agent
                    .call(tool, arguments)
                    .await
                    .unwrap_err()
                    .to_string()
                    .replace(guess, "GUESS"),
            );
        }
        errors
    };
    assert_eq!(errors(PIN).await, errors("860215").await);
}

#[tokio::test]
async fn other_secrets_are_redacted_wherever_they_came_from() {
    let agent = safe().await;
    assert_eq!(
        agent.call("spill", "").await.unwrap_err().to_string(),
        "[secret] [secret]"
    );
    let long = agent
        .call("quote", json!({ "text": KEY }).to_string())
        .await
        .unwrap_err();
    assert_eq!(long.to_string(), "Nothing is filed under [secret].");
}

#[tokio::test]
async fn a_private_error_stays_private_in_a_box() {
    let (logs, _guard) = Events::of_logs();
    assert_lacks(
        safe().await.call("boxed", "").await.unwrap_err(),
        &["staff"],
    );
    assert_has(logs.take().concat(), &["the table `staff` is locked"]);
}

#[test]
fn a_key_in_a_url_is_redacted_and_the_rest_stays() {
    for (text, redacted) in [
        (
            "for url (https://a.example/v1?q=rain&key=in-a-url&n=2)",
            "for url (https://a.example/v1?q=rain&key=[secret]&n=2)",
        ),
        (
            "/mcp?exaApiKey=in-a-url: 401",
            "/mcp?exaApiKey=[secret]: 401",
        ),
        ("\"/?access_key=a.b%2F\"", "\"/?access_key=[secret]\""),
        ("query: Some(\"sig=ab\")", "query: Some(\"sig=[secret]\")"),
        ("redis://app:in-a-url@db/0", "redis://app:[secret]@db/0"),
        ("pg://me@host:a/b+c@db/0", "pg://me@host:[secret]@db/0"),
        (
            "https://abcdefghij0123456789@git/a",
            "https://[secret]@git/a",
        ),
        ("/cb#jwt=ab", "/cb#jwt=[secret]"),
        ("/?a=1&amp;passwd=ab", "/?a=1&amp;passwd=[secret]"),
        (r"/?a=1\u0026pass=ab", r"/?a=1\u0026pass=[secret]"),
    ] {
        assert_eq!(Secret::redact(text), redacted);
        assert_eq!(Secret::redact(redacted), redacted);
    }
    for plain in [
        "https://a.example:8443/?page=2&keyword=rain&country_code=DE&to=a@b.example",
        "https://a.example:8443/users/a@b.example",
        "http://[::1]:8443/@ada",
        "ssh://git@a.example/repo",
        "table://rows?key={key}",
        "Is the key=value form right?",
    ] {
        assert_eq!(Secret::redact(plain), plain);
    }
}

/// The URL of a server that hangs up on every request.
async fn rude_server() -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { while listener.accept().await.is_ok() {} });
    url
}

#[tokio::test]
async fn a_key_in_a_url_that_a_library_quotes_reaches_neither_model_nor_log() {
    let url = rude_server().await + "/?key=in-a-url";
    let failed = || async { http().get(&url).send().await };
    let told = failed().await.public().unwrap_err();
    assert_has(&told, &["?key=[secret]"]);
    let kept = failed().await.internal().unwrap_err();
    assert_has(kept.detail().unwrap(), &["?key=[secret]"]);

    let gateway = Trial::new("mcp_gateway").config(json!({ "gateway_url": url }));
    let refused = gateway.start().await.unwrap_err();
    assert_lacks(format!("{told:?} {kept:?} {refused:?}"), &["in-a-url"]);
}

#[tokio::test]
async fn a_key_in_a_skill_s_url_is_sent_and_never_shown() {
    const LONG: &str = "under-a-name-that-says-nothing";
    let asked = Events::default();
    let heard = asked.clone();
    let refuse = move |uri: axum::http::Uri| async move {
        heard.add(&uri);
        let words = format!("{uri} is refused, since {LONG} has expired");
        (axum::http::StatusCode::FORBIDDEN, words)
    };
    let url = serve(axum::Router::new().fallback(refuse)).await;
    let config = json!({ "searxng_url": format!("{url}/?token=in-a-url&k={LONG}") });
    let builder = Agent::builder("test").add_skill_with("web_search", config);
    let (agent, (logs, _guard)) = (builder.build().await.unwrap(), Events::of_logs());
    said(&agent, "web_search", json!({ "query": "rain" })).await;
    let sent = format!("/search?token=in-a-url&k={LONG}&q=rain");
    assert_has(asked.take().concat(), &[&sent]);
    let logs = logs.take().concat();
    assert_has(&logs, &["has expired"]);
    let listed = format!("{:?}", agent.skill("web_search").unwrap().config());
    assert_lacks(logs + &listed, &["in-a-url", LONG]);
}

#[tokio::test]
async fn a_key_in_the_url_of_an_issuer_s_keys_is_never_shown() {
    let issuer = rude_server().await;
    let oauth = OAuth::new(&issuer, "https://tools.example/mcp")
        .scope("use", skillbase::Access::User)
        .keys_url(format!("{issuer}/keys?key=in-a-url"));
    let debugged = format!("{oauth:?}");
    let builder = Agent::builder("test").mcp(Mcp::new().oauth(oauth));
    let service = McpService::new(&builder.build().await.unwrap()).unwrap();
    let url = serve(axum::Router::new().fallback_service(service)).await;
    let (logs, _guard) = Events::of_logs();
    let request = support::mcp::request(&url, &unsigned_token(&issuer), "tools/list", json!({}));
    request.send().await.unwrap();
    let logs = logs.take().concat();
    assert_has(&logs, &["could not be fetched"]);
    assert_lacks(logs + &debugged, &["in-a-url"]);
}

/// A token that is good enough to make a server fetch its issuer's keys.
pub fn unsigned_token(issuer: &str) -> String {
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
    let claims =
        json!({ "iss": issuer, "sub": "ann", "aud": "https://tools.example/mcp", "exp": u32::MAX });
    let parts = [json!({ "alg": "EdDSA", "kid": "1" }), claims, json!(0)];
    parts.map(|part| BASE64.encode(part.to_string())).join(".")
}

#[tokio::test]
async fn an_export_keeps_the_urls_that_its_author_wrote() {
    const ADVICE: &str = "Fetch https://a.example/?key=$MAPS_KEY first.";
    let script = skillbase::Resource::fixed("advice.md", "Advice.", ADVICE);
    let skill = Definition::new("maps", "Draws maps.").instructions(ADVICE);
    let agent = agent_with(skill.resource(script)).await;
    let (session, folder) = (
        agent.session(Caller::default()),
        tempfile::tempdir().unwrap(),
    );
    skillbase::skill_files::export(&session, folder.path(), "maps")
        .await
        .unwrap();
    for file in ["maps/SKILL.md", "maps/advice.md"] {
        let text = std::fs::read_to_string(folder.path().join(file)).unwrap();
        assert_has(text, &[ADVICE]);
    }
}

/// Runs one test of this binary in a process of its own, which has `variables` too.
pub fn run_alone(test: &str, variables: &[(&str, &str)]) -> crate::cli::Ran {
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.args([test, "--exact", "--nocapture"]);
    command.env_remove("NO_PROXY").env_remove("no_proxy");
    let ran = crate::cli::run_with(command.envs(variables.iter().copied()), b"");
    assert!(ran.out.contains("1 passed"), "{ran:?}");
    ran
}

#[tokio::test]
async fn a_panic_s_secret_stays_off_stderr_in_a_program_that_does_not_call_run() {
    if std::env::var_os("IS_ALONE").is_none() {
        let ran = run_alone(
            "redaction::a_panic_s_secret_stays_off_stderr_in_a_program_that_does_not_call_run",
            &[("IS_ALONE", "yes")],
        );
        assert_has(&ran.err, &["nothing to hide"]);
        return assert_lacks(ran.err, &[KEY]);
    }
    let explode = |arguments: serde_json::Value| async move {
        assert!(arguments.is_null(), "{arguments}");
    };
    let tool = skillbase::Tool::raw("explode", "Panics.", json!({}), explode);
    let (agent, _key) = (agent_with(skill_of([tool])).await, Secret::new(KEY));
    for text in [KEY, "nothing to hide"] {
        said(&agent, "explode", json!({ "text": text })).await;
    }
}
