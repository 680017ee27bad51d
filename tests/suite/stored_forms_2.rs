//! The forms that the second release added must still open. `data/release-2` has each as that release wrote it.
//! Its saved chat is opened in `chat/conversation.rs`, and its pending questions in `questions.rs` and `gateway.rs`.

use std::time::Duration;

use serde_json::Value;
use skillbase::mcp::{Mcp, McpService};
use skillbase::prelude::*;
use skillbase::providers::Turn;
use skillbase::swaig::{Swaig, SwaigService};
use skillbase::{
    Caller, MemoryStore, NoticeStore, PageStore, SessionKey, SessionRecord, SessionStore,
};
use support::*;
use tokio::time::timeout;

const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 3600);
const TOKEN: &str = "the token of u-17";

struct Ledger;

/// Keeps a ledger.
#[skill(name = "stored_ledger", undocumented_params)]
impl Ledger {
    /// Counts its calls.
    #[tool(destructive)]
    fn post(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        call.update_skill_data(|count: &mut u32| {
            *count += 1;
            *count
        })
    }

    /// Signs the ledger.
    #[tool]
    fn sign(#[ask("Who signs?")] name: String) -> String {
        format!("Signed by {name}.")
    }

    /// Gives two pages.
    #[tool(max_result_bytes = 1000)]
    fn entries() -> Vec<u32> {
        (1000..1210).collect()
    }

    /// The balance.
    #[resource(uri = "ledger://balance")]
    const BALANCE: &str = "0";
}

async fn agent(store: &MemoryStore) -> Agent {
    let voice = Swaig::new()
        .token_secret("the secret of the stored tokens")
        .token_lifetime(CENTURY);
    let builder = Agent::builder("stored")
        .add_skill(Ledger)
        .swaig(voice)
        .approval_timeout(CENTURY);
    builder.session_store(store.clone()).build().await.unwrap()
}

fn key(id: &Value) -> SessionKey {
    SessionKey::new("stored", &Caller::new("u-17"), id.as_str().unwrap())
}

fn stored(name: &str) -> Value {
    json_data("release-2/store.json")[name].clone()
}

async fn store_with(record: &Value) -> MemoryStore {
    let store = MemoryStore::new();
    assert!(
        store
            .save(
                &key(&record["id"]),
                SessionRecord::new(1, record["text"].as_str().unwrap())
            )
            .await
            .unwrap()
    );
    store
}

async fn call_by_phone(agent: &Agent, path: &Value, body: Value) -> Value {
    let url =
        serve(axum::Router::new().fallback_service(SwaigService::without_auth(agent).unwrap()))
            .await;
    let request = http()
        .post(format!("{url}{}", path.as_str().unwrap()))
        .json(&body);
    request.send().await.unwrap().json().await.unwrap()
}

async fn serve_mcp(agent: &Agent) -> String {
    let settings = Mcp::new().bearer_token(TOKEN, Caller::new("u-17"));
    serve(axum::Router::new().fallback_service(McpService::with_settings(agent, settings).unwrap()))
        .await
}

#[tokio::test]
async fn a_session_in_a_store_keeps_its_data() {
    let record = stored("session");
    let agent = agent(&store_with(&record).await).await;
    let found = agent
        .find_session(Caller::new("u-17"), record["id"].as_str().unwrap())
        .await;
    assert_eq!(
        found
            .unwrap()
            .unwrap()
            .call("post", "{}")
            .await
            .unwrap()
            .text(),
        "2"
    );
}

#[tokio::test]
async fn a_page_in_a_store_is_read() {
    let (page, store) = (stored("page"), MemoryStore::new());
    store
        .keep_pages(
            &key(&page["id"]),
            &[page["text"].as_str().unwrap().into()],
            CENTURY,
        )
        .await
        .unwrap();
    let session = agent(&store).await.session(Caller::new("u-17"));
    let read = session
        .call(
            "read_result_page",
            json!({ "handle": page["id"], "page": 2 }).to_string(),
        )
        .await;
    assert_eq!(
        read.unwrap().parse::<Vec<u32>>().unwrap().last(),
        Some(&1209)
    );
}

/// A notice that cannot be read counts as a change to everything, so it also matters what is not heard.
#[tokio::test(start_paused = true)]
async fn another_replica_s_notices_are_read() {
    let store = MemoryStore::new();
    let session = agent(&store).await.session(Caller::new("u-17"));
    let uris = ["ledger://balance", "skill://stored-ledger/balance"];
    let mut subscription = session.subscribe(uris).await.unwrap();
    let mut heard_after = async |notice: &str| {
        store.add_notice("stored", notice).await.unwrap();
        let mut heard = Vec::new();
        while let Ok(uri) = timeout(Duration::from_secs(60), subscription.changed()).await {
            heard.push(uri);
        }
        heard
    };
    assert_eq!(
        heard_after(stored("notice").as_str().unwrap()).await,
        uris[..1]
    );
    assert_eq!(
        heard_after(stored("subscriber")["notice"].as_str().unwrap()).await,
        uris[..0]
    );
    assert_eq!(heard_after("a later release's").await, uris);
}

#[tokio::test]
async fn an_mcp_session_keeps_its_subscriptions() {
    let record = stored("subscriber");
    let agent = agent(&store_with(&record).await).await;
    let request = http()
        .get(serve_mcp(&agent).await)
        .bearer_auth(TOKEN)
        .header("Accept", "text/event-stream")
        .header("MCP-Protocol-Version", "2025-11-25")
        .header("Mcp-Session-Id", record["id"].as_str().unwrap());
    let mut stream = request.send().await.unwrap().error_for_status().unwrap();
    let mut events = String::new();
    let hear = async {
        while !events.contains("ledger://balance") {
            // The restored session may begin to listen only after the headers were sent.
            agent.resource_changed("ledger://balance");
            if let Ok(chunk) = timeout(Duration::from_millis(100), stream.chunk()).await {
                events += str::from_utf8(&chunk.unwrap().unwrap()).unwrap();
            }
        }
    };
    timeout(Duration::from_secs(60), hear).await.unwrap();
    assert_has(events, &["notifications/resources/updated"]);
}

#[tokio::test]
async fn a_reply_that_was_never_delivered_answers_its_repeat() {
    let run = stored("run");
    let body = json!({ "function": "post", "call_id": "c-1", "global_data": { "skill:stored_ledger": 40 } });
    let reply = call_by_phone(&agent(&store_with(&run).await).await, &run["path"], body).await;
    assert_eq!(reply["response"], "1");
}

#[tokio::test]
async fn an_encrypted_question_of_a_phone_call_is_answered() {
    let asked = json_data("release-2/phone-question.json");
    let body = json!({ "function": "skillbase_answer_question", "call_id": "c-1", "global_data": asked["global_data"], "argument": { "parsed": [{ "question_id": asked["question_id"], "answer": "the clerk" }] } });
    let reply = call_by_phone(&agent(&MemoryStore::new()).await, &asked["path"], body).await;
    assert_eq!(reply["response"], "Signed by the clerk.");
}

#[tokio::test]
async fn a_turn_goes_on_with_the_calls_behind_its_question() {
    let mut turn: Turn = serde_json::from_value(json_data("release-2/turn.json")).unwrap();
    let session = agent(&MemoryStore::new())
        .await
        .session(Caller::new("u-17"));
    turn.answer(&session, &turn.pending()[0], [("name", json!("the clerk"))])
        .await;
    let results = Vec::from_iter(
        turn.results()
            .iter()
            .map(|result| result["content"].clone()),
    );
    assert_eq!(results, ["Signed by the clerk.", "1"]);
}
