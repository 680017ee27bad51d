//! What a chat counts, and where it stops.

use serde_json::{Value, json};
use skillbase::prelude::*;
use skillbase::{Caller, Tool};
use skillbase_models::chat::{Chat, ChatErrorKind, Event, Script};
use support::*;

use super::server::{End, Response, Server};
use super::wire::{APIS, frames};
use super::{exchange, failure, stored};
use crate::provider_turns::office;

const WRITE: (&str, &str) = ("write", r#"{"entry":"a"}"#);

#[tokio::test]
async fn calls_that_would_pass_the_budget_do_not_run_even_after_a_restore() {
    let (events, script) = (
        Events::default(),
        Script::new()
            .calls([WRITE; 2])
            .say("Done.")
            .calls([WRITE; 2]),
    );
    let session = office(&events).await;
    let mut chat = Chat::new(session.clone(), script.model())
        .unwrap()
        .call_budget(3);
    exchange(&mut chat, "Write.").await;
    let mut chat = Chat::restore(session, script.model(), stored(&chat))
        .unwrap()
        .call_budget(3);
    let error = failure(&mut chat).await;
    assert_eq!(error.kind(), ChatErrorKind::OverBudget);
    assert_has(
        error,
        &["used 2 of its budget of 3 tool calls, and its next step needs 2;"],
    );
    assert_eq!((events.take().len(), chat.usage().tool_calls), (2, 2));

    script.say("I see.");
    exchange(&mut chat, "Why?").await;
    assert_has(json!(script.requests().pop()), &["budget is used up"]);
}

#[tokio::test]
async fn a_request_that_would_pass_the_budget_is_not_sent() {
    let script = Script::new();
    (0..50).for_each(|_| _ = script.calls([WRITE]));
    let mut chat = Chat::new(office(&Events::default()).await, script.model())
        .unwrap()
        .token_budget(3000);
    assert_eq!(failure(&mut chat).await.kind(), ChatErrorKind::OverBudget);
    assert!(
        (2000..3100).contains(&chat.usage().total_tokens()),
        "{:?}",
        chat.usage()
    );
    let sent = script.requests().len();
    chat.clear();
    let error = failure(&mut chat.token_budget(2000)).await;
    assert_eq!(error.kind(), ChatErrorKind::OverBudget);
    assert_has(error, &["of 2000 tokens; raise the budget"]);
    assert_eq!(script.requests().len(), sent);
}

#[tokio::test]
async fn a_reply_that_is_cancelled_or_breaks_off_is_counted() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    for (api, end) in APIS
        .into_iter()
        .flat_map(|api| [(api, End::Never), (api, End::Dropped)])
    {
        let all = frames(api, &"Word ".repeat(40), &[]);
        server.will([Response::stream(&all[..20]).ending(end)]);
        let mut chat = server.chat(api, &session);
        chat.send("Hello");
        while !matches!(chat.next().await.unwrap(), Some(Event::Text(_))) {}
        match end {
            End::Never => chat.cancel(),
            _ => assert!(super::hear(&mut chat).await.1.is_some()),
        }
        let usage = Chat::restore(session.clone(), server.model(api), stored(&chat))
            .unwrap()
            .usage();
        match api {
            "anthropic" => assert_eq!((usage.input_tokens, usage.cached_tokens), (10, 6)),
            _ => assert!(
                usage.input_tokens == 0 && usage.estimated_tokens > 100,
                "{api}: {usage:?}"
            ),
        }
    }
}

#[tokio::test]
async fn a_finished_reply_has_no_estimate_and_tells_cache_writes_from_reads() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let counts = r#""cache_creation_input_tokens":7,"input_tokens":4"#;
    server.will([Response::stream([frames(
        "anthropic",
        &"Word ".repeat(40),
        &[],
    )
    .concat()
    .replace(r#""input_tokens":4"#, counts)])]);
    let mut chat = server.chat("anthropic", &session);
    exchange(&mut chat, "Hello").await;
    let usage = chat.usage();
    assert_eq!(
        (
            usage.input_tokens,
            usage.cached_tokens,
            usage.cache_write_tokens,
            usage.total_tokens()
        ),
        (17, 6, 7, 22)
    );
}

#[tokio::test]
async fn a_chat_inside_a_tool_keeps_to_the_outer_budget() {
    let (events, inner) = (
        Events::default(),
        Script::new().calls([WRITE]).say("Wrote.").calls([WRITE]),
    );
    let (clerk, model) = (office(&events).await, inner.model());
    let delegate = Tool::raw(
        "delegate",
        "Asks the clerk.",
        json!({ "type": "object" }),
        move |_: Value, call: CallContext| {
            let mut chat = Chat::new(clerk.clone(), model.clone())
                .unwrap()
                .within(&call);
            async move {
                chat.send("Write.");
                chat.final_answer::<String>().await.public()
            }
        },
    );
    let session = agent_with(skill_of([delegate.destructive()]))
        .await
        .session(Caller::new("ann"));
    let outer = Script::new()
        .call("delegate", "{}")
        .call("delegate", "{}")
        .say("Done.");
    let mut chat = Chat::new(session, outer.model()).unwrap().call_budget(3);
    chat.send("Go.");
    let mut own_tokens = 0;
    while let Some(event) = chat.next().await.unwrap() {
        if let Event::Usage(usage) = event {
            own_tokens += usage.total_tokens();
        }
    }
    assert_has(outer.last_message(), &["budget of 3 tool calls"]);
    assert_eq!((events.take().len(), chat.usage().tool_calls), (1, 3));
    assert!(chat.usage().total_tokens() > own_tokens + 300);
}

#[tokio::test]
async fn chats_that_run_side_by_side_do_not_all_spend_the_same_tokens() {
    let server = Server::start().await;
    let counted = frames("openai", "Yes.", &[])
        .concat()
        .replace(r#""prompt_tokens":10"#, r#""prompt_tokens":4000"#);
    server.answers(move |_| Response::stream([&counted]));
    let (clerk, model) = (office(&Events::default()).await, server.model("openai"));
    let delegate = Tool::raw(
        "delegate",
        "Asks the clerk.",
        json!({ "type": "object" }),
        move |_: Value, call: CallContext| {
            let mut chat = Chat::new(clerk.clone(), model.clone())
                .unwrap()
                .within(&call);
            async move {
                chat.send("Word".repeat(4000));
                chat.final_answer::<String>().await.public()
            }
        },
    );
    let session = agent_with(skill_of([delegate.read_only()]))
        .await
        .session(Caller::new("ann"));
    let outer = Script::new().calls([("delegate", "{}"); 8]).say("Done.");
    exchange(
        &mut Chat::new(session, outer.model())
            .unwrap()
            .token_budget(7000),
        "Go.",
    )
    .await;
    assert_eq!(server.requests().len(), 1);
}

#[tokio::test]
async fn a_budget_goes_by_the_server_s_own_count_and_stops_retries() {
    let (server, session) = (Server::start().await, office(&Events::default()).await);
    let start =
        frames("anthropic", "", &[])[0].replace(r#""input_tokens":4"#, r#""input_tokens":4000"#);
    server.answers(move |_| Response::stream([&start]).ending(End::Dropped));
    let mut chat = server.chat("anthropic", &session).token_budget(4100);
    assert_eq!(
        (failure(&mut chat).await.kind(), server.requests().len()),
        (ChatErrorKind::OverBudget, 1)
    );

    server.answers(|request| {
        let count = format!(r#""prompt_tokens":{}"#, request.to_string().len() / 2);
        Response::stream([frames("openai", "Yes.", &[])
            .concat()
            .replace(r#""prompt_tokens":10"#, &count)])
    });
    let mut chat = server.chat("openai", &session).token_budget(10_000);
    exchange(&mut chat, "Hello").await;
    chat.send("Word".repeat(7000));
    assert_eq!(
        chat.next().await.unwrap_err().kind(),
        ChatErrorKind::OverBudget
    );
}
