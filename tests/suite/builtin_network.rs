//! The network skills, against stand-ins that answer in each service's documented shapes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::extract::Query;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use skillbase::testing::Trial;
use skillbase::{Session, SkillSpec, registry};
use support::{said_in, *};

static IS_RESTED: AtomicBool = AtomicBool::new(false);

/// Brave's refusal, with what remains of its limits for the second and the month.
fn brave_limit(remaining: &str) -> Response {
    let headers = [
        ("x-ratelimit-remaining", remaining),
        ("x-ratelimit-reset", "0, 900000"),
    ];
    (StatusCode::TOO_MANY_REQUESTS, headers).into_response()
}

async fn stand_in(
    uri: Uri,
    headers: HeaderMap,
    Query(query): Query<HashMap<String, String>>,
) -> Response {
    assert!(
        headers["user-agent"]
            .to_str()
            .unwrap()
            .starts_with("skillbase/")
    );
    let asked = ["name", "gsrsearch", "q"]
        .into_iter()
        .find_map(|key| query.get(key))
        .map_or("", String::as_str);
    let paris = |admin1: &str, country: &str, latitude: f64| json!({ "name": "Paris", "latitude": latitude, "longitude": 2.0, "admin1": admin1, "country": country });
    let body = match (uri.path(), asked) {
        (_, "limited") => {
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "7")]).into_response();
        }
        (_, "busy") if !IS_RESTED.swap(true, Ordering::SeqCst) => return brave_limit("0, 500"),
        (_, "spent") => return brave_limit("1, 0"),
        (_, "moved") => {
            return (StatusCode::MOVED_PERMANENTLY, [("location", "/elsewhere")]).into_response();
        }
        (_, "invalid") => {
            return (StatusCode::UNPROCESSABLE_ENTITY, "The plan has ended.").into_response();
        }
        ("/v1/search", "Richmond") => {
            let richmond = |admin1: &str, code: &str| json!({ "name": "Richmond", "latitude": 1.0, "longitude": 2.0, "admin1": admin1, "country_code": code });
            json!({ "results": [richmond("Virginia", "US"), richmond("British Columbia", "CA"), richmond("California", "US"), richmond("Texas", "US")] })
        }
        ("/search", "direct") if headers["accept"].to_str().unwrap().contains("text/html") => {
            json!({ "answers": [{ "answer": "9 EUR" }], "infoboxes": [{ "infobox": "Euro", "id": "u", "content": "Money." }], "results": [{ "title": "T", "url": null }] })
        }
        ("/no/w/api.php", _) => json!({ "error": { "code": "cirrussearch-too-busy-error" } }),
        (_, "down") => return StatusCode::BAD_GATEWAY.into_response(),
        (_, "refused") => return (StatusCode::FORBIDDEN, format!("{headers:?}")).into_response(),
        (_, "garbled") => return "<html>".into_response(),
        (_, "huge") => return " ".repeat(3 << 20).into_response(),
        (_, "slow") => std::future::pending().await,
        ("/search", "nothing") => json!({ "results": [], "unresponsive_engines": [] }),
        (_, "nothing") => json!({ "batchcomplete": true, "generationtime_ms": 0.1 }),
        ("/v1/search", "Paris") => {
            json!({ "results": [paris("Île-de-France", "France", 48.9), paris("Texas", "United States", 33.7)] })
        }
        ("/v1/forecast", _)
            if query["temperature_unit"] == "fahrenheit" && query["latitude"] == "33.7" =>
        {
            json!({ "current": { "temperature_2m": 71.6, "weather_code": 95 } })
        }
        ("/v1/forecast", _) => {
            json!({ "current": { "temperature_2m": -0.3, "weather_code": 2, "wind_speed_10m": 11.7 } })
        }
        ("/fr/w/api.php", "a&b") => {
            json!({ "query": { "pages": [{ "title": "B", "index": 2, "extract": "mot ".repeat(900) }, { "title": "A", "index": 1, "extract": "Un.\nDeux." }] } })
        }
        ("/en/w/api.php", _) => json!({ "error": { "code": "ratelimited" } }),
        ("/res/v1/web/search", _) if headers["x-subscription-token"] == "brave-key" => {
            json!({ "web": { "results": [{ "title": "Q&amp;A", "url": "https://example.com/", "description": "It&#x27;s <strong>here</strong>." }] } })
        }
        ("/search", "blocked") => {
            json!({ "results": [], "unresponsive_engines": [["a", "CAPTCHA"]] })
        }
        ("/search", _) if query["format"] == "json" => {
            json!({ "results": vec![json!({ "title": "T", "url": "u", "content": "C" }); 9] })
        }
        _ => return StatusCode::BAD_REQUEST.into_response(),
    };
    axum::Json(body).into_response()
}

async fn start(skill: &str, mut config: Value) -> Session {
    let url = serve(axum::Router::new().fallback(stand_in)).await;
    config["timeout"] = json!(2);
    let config = serde_json::from_str(&config.to_string().replace("URL", &url)).unwrap();
    Trial::new(SkillSpec::new(skill).config(config))
        .start()
        .await
        .unwrap()
}

/// Asks for `arguments` with each kind of failure as its first value.
async fn check_failures(session: &Session, tool: &str, key: &str) {
    let failures = [
        ("limited", "in 7 seconds"),
        ("down", "out of order"),
        ("refused", "403"),
        ("garbled", "cannot be read"),
        ("huge", "more than"),
        ("slow", "too long"),
    ];
    for (asked, expected) in failures {
        let message = said_in(session, tool, json!({ key: asked })).await;
        assert_has(&message, &["Error: ", expected]);
        assert!(
            message.len() < 120 && !message.contains("brave-key"),
            "{message}"
        );
    }
    assert_has(
        said_in(session, tool, json!({ key: "nothing" })).await,
        &["\"nothing\""],
    );
}

#[tokio::test]
async fn weather_says_which_place_it_matched() {
    let session = start(
        "weather",
        json!({ "base_url": "URL", "geocoding_url": "URL/" }),
    )
    .await;
    assert_eq!(
        said_in(&session, "get_weather", json!({ "location": "Paris" })).await,
        "In Paris, Île-de-France, France: 0 °C, partly cloudy, wind 12 km/h."
    );
    let texas = json!({ "location": "Paris, texas", "units": "fahrenheit" });
    assert_eq!(
        said_in(&session, "get_weather", texas).await,
        "In Paris, Texas, United States: 72 °F, thunderstorms."
    );
    check_failures(&session, "get_weather", "location").await;
}

#[tokio::test]
async fn wikipedia_gives_short_summaries_in_rank_order() {
    let session = start(
        "wikipedia_search",
        json!({ "base_url": "URL/{language}", "num_results": 2 }),
    )
    .await;
    let found = said_in(
        &session,
        "search_wiki",
        json!({ "query": "a&b", "language": "fr" }),
    )
    .await;
    assert!(
        found.starts_with("A: Un. Deux.\n\nB: mot") && found.ends_with("mot…") && found.len() < 750,
        "{found}"
    );
    assert_has(
        said_in(&session, "search_wiki", json!({ "query": "a" })).await,
        &["too many requests"],
    );
    assert_has(
        said_in(
            &session,
            "search_wiki",
            json!({ "query": "a", "language": "example.com/" }),
        )
        .await,
        &["Invalid arguments"],
    );
    check_failures(&session, "search_wiki", "query").await;
}

#[tokio::test]
async fn web_search_uses_brave_or_searxng() {
    let brave = start(
        "web_search",
        json!({ "base_url": "URL", "api_key": "brave-key" }),
    )
    .await;
    assert_eq!(
        said_in(&brave, "web_search", json!({ "query": "a" })).await,
        "Q&A: It's here. (https://example.com/)"
    );
    check_failures(&brave, "web_search", "query").await;
    let searxng = start(
        "web_search",
        json!({ "searxng_url": "URL", "tool_name": "find", "num_results": 2 }),
    )
    .await;
    assert_eq!(
        said_in(&searxng, "find", json!({ "query": "a" })).await,
        "T: C (u)\nT: C (u)"
    );
    assert_has(
        said_in(&searxng, "find", json!({ "query": "blocked" })).await,
        &["did not answer"],
    );
    assert_has(
        Trial::new("web_search").start().await.unwrap_err(),
        &["BRAVE_API_KEY", "SEARXNG_URL"],
    );
}

#[tokio::test]
async fn weather_never_answers_for_another_region() {
    let session = start(
        "weather",
        json!({ "base_url": "URL", "geocoding_url": "URL" }),
    )
    .await;
    for (location, expected) in [
        ("Richmond, TX 77469, U.S.A.", &["In Richmond, Texas"][..]),
        ("Richmond, CA", &["Error", "British Columbia", "California"]),
        ("Richmond, Surrey", &["Error", "Ask which", "Virginia"]),
    ] {
        assert_has(
            said_in(&session, "get_weather", json!({ "location": location })).await,
            expected,
        );
    }
}

#[tokio::test]
async fn a_failure_says_whether_to_try_again_and_its_reason_is_logged() {
    let (logs, _guard) = Events::of_logs();
    let brave = start(
        "web_search",
        json!({ "base_url": "URL", "api_key": "brave-key" }),
    )
    .await;
    for (query, expected) in [
        ("busy", "It's here"),
        ("spent", "Do not try again"),
        ("down", "Try again later"),
        ("moved", "not at the address"),
        ("invalid", "will not help"),
        ("refused", "will not help"),
        (&"a ".repeat(51), "50 words"),
    ] {
        assert_has(
            said_in(&brave, "web_search", json!({ "query": query })).await,
            &[expected],
        );
    }
    let logged = logs.take().concat();
    assert_has(
        &logged,
        &[
            "The plan has ended.",
            "/elsewhere",
            "502",
            "x-subscription-token",
        ],
    );
    assert_lacks(&logged, &["brave-key"]);
}

#[tokio::test]
async fn searxng_s_answers_count_and_wikipedia_s_editions_are_found() {
    let searxng = start("web_search", json!({ "searxng_url": "URL" })).await;
    assert_eq!(
        said_in(&searxng, "web_search", json!({ "query": "direct" })).await,
        "Answer: 9 EUR\nEuro: Money. (u)\nT: "
    );
    let wikipedia = start("wikipedia_search", json!({ "base_url": "URL/{language}" })).await;
    assert_has(
        said_in(
            &wikipedia,
            "search_wiki",
            json!({ "query": "a", "language": "nb-no" }),
        )
        .await,
        &["too busy. Try again"],
    );
}

#[cfg(unix)]
#[tokio::test]
async fn the_gateway_turns_a_hung_or_dead_server_into_a_failed_call_and_restarts_or_ends_its_process()
 {
    let pid_file = tempfile::NamedTempFile::new().unwrap();
    let script = "echo $$ > \"$1\"; exec \"$0\" mcp 2> /dev/null";
    let config = json!({ "command": "sh", "args": ["-c", script, env!("CARGO_BIN_EXE_showcase"), pid_file.path()], "tool_prefix": "far", "request_timeout": 3 });
    let pid = || {
        std::fs::read_to_string(&pid_file)
            .unwrap()
            .trim()
            .to_owned()
    };
    let signal = |name: &str| {
        let command = format!("kill -{name} {} 2> /dev/null", pid());
        std::process::Command::new("sh")
            .args(["-c", &command])
            .status()
            .unwrap()
            .success()
    };

    let session = Trial::new("mcp_gateway")
        .config(config.clone())
        .start()
        .await
        .unwrap();
    assert_has(
        said_in(&session, "far_bump", json!({})).await,
        &[r#"{"count":1}"#],
    );
    assert_eq!(
        session
            .call("far_test_image_content", "")
            .await
            .unwrap()
            .media()[0]
            .mime(),
        "image/png"
    );
    assert_eq!(
        said_in(&session, "far_test_error_handling", json!({})).await,
        "Error: This tool always fails."
    );
    assert!(signal("STOP"));
    // `kill` returns before the process has stopped, and until then it can still answer.
    let runs = || {
        std::fs::read_to_string(format!("/proc/{}/stat", pid()))
            .is_ok_and(|stat| !stat.contains(") T "))
    };
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(30);
    while runs() {
        assert!(
            std::time::Instant::now() < deadline,
            "the server did not stop"
        );
        tokio::time::sleep(std::time::Duration::from_millis(5)).await;
    }
    assert_has(
        said_in(&session, "far_bump", json!({})).await,
        &["timed out"],
    );
    session.agent().shutdown().await;
    assert!(!signal("0"));

    let session = Trial::new("mcp_gateway")
        .config(config)
        .start()
        .await
        .unwrap();
    session.agent().check_ready().await.unwrap();
    let killed = pid();
    assert!(signal("KILL"));
    let becomes_ready = async |is_ready: bool| {
        while session.agent().check_ready().await.is_ok() != is_ready {
            assert!(
                std::time::Instant::now() < deadline,
                "its readiness did not become {is_ready}"
            );
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
    };
    becomes_ready(false).await;
    becomes_ready(true).await;
    assert_has(
        said_in(&session, "far_bump", json!({})).await,
        &[r#"{"count":1}"#],
    );
    assert_ne!(pid(), killed);
    let cut_short = async {
        tokio::time::sleep(std::time::Duration::from_millis(200)).await;
        assert!(signal("KILL"));
    };
    let (told, ()) = tokio::join!(
        said_in(&session, "far_linger", json!({ "millis": 2500 })),
        cut_short
    );
    assert_has(told, &["not answering"]);
    let silent = json!({ "command": "sleep", "args": ["600"], "request_timeout": 0.2 });
    assert_has(
        Trial::new("mcp_gateway")
            .config(silent)
            .start()
            .await
            .unwrap_err(),
        &["did not answer in time"],
    );
    assert!(registry::find("mcp-gateway").unwrap().is_multiple());
}
