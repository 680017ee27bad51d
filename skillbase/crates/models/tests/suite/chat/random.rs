//! Chats that are shortened, cancelled, saved and restored at random.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skillbase::prelude::*;
use skillbase::{Access, Caller, PromptMessage};
use skillbase_models::chat::{Chat, ChatErrorKind, Event};
use support::skills::{Archive, Shredder};
use support::*;

use super::judge::{check, messages, signed_reply, too_long};
use super::server::{Response, Server};
use super::wire::APIS;
use super::{next_page, stored};
use crate::provider_turns::Ledger;

const CONTEXT_BYTES: usize = 12_000;

struct Door;

/// Lets people in.
#[skill(name = "door", undocumented_params)]
impl Door {
    /// Makes the caller an admin, or a user again.
    #[tool(grants = "admin")]
    async fn switch(&self, #[inject] call: &CallContext) {
        let is_admin = call.caller().access() == Access::Admin;
        call.set_access(if is_admin {
            Access::User
        } else {
            Access::Admin
        });
    }

    /// Takes a photograph.
    #[tool(read_only)]
    async fn photo(&self) -> Reply {
        Reply::llm_output("A door.").with_media("image/png", vec![7; 300])
    }

    /// Is for admins.
    #[tool(access = "admin")]
    async fn audit(&self) {}
}

fn any_reply(api: &str, request: &Value, random: &mut fastrand::Rng) -> Response {
    let rows = format!(r#"{{"count":{}}}"#, [3, 100, 1500, 9000][random.usize(..4)]);
    let page =
        next_page(&messages(request).last().unwrap().to_string()).unwrap_or_else(|| "{}".into());
    let all = [
        ("rows", rows.as_str()),
        ("write", r#"{"entry":"a"}"#),
        ("shred", r#"{"page":1}"#),
        ("switch", "{}"),
        ("photo", "{}"),
        ("read_result_page", &page),
    ];
    let calls = Vec::from_iter((0..random.usize(1..4)).map(|_| all[random.usize(..all.len())]));
    match random.u8(..12) {
        _ if request["tools"].is_null() => signed_reply(api, request, "A summary.", &[]),
        0 => Response::status(400, &[], "Not today."),
        1 => signed_reply(api, request, "", &[("final_answer", r#"{"answer":[1]}"#)]),
        2..6 => signed_reply(api, request, &"Well. ".repeat(random.usize(1..60)), &[]),
        _ => signed_reply(api, request, ["", "On it."][random.usize(..2)], &calls),
    }
}

#[tokio::test]
async fn every_request_is_one_that_the_provider_accepts() {
    for (api, seed) in APIS
        .into_iter()
        .flat_map(|api| (0..4).map(move |seed| (api, seed)))
    {
        let (server, events) = (Server::start().await, Events::default());
        let of_model = Arc::new(Mutex::new(fastrand::Rng::with_seed(seed)));
        server.answers(
            move |request| match json!(messages(request)).to_string().len() {
                CONTEXT_BYTES.. => too_long(api),
                _ => any_reply(api, request, &mut of_model.lock().unwrap()),
            },
        );
        let agent = Agent::builder("office")
            .prompt("Be brief.")
            .add_skill(Door)
            .add_skill(Ledger(events.clone()));
        let agent = agent
            .add_skill(Archive(events.clone()))
            .add_skill(Shredder(events))
            .build()
            .await
            .unwrap();
        let session = agent.session(Caller::new("ann"));
        let model = if seed % 2 == 0 {
            server.model(api)
        } else {
            server.model(api).context_window(6000)
        };
        let set_up = |chat: Chat| match seed / 2 {
            0 => chat,
            _ => chat.summarize(|turns, mut helper| async move {
                helper.send(turns);
                Ok(helper.final_answer().await?.unwrap_or_default())
            }),
        };
        let mut chat = set_up(Chat::new(session.clone(), model.clone()).unwrap());
        let (mut random, mut shortenings) = (fastrand::Rng::with_seed(seed + 100), 0);

        for _ in 0..35 {
            let (before, is_huge) = (chat.messages().to_vec(), random.u8(..20) == 0);
            let message = PromptMessage::user("Hello. ".repeat(if is_huge {
                5000
            } else {
                random.usize(1..100)
            }));
            chat.send(if random.u8(..8) == 0 {
                message.with_media("image/png", vec![1; 90])
            } else {
                message
            });
            if random.u8(..5) == 0 {
                chat.expect::<Vec<u8>>().unwrap();
            }
            loop {
                match chat.next().await {
                    Ok(None) => break,
                    Ok(Some(Event::Shortened { .. })) => shortenings += 1,
                    Ok(Some(Event::Question(open))) if random.u8(..4) > 0 => {
                        chat.approve(open.id(), random.bool()).unwrap()
                    }
                    Ok(Some(_)) => {}
                    Err(error) if error.kind() == ChatErrorKind::ContextFull => {
                        assert!(is_huge, "{api} {seed}: {error}")
                    }
                    Err(error) if error.kind() == ChatErrorKind::NoFinalAnswer => {}
                    Err(error) => assert_has(error, &["Not today."]),
                }
                match random.u8(..100) {
                    0 => chat.cancel(),
                    1 => {
                        chat = set_up(
                            Chat::restore(session.clone(), model.clone(), stored(&chat)).unwrap(),
                        )
                    }
                    _ => {}
                }
            }
            assert!(
                chat.messages().starts_with(&before),
                "{api} {seed}: the transcript has changed"
            );
            server
                .requests()
                .iter()
                .for_each(|request| check(api, &request.body));
            if random.u8(..4) == 0 {
                chat =
                    set_up(Chat::restore(session.clone(), model.clone(), stored(&chat)).unwrap());
            }
        }
        assert!(shortenings > 3, "{api} {seed}: {shortenings}");
    }
}
