//! How often a caller may call a tool.

use std::time::Duration;

use futures_util::future::join_all;
use skillbase::prelude::*;
use skillbase::{
    Answer, CallErrorKind, Caller, MemoryStore, RedisStore, SessionStore, SqliteStore,
};
use support::*;

const HOUR: Duration = Duration::from_secs(3600);

struct Door;

/// Guards a door.
#[skill(name = "door", undocumented_params)]
impl Door {
    /// Tries a PIN.
    #[tool(rate_limit = "3/15min")]
    async fn unlock(pin: u16) -> bool {
        pin == 4711
    }

    /// Tries PINs through the other tool.
    #[tool(rate_limit = "100/day")]
    async fn guess(#[inject] call: &CallContext) -> Result<Reply, ToolError> {
        Ok(call.call_tool("unlock", json!({ "pin": 1 })).await?)
    }

    /// Asks twice.
    #[tool(approval, rate_limit = "1/h")]
    async fn open(#[inject] call: &CallContext) -> Result<Option<bool>, ToolError> {
        call.ask("wide", "Open it wide?").await
    }

    /// Gives a long text.
    #[tool(max_result_bytes = 1000)]
    async fn log() -> String {
        "knock\n".repeat(1000)
    }
}

async fn holds_across_replicas<Store: SessionStore>(store: impl Fn() -> Store) {
    let name = format!("door-{}", fastrand::u64(..));
    let replica = async || {
        Agent::builder(&name)
            .session_store(store())
            .add_skill(Door)
            .build()
            .await
            .unwrap()
    };
    let replicas = [replica().await, replica().await];
    let unlock = async |number: usize, caller: Caller| {
        replicas[number % 2]
            .session(caller)
            .call("unlock", r#"{"pin": 1}"#)
            .await
    };
    let outcomes = join_all((0..300).map(|number| {
        unlock(
            number,
            Caller::new("ann").with_credential("crm", number.to_string()),
        )
    }))
    .await;
    let refusals: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    assert_eq!(refusals.len(), 297);
    for refusal in refusals {
        assert_eq!(refusal.kind(), CallErrorKind::Busy);
        assert_eq!(
            refusal.to_string(),
            "`unlock` was not run: each caller may make 3 calls in 15 minutes. Try again in 15 minutes."
        );
    }
    unlock(0, Caller::new("bob")).await.unwrap();
    unlock(0, Caller::new("ann").with_claim("tenant", "south"))
        .await
        .unwrap();
}

#[tokio::test]
async fn a_limit_holds_across_replicas_and_conversations() {
    let (memory, folder) = (MemoryStore::new(), tempfile::tempdir().unwrap());
    holds_across_replicas(|| memory.clone()).await;
    holds_across_replicas(|| SqliteStore::open(folder.path().join("store")).unwrap()).await;
}

#[tokio::test]
#[ignore = "needs SKILLBASE_TEST_REDIS_URL"]
async fn a_limit_holds_in_redis() {
    holds_across_replicas(|| {
        RedisStore::new(std::env::var("SKILLBASE_TEST_REDIS_URL").unwrap()).unwrap()
    })
    .await;
}

#[tokio::test]
async fn a_call_from_another_tool_counts_and_bad_arguments_do_not() {
    let agent = agent_with(Door).await;
    for _ in 0..3 {
        assert_has(said(&agent, "unlock", "{}").await, &["Invalid arguments"]);
        assert_eq!(said(&agent, "guess", "{}").await, "false");
    }
    assert_has(said(&agent, "guess", "{}").await, &["`unlock` was not run"]);
}

#[tokio::test]
async fn a_call_counts_once_however_many_questions_it_has() {
    let session = agent_with(Door).await.session(Caller::new("ann"));
    let ask = async || session.call("open", "{}").await.unwrap_err();
    let (approval, spare) = (ask().await, ask().await);
    let question = session
        .resume(approval.pending().unwrap())
        .await
        .unwrap_err();
    let answers = [("wide", Answer::Accept(json!({ "wide": true })))];
    assert_eq!(
        session
            .answer(question.pending().unwrap(), answers)
            .await
            .unwrap()
            .text(),
        "true"
    );
    assert_eq!(
        error_kind(session.resume(spare.pending().unwrap()).await),
        CallErrorKind::Busy
    );
}

#[tokio::test]
async fn the_default_is_for_the_authors_tools_that_have_no_limit() {
    let agent = Agent::builder("door")
        .rate_limit(1, HOUR)
        .add_skill(Door)
        .build()
        .await
        .unwrap();
    let first = agent.call("log", "{}").await.unwrap();
    assert_has(said(&agent, "log", "{}").await, &["1 call in 1 hour"]);
    for page in 2..5 {
        let arguments = json!({ "handle": first.page().unwrap().handle(), "page": page });
        assert_has(
            said(&agent, "read_result_page", arguments).await,
            &["knock"],
        );
        assert_eq!(said(&agent, "guess", "{}").await, "false");
    }
    assert_has(
        Agent::builder("door")
            .rate_limit(0, HOUR)
            .build()
            .await
            .unwrap_err(),
        &["at least one call"],
    );
}
