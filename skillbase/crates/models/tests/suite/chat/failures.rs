//! Keys, errors, retries and limits.

use std::time::Duration;

use serde_json::json;
use skillbase::{Agent, Caller, Environment};
use skillbase_models::chat::{Chat, ChatErrorKind, Model};
use support::*;

use super::server::{End, Response, Server};
use super::wire::{APIS, frame, frames, history, reply};
use super::{exchange, failure};
use crate::provider_turns::office;

fn busy(status: u16) -> Response {
    Response::status(
        status,
        &["retry-after-ms: 1"],
        json!({ "error": { "message": "Busy now." } }),
    )
}

#[tokio::test]
async fn each_api_has_its_own_route_and_key() {
    let server = Server::start().await;
    let cases = [
        (
            "OPENAI_API_KEY",
            "/v1/chat/completions ",
            "authorization: Bearer ",
        ),
        ("OPENAI_API_KEY", "/v1/responses ", "authorization: Bearer "),
        ("ANTHROPIC_API_KEY", "/v1/messages ", "x-api-key: "),
        (
            "GEMINI_API_KEY",
            "/v1beta/models/m:streamGenerateContent?alt=sse ",
            "x-goog-api-key: ",
        ),
    ];
    for (api, (variable, route, header)) in APIS.into_iter().zip(cases) {
        let session = async |environment| {
            Agent::builder("a")
                .environment(environment)
                .build()
                .await
                .unwrap()
                .session(Caller::new("a"))
        };
        let model = Model::new(&format!("{api}:m")).unwrap();
        assert_has(
            Chat::new(session(Environment::empty()).await, model.clone()).unwrap_err(),
            &[variable],
        );

        let session = session(Environment::empty().with(variable, "key-of-this-test\n")).await;
        let version = if api == "gemini" { "/v1beta" } else { "/v1" };
        for suffix in ["", "/", version] {
            server.will([reply(api, "Hi.", &[])]);
            let model = model
                .clone()
                .base_url(format!("{}{suffix}", server.url))
                .parameter("seed", 7);
            exchange(&mut Chat::new(session.clone(), model).unwrap(), "Hello").await;
            let request = server.requests().remove(0);
            assert_has(
                request.head,
                &[
                    &format!("POST {route}"),
                    &format!("{header}key-of-this-test\r\n"),
                ],
            );
            assert_eq!(
                (request.body.get("tools"), &request.body["seed"]),
                (None, &json!(7))
            );
        }
    }
    assert_has(
        Model::new("antropic:m").unwrap_err(),
        &["did you mean `anthropic`?"],
    );
    assert_has(Model::new("gpt-5").unwrap_err(), &["API:NAME"]);
}

#[tokio::test]
async fn an_error_is_in_the_provider_s_words_and_without_the_key() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let error = json!({ "error": { "message": "Quota spent for sk-made-up-for-a-test." } });
    let (logs, _guard) = Events::of_logs();
    for api in APIS {
        let begun = frames(api, "Some", &[])[..2].concat();
        for response in [
            Response::status(401, &[], &error),
            Response::status(200, &[], &error),
            Response::stream([begun.clone(), frame(&error)]),
            Response::stream([
                begun.clone(),
                frame(&json!({ "type": "error", "message": error["error"]["message"] })),
            ]),
            Response::stream([begun, format!("{error:#}\n")]),
        ] {
            server.will([
                Response::status(503, &["retry-after-ms: 1"], &error),
                response,
            ]);
            let error = failure(&mut server.chat(api, &session)).await;
            assert_eq!(error.kind(), ChatErrorKind::Provider, "{api}: {error}");
            assert_has(&error, &["Quota spent for"]);
            assert_lacks(format!("{error:?}"), &["sk-made-up"]);
        }
    }
    let logs = logs.take().concat();
    assert_has(&logs, &["Quota spent for"]);
    assert_lacks(logs, &["sk-made-up"]);
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let (server, other) = (Server::start().await, Server::start().await);
    server.will([Response::status(
        307,
        &[&format!("location: {}/v1/messages", other.url)],
        "",
    )]);
    let error = failure(&mut server.chat("anthropic", &office(&Events::default()).await)).await;
    assert_has(&error, &["a redirect is not followed"]);
    assert_eq!((error.status(), other.requests().len()), (Some(307), 0));
}

#[tokio::test]
async fn a_request_is_sent_again_and_a_tool_is_not_run_again() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let call = reply("openai", "", &[("write", r#"{"entry":"a"}"#)]);
    let gemini_s = json!({ "error": { "details": [{ "retryDelay": "0.003s" }] } });
    server.will([
        busy(429),
        call,
        Response::status(529, &["retry-after: 0.002"], ""),
        Response::status(429, &[], gemini_s),
        reply("openai", "Done.", &[]),
    ]);
    let heard = exchange(&mut server.chat("openai", &session), "Hello").await;
    assert_has(
        heard,
        &["retry in 1ms", "retry in 2ms\nretry in 3ms\nDone."],
    );
    assert_eq!(events.take(), ["wrote a"]);
    let requests = server.requests();
    assert!(requests[0].body == requests[1].body && requests[2].body == requests[4].body);
}

#[tokio::test]
async fn only_what_may_pass_is_tried_again() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let shown = Response::stream(&frames("openai", "Some words", &[])[..2]);
    let cases = [
        (busy(408), 3),
        (busy(409), 3),
        (busy(500), 3),
        (busy(400), 1),
        (
            Response::status(400, &["x-should-retry: true", "retry-after-ms: 1"], ""),
            3,
        ),
        (Response::status(500, &["x-should-retry: false"], ""), 1),
        (Response::status(429, &["retry-after: 121"], ""), 1),
        (
            Response::status(429, &["retry-after: Fri, 01 Jan 2100 00:00:00 GMT"], ""),
            1,
        ),
        (Response::status(200, &[], "<html>Welcome</html>"), 1),
        (shown, 1),
    ];
    for (response, tries) in cases {
        server.will(vec![response; 4]);
        let error = failure(&mut server.chat("openai", &session)).await;
        assert_eq!(server.requests().len(), tries, "{error}");
    }
}

#[tokio::test]
async fn each_limit_ends_the_exchange_and_the_chat_goes_on() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    for api in APIS {
        let model = server.model(api).retries(0);
        let call = reply(api, "", &[("read", r#"{"year":"1999"}"#)]);
        let silent = Response::stream(&frames(api, "", &[])[..1]).ending(End::Never);
        let endless =
            Response::stream([format!("data: {}", "a".repeat(20_000))]).ending(End::Never);
        let cases = [
            (
                model.clone().idle_timeout(Duration::from_millis(500)),
                silent,
                ChatErrorKind::TimedOut,
                "U",
            ),
            (
                model.clone().max_reply_bytes(10_000),
                endless,
                ChatErrorKind::TooLarge,
                "U",
            ),
            (model, call, ChatErrorKind::TooManyTurns, "UCRCRMU"),
        ];
        for (model, response, kind, letters) in cases {
            let mut chat = Chat::new(session.clone(), model).unwrap().max_turns(2);
            server.will(vec![response; 3]);
            assert_eq!(failure(&mut chat).await.kind(), kind, "{api}");
            server.will([reply(api, "Yes.", &[])]);
            assert_eq!(exchange(&mut chat, "Still there?").await, "Yes.");
            assert_eq!(history(&server.last_body()), letters, "{api}");
        }
    }
}

#[tokio::test]
async fn a_refusal_and_a_cut_off_are_errors_and_a_pause_goes_on() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let ended = |reason: &str, calls: &[(&str, &str)]| {
        Response::stream([frames("anthropic", "So", calls)
            .concat()
            .replace("end_turn", reason)])
    };
    let call = [("write", r#"{"entry":"a"}"#)];
    for (response, kind) in [
        (ended("refusal", &call), ChatErrorKind::Refused),
        (ended("max_tokens", &[]), ChatErrorKind::CutOff),
    ] {
        server.will([response]);
        assert_eq!(
            failure(&mut server.chat("anthropic", &session))
                .await
                .kind(),
            kind
        );
    }
    server.will([
        ended("pause_turn", &[]),
        ended("max_tokens", &call),
        ended("end_turn", &[]),
    ]);
    assert_has(
        exchange(&mut server.chat("anthropic", &session), "Hello").await,
        &["SoSo", "was cut off"],
    );
    assert_eq!(
        (history(&server.last_body()).as_str(), events.take()),
        ("UMMCR", vec![])
    );
}

#[tokio::test]
async fn a_reply_that_was_given_up_or_is_empty_is_a_failure() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let call = |api| frames(api, "", &[("write", r#"{"entry":"a"}"#)]).concat();
    for (api, stream, words) in [
        (
            "openai",
            call("openai").replace(
                "data: [DONE]",
                "error: {\"message\":\"Boom.\"}\n\ndata: [DONE]",
            ),
            "Boom.",
        ),
        (
            "openai",
            call("openai").replace("\"stop\"", "\"abort\""),
            "abort",
        ),
        (
            "anthropic",
            call("anthropic").replace("end_turn", "cancelled"),
            "cancelled",
        ),
        (
            "openai",
            frames("openai", "So", &[])
                .concat()
                .replace("\"stop\"", "\"tool_calls\""),
            "no call",
        ),
        ("gemini", frames("gemini", "", &[]).concat(), "said nothing"),
    ] {
        server.will([Response::stream([stream])]);
        assert_has(failure(&mut server.chat(api, &session)).await, &[words]);
        assert!(events.take().is_empty());
    }
}

#[tokio::test]
async fn a_model_that_takes_no_images_is_asked_again_without_them() {
    let draw = skillbase::Tool::raw("draw", "Draws.", json!({}), |_| async {
        skillbase::Reply::new().with_media("image/png", *b"dot")
    });
    let (server, session) = (
        Server::start().await,
        agent_with(skill_of([draw]))
            .await
            .session(Caller::default()),
    );
    for api in APIS {
        let refusal = Response::status(
            400,
            &[],
            json!({ "error": "Image input is not supported." }),
        );
        server.will([
            reply(api, "", &[("draw", "{}")]),
            refusal,
            reply(api, "Done.", &[]),
        ]);
        assert_has(
            exchange(&mut server.chat(api, &session), "Hello").await,
            &["Done."],
        );
        let requests = server.requests();
        assert_has(&requests[1].body, &["ZG90"]);
        assert_lacks(&requests[2].body, &["ZG90"]);
        assert_has(&requests[2].body, &["takes no images"]);
    }
}

#[tokio::test]
async fn what_was_shown_of_a_broken_reply_is_kept_until_the_chat_is_cleared() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let mut chat = server.chat("openai", &session);
    server.will([
        Response::stream(&frames("openai", "Once upon", &[])[..2]),
        reply("openai", "A time.", &[]),
        reply("openai", "Hi.", &[]),
    ]);
    failure(&mut chat).await;
    exchange(&mut chat, "Go on").await;
    assert_eq!(history(&server.last_body()), "UMU");
    chat.clear();
    exchange(&mut chat, "Hello").await;
    assert_eq!(history(&server.last_body()), "U");
}

#[tokio::test]
async fn a_paused_reply_that_is_left_keeps_no_call_of_the_provider_s_own() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let paused = frames("anthropic", "So", &[("web_search", "{}")])
        .concat()
        .replace("tool_use", "server_tool_use")
        .replace("end_turn", "pause_turn");
    server.will([
        Response::stream([paused]),
        busy(400),
        reply("anthropic", "Hi.", &[]),
    ]);
    let mut chat = server.chat("anthropic", &session);
    failure(&mut chat).await;
    exchange(&mut chat, "Never mind").await;
    assert_eq!(history(&server.last_body()), "UMMU");
}

#[tokio::test]
async fn a_key_in_the_base_url_is_sent_and_never_shown() {
    const LONG: &str = "a-key-that-is-only-in-a-base-url";
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let query = format!("?key=in-a-url&k={LONG}");
    let words = format!("/v1/chat/completions{query} is busy for {LONG}");
    server.will(vec![
        Response::status(503, &["retry-after-ms: 1"], words);
        3
    ]);
    let model = server.model("openai");
    let model = model.base_url(format!("{}{query}", server.url));
    let (mut chat, (logs, _guard)) = (Chat::new(session, model).unwrap(), Events::of_logs());
    let error = failure(&mut chat).await;
    assert_has(&server.requests()[0].head, &[&query]);
    assert_has(&error, &["is busy"]);
    let shown = format!("{error:?} {chat:?} {}", logs.take().concat());
    assert_lacks(shown, &["in-a-url", LONG]);
}

#[tokio::test]
async fn images_stay_after_an_error_that_is_not_about_them() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let mut chat = Chat::new(session, server.model("openai").retries(0)).unwrap();
    let photo = || skillbase::PromptMessage::user("Look.").with_media("image/png", *b"dot");
    server.will([reply("openai", "A dot.", &[])]);
    chat.send(photo());
    super::go_on(&mut chat).await;
    for (status, words) in [
        (400, "This provisioned deployment is gone."),
        (429, "Too many images a minute."),
        (503, "The model llama-vision is loading."),
    ] {
        server.will([Response::status(status, &[], json!({ "error": words }))]);
        assert_has(failure(&mut chat).await, &[words]);
    }

    // The image that the user asks about is never left out.
    server.will(vec![
        Response::status(
            400,
            &[],
            json!({ "error": "The image is damaged." })
        );
        2
    ]);
    chat.send(photo());
    assert_has(super::hear(&mut chat).await.1.unwrap(), &["damaged"]);
    server.will([reply("openai", "Yes.", &[])]);
    exchange(&mut chat, "Well?").await;
    assert_eq!(server.last_body().to_string().matches("ZG90").count(), 1);
}

#[tokio::test]
async fn thinking_whose_signature_is_refused_is_left_out() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let error = json!({ "error": { "message": "messages.1.content.0: Invalid `signature` in `thinking` block" } });
    server.will([
        reply("anthropic", "Hi.", &[]),
        Response::status(400, &[], error),
        reply("anthropic", "Yes.", &[]),
    ]);
    let mut chat = server.chat("anthropic", &session);
    exchange(&mut chat, "Hello").await;
    exchange(&mut chat, "Well?").await;
    let has_thinking = server
        .requests()
        .into_iter()
        .map(|request| request.body.to_string().contains("Hmm."));
    assert_eq!(Vec::from_iter(has_thinking), [false, true, false]);
}

#[tokio::test]
async fn the_newest_models_failures_are_explained_and_not_repeated() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let error = json!({ "error": { "message": "Function tools with reasoning_effort are not supported in /v1/chat/completions." } });
    server.will([Response::status(400, &[], error)]);
    assert_has(
        failure(&mut server.chat("openai", &session)).await,
        &["`openai-responses:m`"],
    );

    server.will([Response::stream([frames("gemini", "", &[])
        .concat()
        .replace("STOP", "CONTINUATION")])]);
    assert_eq!(
        failure(&mut server.chat("gemini", &session)).await.kind(),
        ChatErrorKind::CutOff
    );
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_file_that_no_server_has_taken_does_not_stop_later_messages() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    server.answers(|request| match request.to_string().contains("file_data") {
        true => Response::status(400, &[], "Invalid content type."),
        false => reply("openai", "Yes.", &[]),
    });
    let mut chat = server.chat("openai", &session);
    chat.send(skillbase::PromptMessage::user("Read it.").with_media("application/pdf", *b"pdf"));
    assert_eq!(
        exchange(&mut chat, "Never mind.").await,
        "retry in 0ns\nYes."
    );
    assert_eq!(chat.history().len(), 3);
}
