//! Joining streams, however they are split, cut or imitated.

use serde_json::{Value, json};
use skillbase_models::chat::{Chat, ChatErrorKind};
use support::*;

use super::server::{End, Response, Server};
use super::wire::{APIS, SIGNATURE, delta, frame, frames, history, reply};
use super::{exchange, failure};
use crate::provider_turns::office;

const WORDS: &str = "Voilà, 語 🦀.";
const CALLS: [(&str, &str); 2] = [
    ("write", r#"{"entry":"é\n🦀"}"#),
    ("read", r#"{"year":"1999"}"#),
];
const HEARD: &str = "Voilà, 語 🦀.\n-> write {\"entry\":\"é\\n🦀\"}\n<- Wrote é\n🦀.\n\n-> read {\"year\":\"1999\"}\n<- Year 1999.\nDone.";

#[tokio::test]
async fn a_stream_means_the_same_split_at_every_byte_and_with_any_line_ending() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    for api in APIS {
        let (whole, model) = (frames(api, WORDS, &CALLS).concat(), server.model(api));
        let sent_back = async |first: Response| {
            server.will([first, reply(api, "Done.", &[])]);
            let mut chat = Chat::new(session.clone(), model.clone()).unwrap();
            assert_eq!(exchange(&mut chat, "Hello").await, HEARD, "{api}");
            assert_eq!(
                (chat.usage().input_tokens, chat.usage().output_tokens),
                (20, 10),
                "{api}"
            );
            server.last_body()
        };
        let expected = sent_back(Response::stream([&whole])).await;
        assert_eq!(history(&expected), "UMCCRR", "{api}");
        assert_has(&expected, &[SIGNATURE, "Be brief."]);

        let dressed = format!(
            "\u{feff}: hello\n\n{}",
            whole.replace("data: ", "data:").trim_end()
        );
        for text in [
            whole.clone(),
            whole.replace('\n', "\r\n"),
            whole.replace('\n', "\r"),
            dressed,
        ] {
            assert_eq!(
                sent_back(Response::stream(text.as_bytes().chunks(1))).await,
                expected,
                "{api}"
            );
        }
        for size in 2..64 {
            assert_eq!(
                sent_back(Response::stream(whole.as_bytes().chunks(size))).await,
                expected,
                "{api} by {size}"
            );
        }
    }
}

#[tokio::test]
async fn a_stream_that_is_cut_at_any_event_runs_no_call() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    for api in APIS {
        let all = frames(api, WORDS, &CALLS);
        // After Chat Completions' finish reason come only its usage and `[DONE]`.
        let needed = all.len() - if api == "openai" { 2 } else { 0 };
        let mut chat = Chat::new(session.clone(), server.model(api).retries(0)).unwrap();
        for (at, end) in (0..needed).flat_map(|at| [(at, End::Clean), (at, End::Dropped)]) {
            let next = all[at].as_bytes();
            for more in [&[], &next[..next.len() / 2]] {
                server.will([Response::stream([all[..at].concat().as_bytes(), more]).ending(end)]);
                let error = failure(&mut chat).await;
                assert_eq!(
                    error.kind(),
                    ChatErrorKind::Connection,
                    "{api} at {at}: {error}"
                );
                assert!(events.take().is_empty());
                assert_lacks(json!(chat.messages()), &["write"]);
            }
        }
    }
}

#[tokio::test]
async fn the_habits_of_servers_that_imitate_chat_completions_are_understood() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let piece = |index: Option<u8>, id: Option<&str>, name: Option<&str>, arguments: Value| json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } });
    let (write, a, b) = (
        Some("write"),
        json!(r#"{"entry":"a"}"#),
        json!(r#"{"entry":"b"}"#),
    );
    let (start, end_a, end_b) = (json!(r#"{"entry":"#), json!(r#""a"}"#), json!(r#""b"}"#));
    let habits = [
        vec![
            piece(None, Some("x"), write, a.clone()),
            piece(None, Some("y"), write, b.clone()),
        ],
        vec![
            piece(Some(0), Some("x"), write, a.clone()),
            piece(Some(0), Some("y"), write, b.clone()),
        ],
        vec![
            piece(None, None, write, a.clone()),
            piece(None, None, write, json!({ "entry": "b" })),
        ],
        vec![
            piece(Some(0), Some("x"), write, start.clone()),
            piece(Some(1), Some("y"), write, start),
            piece(Some(0), Some(""), Some(""), end_a),
            piece(Some(1), Some("y"), write, end_b),
        ],
    ];
    for pieces in habits {
        let frames = pieces
            .iter()
            .map(|piece| frame(&delta(json!({ "tool_calls": [piece] }))));
        server.will([
            Response::stream(frames.chain(["data: [DONE]\n\n".into()])),
            reply("openai", "Done.", &[]),
        ]);
        exchange(&mut server.chat("openai", &session), "Hello").await;
        assert_eq!(events.take(), ["wrote a", "wrote b"], "{pieces:?}");
        assert_eq!(history(&server.last_body()), "UCCRR");
    }
}

#[tokio::test]
async fn a_server_may_send_the_whole_reply_at_once() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let whole = json!({ "choices": [{ "message": { "role": "assistant", "content": "Hi." }, "finish_reason": "stop" }] });
    server.will([Response::status(200, &[], format!("{whole:#}"))]);
    assert_eq!(
        exchange(&mut server.chat("openai", &session), "Hello").await,
        "Hi."
    );
}

#[tokio::test]
async fn broken_arguments_reach_the_model_as_an_error_in_a_valid_history() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    for api in &APIS[..3] {
        server.will([
            reply(api, "", &[("write", r#"{"entry": "a"#), ("write", "")]),
            reply(api, "Sorry.", &[]),
        ]);
        let heard = exchange(&mut server.chat(api, &session), "Hello").await;
        assert_eq!(heard.matches("<- failed").count(), 2, "{heard}");
        assert_eq!(history(&server.last_body()), "UCCRR", "{api}");
    }
}

#[tokio::test]
async fn a_call_is_one_call_when_its_id_changes_or_its_last_piece_repeats_it() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let (name, arguments) = (json!("write"), json!(r#"{"entry":"a"}"#));
    let piece = |id: Value, name: &Value, arguments: &Value| json!({ "index": 0, "id": id, "function": { "name": name, "arguments": arguments } });
    for pieces in [
        [
            piece(json!("x"), &name, &Value::Null),
            piece(json!("y"), &Value::Null, &arguments),
        ],
        [
            piece(json!("x"), &name, &arguments),
            piece(Value::Null, &name, &arguments),
        ],
    ] {
        // One server counts its chunks in the index of the choice.
        let frames = (7..).zip(&pieces).map(|(index, piece)| {
            frame(&json!({ "choices": [{ "index": index, "delta": { "tool_calls": [piece] } }] }))
        });
        server.will([
            Response::stream(frames.chain(["data: [DONE]\n\n".into()])),
            reply("openai", "Done.", &[]),
        ]);
        exchange(&mut server.chat("openai", &session), "Hello").await;
        assert_eq!(
            (events.take(), history(&server.last_body())),
            (vec!["wrote a".to_owned()], "UCR".to_owned())
        );
    }
}

/// The entries that are written for these pieces of `write`, each an index, an id, a name and arguments.
async fn written(pieces: &[(Value, &str, &str, &str)]) -> Vec<String> {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let frames = pieces.iter().map(|(index, id, name, arguments)| {
        let piece = json!({ "index": index, "id": id, "function": { "name": name, "arguments": arguments } });
        frame(&delta(json!({ "tool_calls": [piece] })))
    });
    server.will([
        Response::stream(frames.chain(["data: [DONE]\n\n".into()])),
        reply("openai", "Done.", &[]),
    ]);
    let heard = exchange(&mut server.chat("openai", &session), "Hello").await;
    assert_lacks(heard, &["failed"]);
    let written = events.take();
    assert_eq!(
        history(&server.last_body()).matches('C').count(),
        written.len()
    );
    written
}

#[tokio::test]
async fn pieces_that_have_one_meaning_are_read_and_a_call_that_is_streamed_twice_runs_once() {
    let (a, b, w) = (r#"{"entry":"a"}"#, r#"{"entry":"b"}"#, "write");
    let (start, end_a, end_b) = (r#"{"entry":"#, r#""a"}"#, r#""b"}"#);
    let at = |index: i8, id, name, arguments| (json!(index), id, name, arguments);
    let once = [
        vec![at(0, "x", w, a), at(1, "x", w, r#"{ "entry": "a" }"#)],
        vec![at(0, "x", w, a), at(0, "x", w, a)],
        vec![at(0, "", w, a), at(0, "", w, a)],
        vec![at(0, "x", w, ""), at(1, "x", w, a)],
        vec![
            at(0, "x", w, start),
            at(0, "", "", end_a),
            at(0, "x", w, ""),
            at(0, "", "", start),
            at(0, "", "", end_a),
        ],
        vec![at(0, "x", w, start), at(0, "", "", end_a), at(0, "", "", a)],
        vec![
            at(0, "x", w, r#"{"en"#),
            at(0, "", "", start),
            at(0, "", "", a),
            at(0, "", "", a),
        ],
        vec![
            at(0, "x", w, r#"{"en"#),
            at(1, "x", w, start),
            at(2, "x", w, a),
        ],
        vec![
            at(0, "x", w, ""),
            at(1, "", "", start),
            at(2, "", "", end_a),
            at(3, "", "", ""),
        ],
        vec![
            at(-1, "x", w, "{}"),
            at(-1, "", "", start),
            at(-1, "", "", end_a),
        ],
        vec![at(0, "x", w, a), at(0, "", "", "{}")],
        vec![at(0, "x", w, "{}"), at(0, "x", w, a)],
        vec![at(0, "x", w, a), at(0, "x", w, "{}")],
        vec![at(0, "x", w, "{}"), at(0, "", w, a)],
        vec![at(0, "x", w, "{}"), at(1, "x", w, a)],
        vec![at(0, "x", w, "{}"), at(1, "", "", a)],
        vec![at(0, "x", w, ""), at(1, "", "", ""), at(2, "", "", a)],
        vec![at(0, "x", w, ""), at(1, "x", "", ""), at(2, "x", "", a)],
        vec![at(0, "x", w, ""), at(1, "", w, a)],
        vec![
            at(0, "x", w, ""),
            at(0, "y", w, start),
            at(0, "z", w, end_a),
        ],
        vec![
            at(0, "x", "wr", ""),
            at(0, "", "ite", ""),
            (json!("0"), "", "", a),
        ],
    ];
    for pieces in once {
        assert_eq!(written(&pieces).await, ["wrote a"], "{pieces:?}");
    }
    let both = [
        vec![at(0, "x", w, a), at(1, "x", w, b)],
        vec![at(0, "x", w, a), at(0, "y", w, b)],
        vec![
            at(0, "x", w, start),
            at(0, "y", w, start),
            at(0, "x", "", end_a),
            at(0, "y", "", end_b),
        ],
        vec![
            at(0, "x", w, ""),
            at(1, "x", w, ""),
            at(0, "x", "", a),
            at(1, "x", "", b),
        ],
        vec![
            at(0, "x", w, a),
            at(1, "y", w, b),
            at(2, "x", w, a),
            at(3, "y", w, b),
        ],
    ];
    for pieces in both {
        assert_eq!(written(&pieces).await, ["wrote a", "wrote b"], "{pieces:?}");
    }
    assert_eq!(
        written(&[at(0, "x", w, a), at(1, "y", w, a)]).await,
        ["wrote a"; 2]
    );
}

#[tokio::test]
async fn a_call_that_is_sent_twice_with_one_id_runs_once_in_every_api() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    for api in APIS {
        let twice = frames(api, "", &[CALLS[1]; 2])
            .concat()
            .replace(r#""c1""#, r#""c0""#);
        let twice = twice.replace(r#""functionCall":{"#, r#""functionCall":{"id":"read","#);
        server.will([Response::stream([twice]), reply(api, "Done.", &[])]);
        exchange(&mut server.chat(api, &session), "Hello").await;
        assert_eq!(
            (events.take().len(), history(&server.last_body())),
            (1, "UCR".to_owned()),
            "{api}"
        );
    }
}

#[tokio::test]
async fn arguments_over_the_limit_are_refused_and_are_not_sent_back() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let list = format!("[{}0]", "0,".repeat(2_200_000));
    for api in APIS {
        let stream = frames(api, "", &[("write", r#"{"a":1234567}"#)]).concat();
        let stream = if api == "gemini" || api == "openai-responses" {
            stream.replace("1234567", &list)
        } else {
            stream.replace("12345", &list).replace("67}", "}")
        };
        server.will([Response::stream([stream]), reply(api, "Sorry.", &[])]);
        let mut chat = server.chat(api, &session);
        if api == "gemini" {
            assert_eq!(failure(&mut chat).await.kind(), ChatErrorKind::TooLarge);
        } else {
            assert_has(exchange(&mut chat, "Hello").await, &["too large", "Sorry."]);
        }
        assert!(json!(chat.save()).to_string().len() < 5000, "{api}");
    }
}

#[tokio::test]
async fn blocks_that_share_an_index_are_all_kept() {
    let events = Events::default();
    let (server, session) = (Server::start().await, office(&events).await);
    let mut stream = frames("anthropic", "On it.", &CALLS)
        .concat()
        .replace(r#""c1""#, r#""c0""#);
    (1..4)
        .for_each(|index| stream = stream.replace(&format!(r#""index":{index}"#), r#""index":0"#));
    server.will([Response::stream([stream]), reply("anthropic", "Done.", &[])]);
    exchange(&mut server.chat("anthropic", &session), "Hello").await;
    assert_eq!(
        (events.take().len(), history(&server.last_body())),
        (2, "UMCCRR".to_owned())
    );
}

#[tokio::test]
async fn arguments_that_nest_deeply_leave_a_chat_that_opens() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let deep = format!(r#"{{"entry":{}{}}}"#, "[".repeat(124), "]".repeat(124));
    server.will([
        reply("anthropic", "", &[("write", &deep)]),
        reply("anthropic", "Sorry.", &[]),
    ]);
    let mut chat = server.chat("anthropic", &session);
    exchange(&mut chat, "Hello").await;
    assert_eq!(super::stored(&chat).history().len(), 2);
}
