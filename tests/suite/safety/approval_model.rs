//! Approvals, answers, repeats and cancellations in random order, over two replicas and every host that can ask.
//!
//! Each question is about an amount of its own. A model says which are open, and the payments must be exactly those that
//! it expects: none without its own yes, none twice, and none lost.

use std::collections::HashMap;

use serde_json::Value;
use skillbase::chat::{Chat, SavedChat};
use skillbase::providers::{Provider, Turn};
use skillbase::{Answer, PendingCall};

use super::clients::{call, rpc, verdict};
use super::store::FragileStore;
use super::*;
use crate::chat::server::Server;
use crate::chat::wire::reply;
use crate::platform::Platform;

const CALLERS: [&str; 2] = ["ann", "bob"];
const STEPS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Act {
    Yes,
    No,
    Cancel,
}

/// What the other side holds of a question.
enum Held {
    Mcp(Value),
    OlderMcp {
        client: Older,
        request: u64,
        question: Value,
        stream: reqwest::Response,
    },
    Phone {
        global_data: Value,
        id: String,
    },
    Pending(PendingCall),
    Turn(Turn),
    Chat(Box<SavedChat>),
}

struct Asked {
    held: Held,
    caller: &'static str,
    /// The one replica that can take its answer, if the other cannot.
    only_on: Option<usize>,
    is_open: bool,
}

struct World {
    events: Events,
    store: Option<FragileStore>,
    replicas: Vec<Replica>,
    model: Server,
    /// The session of each caller's older client, by the replica whose store has it.
    sessions: HashMap<(&'static str, usize), Older>,
    /// The question about an amount is at that index.
    asked: Vec<Asked>,
}

impl World {
    async fn new(store: Option<FragileStore>) -> Self {
        let (events, model) = (Events::default(), Server::start().await);
        let mut world = Self {
            events,
            store,
            model,
            replicas: Vec::new(),
            sessions: HashMap::new(),
            asked: Vec::new(),
        };
        world.replicas = vec![world.start_replica().await, world.start_replica().await];
        world
    }

    async fn start_replica(&self) -> Replica {
        let builder = self
            .store
            .iter()
            .cloned()
            .fold(desk(&self.events), AgentBuilder::session_store);
        Replica::start(builder).await
    }

    async fn restart(&mut self, on: usize) {
        self.replicas[on] = self.start_replica().await;
        self.sessions
            .retain(|(_, replica), _| self.store.is_some() || *replica != on);
        self.asked
            .iter_mut()
            .for_each(|asked| asked.is_open &= asked.only_on != Some(on));
    }

    fn wipe(&mut self) {
        if let Some(store) = &self.store {
            store.wipe();
            self.sessions.clear();
            self.asked
                .iter_mut()
                .for_each(|asked| asked.is_open = false);
        }
    }

    async fn ask(&mut self, host: usize, caller: &'static str, on: usize) {
        let (replica, token) = (self.replicas[on].clone(), format!("{caller}.user"));
        let (session, arguments) = (
            replica.agent.session(Caller::new(caller)),
            json!({ "amount": self.asked.len() }),
        );
        let held = match host {
            0 => Held::Mcp(
                call(&replica.mcp, &token, "pay", arguments).await["result"]["requestState"]
                    .clone(),
            ),
            1 => {
                let key = (caller, if self.store.is_some() { 0 } else { on });
                let client = match self.sessions.get(&key) {
                    Some(client) => client.with(&replica.mcp, &token),
                    None => Older::start(&replica.mcp, &token).await,
                };
                self.sessions.insert(key, client.clone());
                let (request, mut stream) = client
                    .begin(
                        "tools/call",
                        json!({ "name": "pay", "arguments": arguments }),
                    )
                    .await;
                let question = next_message(&mut stream).await["id"].clone();
                Held::OlderMcp {
                    client,
                    request,
                    question,
                    stream,
                }
            }
            2 => {
                let mut phone = Platform::dial(&replica.voice, caller).await;
                let id = crate::platform::question_id(&phone.call("pay", arguments).await);
                Held::Phone {
                    global_data: phone.global_data,
                    id,
                }
            }
            3 => Held::Pending(
                session
                    .call("pay", arguments.to_string())
                    .await
                    .unwrap_err()
                    .pending()
                    .unwrap()
                    .clone(),
            ),
            4 => {
                let reply = json!({ "content": [{ "type": "tool_use", "id": "1", "name": "pay", "input": arguments }] });
                Held::Turn(Provider::anthropic().run(&session, &reply).await.unwrap())
            }
            _ => {
                self.model
                    .will([reply("openai", "", &[("pay", &arguments.to_string())])]);
                let mut chat = self.model.chat("openai", &session);
                chat.send("Pay.");
                while chat.next().await.unwrap().is_some() {}
                Held::Chat(Box::new(chat.save()))
            }
        };
        let only_on = (self.store.is_none() || host == 1).then_some(on);
        self.asked.push(Asked {
            held,
            caller,
            only_on,
            is_open: true,
        });
    }

    /// Tells whether it paid.
    async fn answer(&mut self, amount: usize, act: Act, caller: &'static str, on: usize) -> bool {
        let (replica, token, asked) = (
            &self.replicas[on],
            format!("{caller}.user"),
            &mut self.asked[amount],
        );
        let takes_effect =
            asked.is_open && caller == asked.caller && asked.only_on.is_none_or(|only| only == on);
        let (session, is_yes) = (replica.agent.session(Caller::new(caller)), act == Act::Yes);
        match &mut asked.held {
            Held::Mcp(state) => {
                let response = if act == Act::Cancel {
                    json!({ "action": "cancel" })
                } else {
                    verdict(is_yes)
                };
                let again = json!({ "name": "pay", "arguments": { "amount": amount }, "requestState": state, "inputResponses": { "approval": response } });
                rpc(&replica.mcp, &token, "tools/call", again).await;
            }
            Held::OlderMcp {
                client,
                request,
                question,
                stream,
            } => {
                let message = match act {
                    Act::Cancel => {
                        json!({ "method": "notifications/cancelled", "params": { "requestId": request } })
                    }
                    _ => json!({ "id": question, "result": verdict(is_yes) }),
                };
                client.with(&replica.mcp, &token).post(message).await;
                if takes_effect && act != Act::Cancel {
                    next_message(stream).await;
                }
            }
            Held::Phone { global_data, id } => {
                let mut phone = Platform::dial(&replica.voice, caller).await;
                phone.global_data = global_data.clone();
                let said = json!({ "question_id": id, "answer": is_yes.to_string(), "declined": act == Act::Cancel });
                phone.call("skillbase_answer_question", said).await;
            }
            Held::Pending(pending) => match act {
                Act::Yes => _ = session.resume(pending).await,
                Act::No => {
                    _ = session
                        .answer(pending, [("approval", Answer::Decline)])
                        .await
                }
                Act::Cancel => _ = session.withdraw(pending).await,
            },
            Held::Turn(stored) => {
                let (mut turn, pending) = (stored.clone(), &stored.pending()[0]);
                match act {
                    Act::Yes => turn.approve(&session, pending).await,
                    Act::No => {
                        turn.answer(&session, pending, [("approval", Answer::Decline)])
                            .await
                    }
                    Act::Cancel => turn.deny(&session, pending, "not today").await,
                }
            }
            Held::Chat(saved) => {
                self.model.will([reply("openai", "Done.", &[])]);
                if let Ok(mut chat) =
                    Chat::restore(session, self.model.model("openai"), *saved.clone())
                {
                    match act {
                        Act::Cancel => chat.cancel(),
                        _ => chat.approve(chat.question().unwrap().id(), is_yes).unwrap(),
                    }
                    while chat.next().await.unwrap().is_some() {}
                }
            }
        }
        asked.is_open &= !takes_effect;
        let has_paid = takes_effect && is_yes;
        assert_eq!(
            self.events.take(),
            Vec::from_iter(has_paid.then(|| format!("paid {amount}"))),
            "{act:?} to {amount} by {caller} on {on}"
        );
        has_paid
    }
}

/// What the application keeps is promised only as long as the store lasts, so that store is never wiped.
async fn walk(hosts: std::ops::Range<usize>, is_shared: bool, may_wipe: bool) {
    let (mut payments, mut refusals) = (0, 0);
    for seed in 0..4 {
        eprintln!("seed {seed}");
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = World::new(is_shared.then(FragileStore::default)).await;
        for _ in 0..STEPS {
            let (on, caller, count) = (
                random.usize(..2),
                CALLERS[random.usize(..2)],
                world.asked.len(),
            );
            match random.usize(..40) {
                0 | 1 => world.restart(on).await,
                2 if may_wipe => world.wipe(),
                roll if roll < 13 || count == 0 => {
                    world.ask(random.usize(hosts.clone()), caller, on).await
                }
                _ => {
                    let amount = random.usize(count.saturating_sub(5)..count);
                    let act =
                        [Act::Yes, Act::Yes, Act::Yes, Act::No, Act::Cancel][random.usize(..5)];
                    let caller = if random.usize(..4) == 0 {
                        caller
                    } else {
                        world.asked[amount].caller
                    };
                    match world.answer(amount, act, caller, on).await {
                        true => payments += 1,
                        false => refusals += usize::from(act == Act::Yes),
                    }
                }
            }
        }
    }
    assert!(
        payments >= 15 && refusals >= 15,
        "{payments} payments and {refusals} refusals prove too little"
    );
}

#[tokio::test]
async fn with_clients_and_a_store_that_is_wiped() {
    walk(0..3, true, true).await;
}

#[tokio::test]
async fn with_clients_and_no_shared_store() {
    walk(0..3, false, false).await;
}

#[tokio::test]
async fn with_every_host_and_a_store_that_lasts() {
    walk(0..6, true, false).await;
}
