//! Chats that outgrow the model's context.

use serde_json::{Value, json};
use skillbase::prelude::*;
use skillbase::{Caller, Disclosure, PromptMessage, Session};
use skillbase_models::chat::{Chat, ChatError, ChatErrorKind, Event, Script};
use support::skills::Archive;
use support::*;

use super::judge::{check, messages, signed_reply, too_long};
use super::server::{Response, Server};
use super::wire::{APIS, reply};
use super::{exchange, failure, next_page, stored};
use crate::provider_turns::office;

async fn archive() -> Session {
    agent_with(Archive(Events::default()))
        .await
        .session(Caller::new("ann"))
}

fn bytes(request: &Value) -> usize {
    json!(messages(request)).to_string().len()
}

/// A model with a context of 8,000 bytes, which calls `rows` when it is asked to.
async fn small_model(api: &'static str) -> Server {
    let server = Server::start().await;
    server.answers(
        move |request| match messages(request).last().unwrap().to_string() {
            _ if bytes(request) > 8000 => too_long(api),
            last if last.contains("A few rows") => {
                signed_reply(api, request, "", &[("rows", r#"{"count":40}"#)])
            }
            last if last.contains("Many rows") => {
                signed_reply(api, request, "", &[("rows", r#"{"count":4000}"#)])
            }
            _ => signed_reply(api, request, "Yes.", &[]),
        },
    );
    server
}

#[tokio::test]
async fn a_long_chat_is_seldom_refused_and_mostly_extends_its_last_request() {
    for api in APIS {
        let server = small_model(api).await;
        let mut chat = server.chat(api, &archive().await);
        for _ in 0..100 {
            assert!(exchange(&mut chat, "A few rows").await.ends_with("Yes."));
        }
        let requests = Vec::from_iter(server.requests().into_iter().map(|request| request.body));
        requests.iter().for_each(|request| check(api, request));
        let misses = requests
            .windows(2)
            .filter(|pair| !messages(&pair[1]).starts_with(messages(&pair[0])))
            .count();
        assert!(
            (1..35).contains(&misses) && requests.len() == 200 + misses,
            "{api}: {misses} of {}",
            requests.len()
        );
        assert_eq!(chat.history().len(), 200);
        assert_lacks(
            json!(chat.save())["messages"].clone(),
            &["left out", "was cut"],
        );
    }
}

#[tokio::test]
async fn with_a_window_no_request_is_refused_even_after_a_restore() {
    let (server, session) = (small_model("openai").await, archive().await);
    let model = server.model("openai").context_window(2000);
    let mut chat = Chat::new(session.clone(), model.clone()).unwrap();
    for message in ["A few rows", "Many rows", "Hello"].repeat(20) {
        assert!(exchange(&mut chat, message).await.ends_with("Yes."));
        chat = Chat::restore(session.clone(), model.clone(), stored(&chat)).unwrap();
    }
    assert!(
        server
            .requests()
            .iter()
            .all(|request| bytes(&request.body) <= 8000)
    );

    chat.send("Hello. ".repeat(2000));
    assert_eq!(
        chat.next().await.unwrap_err().kind(),
        ChatErrorKind::ContextFull
    );
    assert!(server.requests().is_empty());
}

#[tokio::test]
async fn one_large_result_or_message_does_not_push_the_conversation_out() {
    for api in APIS {
        let server = small_model(api).await;
        let mut chat = server.chat(api, &archive().await);
        exchange(&mut chat, "My case is number 77.").await;
        chat.send("Hello. ".repeat(2000));
        let error = super::hear(&mut chat).await.1.unwrap();
        assert_eq!(error.kind(), ChatErrorKind::ContextFull, "{api}: {error}");
        assert!(server.requests().len() < 6);

        assert!(exchange(&mut chat, "Many rows").await.ends_with("Yes."));
        assert_has(server.last_body(), &["number 77", "page 1 of"]);
    }
}

#[tokio::test]
async fn the_pages_of_a_result_that_was_cut_to_fit_are_the_whole_of_it() {
    let text = String::from_iter((0..1500).map(|number| format!("é{number}🦀 ")));
    for disclosure in [Disclosure::Full, Disclosure::Search] {
        let agent = Agent::builder("test")
            .disclosure(disclosure)
            .add_skill(skill_of([raw_echo(
                "echo",
                json!({ "type": "object", "properties": { "text": { "type": "string" } } }),
            )]));
        let session = agent.build().await.unwrap().session(Caller::new("ann"));
        let script = Script::new()
            .call("echo", json!({ "text": text }))
            .fail(ChatErrorKind::ContextFull, "Full.")
            .say("I see.");
        let mut chat = Chat::new(session.clone(), script.model()).unwrap();
        exchange(&mut chat, "Echo.").await;

        let mut read = String::new();
        loop {
            let page = script.last_message();
            read += page.rsplit_once("\n[The result was cut").unwrap().0;
            let Some(arguments) = next_page(&page) else {
                break;
            };
            match disclosure {
                Disclosure::Search => script.call(
                    "call_tool",
                    format!(r#"{{"name":"read_result_page","arguments":{arguments}}}"#),
                ),
                _ => script.call("read_result_page", arguments),
            };
            script.say("I see.");
            chat = Chat::restore(session.clone(), script.model(), stored(&chat)).unwrap();
            exchange(&mut chat, "Go on.").await;
        }
        assert_eq!(read, json!({ "text": text }).to_string());
    }
}

#[tokio::test]
async fn a_hook_sums_up_what_is_left_out_and_its_failure_ends_nothing() {
    let (script, given) = (Script::new(), Events::default());
    let seen = given.clone();
    let chat = Chat::new(office(&Events::default()).await, script.model()).unwrap();
    let mut chat = chat.summarize(move |turns, mut helper| {
        seen.add(&turns);
        async move {
            helper.send(turns);
            Ok(helper.final_answer().await?.unwrap_or_default())
        }
    });
    let mut overflow = async |summary: Result<&str, ChatError>| {
        script
            .call("write", json!({ "entry": "case 77" }))
            .say("Noted. ".repeat(200));
        exchange(&mut chat, "Write it down.").await;
        script.fail(ChatErrorKind::ContextFull, "Full.");
        summary
            .map_or_else(
                |error| script.fail(error.kind(), "No."),
                |summary| script.say(summary),
            )
            .say("Yes.");
        chat.send("Well?");
        let Ok(Some(Event::Shortened { summary, .. })) = chat.next().await else {
            panic!()
        };
        assert_eq!(super::go_on(&mut chat).await, "Yes.");
        assert_eq!(summary.as_deref(), Some("It is case 77."));
    };
    overflow(Ok("It is case 77.")).await;
    assert_has(
        &given.take()[0],
        &[
            "user: Write it down.\ncall: write {\"entry\":\"case 77\"}\nresult: Wrote case 77.\nassistant: Noted.",
        ],
    );
    assert_has(
        script.last_message(),
        &["summary of them: It is case 77.", "Well?"],
    );
    assert_lacks(&script.requests()[3], &["tools", "Be brief."]);

    overflow(Err(skillbase_models::chat::Model::new("").unwrap_err())).await;
    assert_has(&given.take()[0], &["came before: It is case 77."]);
}

#[tokio::test]
async fn each_server_s_words_for_a_full_context_are_known() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let error = |message: &str| json!({ "error": { "message": message } }).to_string();
    for (status, body, is_full) in [
        (400, error("This model's maximum context length is 8192 tokens."), true),
        (500, json!({ "error": { "type": "exceed_context_size_error", "message": "No." } }).to_string(), true),
        (400, json!({ "object": "error", "message": "The prompt is longer than the maximum model length of 4096" }).to_string(), true),
        (400, error("Input is too long for requested model."), true),
        (400, error("This model's maximum prompt length is 131072"), true),
        (413, "<html>Request Entity Too Large</html>".to_owned(), true),
        (429, error("Too many tokens, please wait before trying again."), false),
        (400, error("max_tokens must be at least 1"), false),
    ] {
        server.will([Response::status(status, &[], &body)]);
        let mut chat = Chat::new(session.clone(), server.model("openai").retries(0)).unwrap();
        assert_eq!(failure(&mut chat).await.kind() == ChatErrorKind::ContextFull, is_full, "{body}");
    }
}

#[tokio::test]
async fn a_reply_that_ran_out_of_context_makes_the_next_request_shorter() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let cut = super::wire::frames("anthropic", "Once", &[])
        .concat()
        .replace("end_turn", "model_context_window_exceeded");
    server.will([
        reply("anthropic", &"Well. ".repeat(200), &[]),
        Response::stream([cut]),
        reply("anthropic", "Yes.", &[]),
    ]);
    let mut chat = server.chat("anthropic", &session);
    exchange(&mut chat, "First").await;
    assert_eq!(failure(&mut chat).await.kind(), ChatErrorKind::CutOff);
    exchange(&mut chat, "Go on").await;
    assert_lacks(server.last_body(), &["First"]);
}

#[tokio::test]
async fn a_history_with_files_moves_to_any_api() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let photo = PromptMessage::user("It broke.")
        .with_media("image/png", [1, 2, 3])
        .with_media("application/pdf", [4, 5, 6]);
    let mut history = vec![
        PromptMessage::assistant("Welcome."),
        PromptMessage::assistant("What is wrong?"),
        photo,
        PromptMessage::assistant("I see."),
    ];
    for api in APIS {
        server.answers(move |request| {
            match messages(request)
                .last()
                .unwrap()
                .to_string()
                .contains("a.csv")
            {
                true => signed_reply(api, request, "", &[("write", r#"{"entry":"a"}"#)]),
                false => signed_reply(api, request, "Done.", &[]),
            }
        });
        let mut chat = server.chat(api, &session);
        chat.add_history(history).unwrap();
        chat.send(PromptMessage::user(api).with_file("a.csv", "text/csv", "x,y"));
        super::go_on(&mut chat).await;
        let request = server.last_body();
        check(api, &request);
        assert_has(request, &["AQID", "BAUG", "`a.csv`:\\nx,y"]);
        history = stored(&chat).history();
    }
    assert_eq!(history.len(), 11);
    assert_eq!(
        history[0],
        PromptMessage::assistant("Welcome.\n\nWhat is wrong?")
    );
    assert_eq!(history[1].media()[1].bytes(), [4, 5, 6]);
}

#[tokio::test]
async fn a_message_that_cannot_be_sent_leaves_the_chat_as_it_was() {
    let script = Script::new().call("shred", json!({ "page": 1 }));
    let mut chat = Chat::new(office(&Events::default()).await, script.model()).unwrap();
    exchange(&mut chat, "Shred it.").await;
    for (message, words) in [
        (
            PromptMessage::user("Look.").with_media("image/tiff", [1]),
            "image/png",
        ),
        (
            PromptMessage::user("Look.").with_media("image/png", []),
            "is empty",
        ),
        (PromptMessage::user(" "), "is empty"),
        (PromptMessage::assistant("Hello."), "add_history"),
    ] {
        chat.send(message);
        assert_has(chat.next().await.unwrap_err(), &[words]);
        assert!(chat.question().is_some());
    }
}

#[tokio::test]
async fn a_large_message_that_was_cancelled_does_not_push_the_conversation_out() {
    let server = small_model("openai").await;
    let mut chat = server.chat("openai", &archive().await);
    exchange(&mut chat, "My case is number 77.").await;
    chat.send("Hello. ".repeat(8000));
    assert!(matches!(
        chat.next().await,
        Ok(Some(Event::Shortened { .. }))
    ));
    assert_eq!(exchange(&mut chat, "Well?").await, "Yes.");
    assert_has(server.last_body(), &["number 77"]);
}

#[tokio::test]
async fn turns_that_do_not_fit_one_request_are_summed_up_in_parts_and_the_summary_stays() {
    let script = Script::new();
    (0..99).for_each(|_| _ = script.say("In short."));
    let chat = Chat::new(archive().await, script.model().context_window(2000)).unwrap();
    let mut chat = chat.summarize(|turns, mut helper| async move {
        helper.send(turns);
        Ok(helper.final_answer().await?.unwrap_or_default())
    });
    let said = |number| {
        [
            PromptMessage::user(format!("Case {number}. {}", "So. ".repeat(99))),
            PromptMessage::assistant("Well. ".repeat(30)),
        ]
    };
    chat.add_history((0..40).flat_map(said)).unwrap();
    exchange(&mut chat, "Go on.").await;
    let sent = json!(script.requests());
    (0..40).for_each(|number| assert_has(&sent, &[&format!("Case {number}.")]));

    exchange(&mut chat, &"Long. ".repeat(1050)).await;
    assert_has(script.last_message(), &["summary of them: In short."]);
}
