//! Sessions in a store. Redis itself is tested in `interop/test_redis.py`.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillbase::prelude::*;
use skillbase::{
    Access, CallErrorKind, Caller, MemoryStore, Session, SessionKey, SessionPlan, SessionRecord,
    SessionStore,
};
use support::*;
use tokio::time::{Instant, sleep};

const SECOND: Duration = Duration::from_secs(1);

#[derive(Default, Serialize, Deserialize)]
struct Figures {
    count: u32,
    mean: f64,
}

struct Slate;

/// Keeps figures.
#[skill(name = "slate", undocumented_params)]
impl Slate {
    /// Reads the count, waits, and then writes it back with one added.
    #[tool]
    async fn add(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        let count = call.skill_data::<Figures>()?.count + 1;
        sleep(SECOND).await;
        call.update_skill_data(|figures: &mut Figures| figures.count = count)?;
        Ok(count)
    }

    /// Tells the count after a while.
    #[tool(read_only)]
    async fn look(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        sleep(SECOND).await;
        Ok(call.skill_data::<Figures>()?.count)
    }

    /// Counts its own reads.
    #[resource]
    async fn visits(#[inject] call: &CallContext) -> Result<u32, ToolError> {
        Self::add(call).await
    }

    /// Counts, calls a tool, and ignores its error.
    #[tool]
    async fn add_and_ask(#[inject] call: &CallContext) -> Result<(), ToolError> {
        Self::add(call).await?;
        _ = call.call_tool("look", json!({})).await;
        sleep(10 * SECOND).await;
        Ok(())
    }

    /// Raises the caller's access level.
    #[tool]
    fn promote(#[inject] call: &CallContext) {
        call.set_access(Access::Admin);
    }

    /// Ends the session.
    #[tool]
    async fn log_out(#[inject] session: &Session) -> Result<(), ToolError> {
        Ok(session.end().await?)
    }

    /// Counts, and keeps the mean of some numbers.
    #[tool]
    fn mean(items: Vec<f64>, #[inject] call: &CallContext) -> Result<(), ToolError> {
        call.update_skill_data(|figures: &mut Figures| {
            figures.count += 1;
            figures.mean = items.iter().sum::<f64>() / items.len() as f64;
        })
    }
}

async fn replica(store: impl SessionStore) -> Agent {
    Agent::builder("test")
        .add_skill(Slate)
        .session_store(store)
        .build()
        .await
        .unwrap()
}

async fn text(session: &Session, tool: &str) -> String {
    session.call(tool, "").await.unwrap().text().into()
}

async fn on_two_replicas() -> [Session; 2] {
    let store = MemoryStore::new();
    [replica(store.clone()).await, replica(store).await]
        .map(|agent| agent.stored_session(Caller::new("a")))
}

#[tokio::test(start_paused = true)]
async fn writes_take_turns_and_reads_do_not_wait() {
    let [one, two] = on_two_replicas().await;
    tokio::join!(text(&one, "add"), text(&two, "add"), text(&one, "add"));
    let started = Instant::now();
    let (_, first, second) =
        tokio::join!(biased; text(&one, "add"), text(&one, "look"), text(&two, "look"));
    assert_eq!(started.elapsed(), SECOND, "on the paused clock");
    assert!(
        ["3", "4"].contains(&&*first) && second == "3",
        "{first} {second}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_resource_s_update_is_kept_and_loses_no_other() {
    let [one, two] = on_two_replicas().await;
    let visit = async |session: &Session| session.read_resource("slate", "visits").await.unwrap();
    tokio::join!(visit(&one), visit(&two), text(&two, "add"));
    assert_eq!(text(&one, "look").await, "3");
}

#[tokio::test(start_paused = true)]
async fn a_call_in_flight_keeps_its_update_when_the_caller_s_language_changes() {
    let agent = agent_with(Slate).await;
    let (english, french) = (
        Caller::new("a").with_language("en"),
        Caller::new("a").with_language("fr"),
    );
    let before = agent.stored_session(english);
    tokio::join!(biased; text(&before, "add"), async { text(&agent.stored_session(french.clone()), "look").await });
    let after = agent.stored_session(french);
    assert_eq!(
        (text(&after, "look").await, after.caller().language()),
        ("1".into(), Some("fr"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_started_session_is_found_by_its_caller_alone_until_it_ends() {
    let store = MemoryStore::new();
    let (one, two) = (replica(store.clone()).await, replica(store).await);
    let session = one.start_session(Caller::new("a")).await.unwrap();
    text(&session, "add").await;
    let find = async |caller: Caller| {
        two.find_session(caller, session.id().unwrap())
            .await
            .unwrap()
    };
    assert!(find(Caller::new("b")).await.is_none());
    assert!(
        find(Caller::new("a").with_claim("tenant", "south"))
            .await
            .is_none()
    );

    let found = find(Caller::new("a").with_access(Access::Admin))
        .await
        .unwrap();
    assert_eq!(text(&found, "look").await, "1");
    found.end().await.unwrap();
    assert!(find(Caller::new("a")).await.is_none());
    assert_has(
        session.call("add", "").await.unwrap_err(),
        &["session has ended"],
    );
}

#[tokio::test(start_paused = true)]
async fn a_session_ends_after_an_idle_hour() {
    for agent in [agent_with(Slate).await, replica(MemoryStore::new()).await] {
        let id = agent
            .start_session(Caller::new("a"))
            .await
            .unwrap()
            .id()
            .unwrap()
            .to_owned();
        for (idle, is_found) in [(3500, true), (3500, true), (3700, false)] {
            sleep(idle * SECOND).await;
            let found = agent.find_session(Caller::new("a"), &id).await.unwrap();
            assert_eq!(found.is_some(), is_found);
        }
    }
}

#[tokio::test]
async fn the_caller_with_most_sessions_gives_way() {
    for agent in [agent_with(Slate).await, replica(MemoryStore::new()).await] {
        let start = async |id: &str| {
            agent
                .start_session(Caller::new(id))
                .await
                .unwrap()
                .id()
                .unwrap()
                .to_owned()
        };
        let (quiet, first) = (start("quiet").await, start("busy").await);
        for _ in 0..10_000 {
            start("busy").await;
        }
        assert!(
            agent
                .find_session(Caller::new("quiet"), &quiet)
                .await
                .unwrap()
                .is_some()
        );
        assert!(
            agent
                .find_session(Caller::new("busy"), &first)
                .await
                .unwrap()
                .is_none()
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_number_that_json_cannot_hold_is_refused_and_nothing_changes() {
    let session = agent_with(Slate).await.session(Caller::default());
    let error = session.call("mean", r#"{"items": []}"#).await.unwrap_err();
    assert_eq!(error.kind(), CallErrorKind::Failed);
    assert_eq!(text(&session, "look").await, "0");
}

/// A store of an application's own, whose saves can be made to hang.
#[derive(Clone, Default)]
struct Faulty {
    records: MemoryStore,
    hangs: Arc<AtomicBool>,
}

impl SessionStore for Faulty {
    type Lock = <MemoryStore as SessionStore>::Lock;

    async fn load(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        match key.owner().contains("unlucky") {
            true => Err(io::Error::other("no route to the database")),
            false => self.records.load(key).await,
        }
    }

    async fn save(&self, key: &SessionKey, record: SessionRecord) -> io::Result<bool> {
        if self.hangs.load(Ordering::SeqCst) {
            std::future::pending::<()>().await;
        }
        self.records.save(key, record).await
    }

    async fn remove(&self, key: &SessionKey) -> io::Result<()> {
        self.records.remove(key).await
    }

    async fn lock(&self, key: &SessionKey) -> io::Result<Self::Lock> {
        self.records.lock(key).await
    }

    async fn use_once(&self, id: &str, lifetime: Duration) -> io::Result<bool> {
        self.records.use_once(id, lifetime).await
    }
}

#[tokio::test(start_paused = true)]
async fn when_a_store_fails_the_error_says_whether_the_tool_ran() {
    let store = Faulty::default();
    let agent = replica(store.clone()).await;
    let before = agent
        .stored_session(Caller::new("unlucky"))
        .call("add", "")
        .await
        .unwrap_err();
    assert_eq!(before.kind(), CallErrorKind::Unavailable);
    assert_lacks(before, &["database", " ran"]);

    let session = agent.stored_session(Caller::new("a"));
    store.hangs.store(true, Ordering::SeqCst);
    assert_has(session.call("add", "").await.unwrap_err(), &["`add` ran"]);
    store.hangs.store(false, Ordering::SeqCst);
    assert_eq!(text(&session, "add").await, "1");
}

#[tokio::test(start_paused = true)]
async fn an_update_that_an_inner_call_could_not_save_is_saved_by_the_outer() {
    let store = Faulty::default();
    let session = replica(store.clone())
        .await
        .stored_session(Caller::new("a"));
    store.hangs.store(true, Ordering::SeqCst);
    let recovery = async {
        sleep(5 * SECOND).await;
        store.hangs.store(false, Ordering::SeqCst);
    };
    tokio::join!(text(&session, "add_and_ask"), recovery);
    assert_eq!(text(&session, "look").await, "1");
}

#[tokio::test(start_paused = true)]
async fn a_call_in_flight_does_not_bring_an_ended_session_back() {
    let [one, two] = on_two_replicas().await;
    text(&one, "promote").await;
    let (late, ()) = tokio::join!(biased; one.call("add", ""), async { two.end().await.unwrap() });
    assert_has(late.unwrap_err(), &["`add` ran"]);
    assert_eq!(text(&two, "look").await, "0");
    assert_eq!(two.caller().access(), Access::User);
}

#[tokio::test(start_paused = true)]
async fn an_old_handle_sees_the_session_that_began_after_its_own_ended() {
    let agent = agent_with(Slate).await;
    let old = agent.stored_session(Caller::new("a"));
    text(&old, "promote").await;
    old.end().await.unwrap();
    text(&agent.stored_session(Caller::new("a")), "add").await;
    assert_eq!(text(&old, "look").await, "1");
    assert_eq!(old.caller().access(), Access::User);
}

#[tokio::test(start_paused = true)]
async fn a_tool_can_end_its_session() {
    for agent in [agent_with(Slate).await, replica(MemoryStore::new()).await] {
        let session = agent.start_session(Caller::new("a")).await.unwrap();
        text(&session, "log_out").await;
        let found = agent.find_session(Caller::new("a"), session.id().unwrap());
        assert!(found.await.unwrap().is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn calls_that_come_together_from_a_changed_caller_all_run() {
    let agent = replica(MemoryStore::new()).await;
    text(&agent.stored_session(Caller::new("a")), "promote").await;
    let french = agent.stored_session(Caller::new("a").with_language("fr"));
    let counts = tokio::join!(biased; text(&french, "add"), text(&french, "add"));
    assert_eq!(counts, ("1".into(), "2".into()));
    assert_eq!(french.caller().access(), Access::Admin);
}

#[tokio::test(start_paused = true)]
async fn with_a_shared_store_on_session_runs_again_for_a_raised_caller() {
    let events = Events::default();
    let seen = events.clone();
    let note_level = move |plan: SessionPlan| {
        seen.add(plan.caller().access());
        async { Ok(plan) }
    };
    let builder = Agent::builder("test")
        .add_skill(Slate)
        .on_session(note_level);
    let agent = builder
        .session_store(MemoryStore::new())
        .build()
        .await
        .unwrap();
    for tool in ["look", "promote", "look", "look"] {
        text(&agent.stored_session(Caller::new("a")), tool).await;
    }
    assert_eq!(events.take(), ["user", "admin"]);
}

#[tokio::test(start_paused = true)]
async fn a_store_that_lost_a_session_does_not_let_an_older_call_overwrite_a_newer() {
    let store = MemoryStore::new();
    let session = replica(store.clone())
        .await
        .stored_session(Caller::new("a"));
    text(&session, "add").await;
    // Another replica starts the session afresh, and so reaches the same revision.
    let key = SessionKey::new("test", &Caller::new("a"), "");
    let newer = SessionRecord::new(1, r#"{"version":1,"value":{}}"#);
    let loss = async {
        store.remove(&key).await.unwrap();
        assert!(store.save(&key, newer.clone()).await.unwrap());
    };
    let (older, ()) = tokio::join!(biased; session.call("add", ""), loss);
    assert_has(older.unwrap_err(), &["`add` ran"]);
    assert_eq!(store.load(&key).await.unwrap(), Some(newer));
}

#[tokio::test(start_paused = true)]
async fn two_writes_of_the_same_contents_can_be_told_apart() {
    let mut written = Vec::new();
    for store in [MemoryStore::new(), MemoryStore::new()] {
        text(
            &replica(store.clone())
                .await
                .stored_session(Caller::new("a")),
            "add",
        )
        .await;
        written.push(
            store
                .load(&SessionKey::new("test", &Caller::new("a"), ""))
                .await
                .unwrap(),
        );
    }
    assert_ne!(written[0], written[1]);
}

/// A store that notes each request, as a round trip to a server.
#[derive(Clone, Default)]
struct Counting {
    records: MemoryStore,
    requests: Events,
}

impl SessionStore for Counting {
    type Lock = <MemoryStore as SessionStore>::Lock;

    async fn load(&self, key: &SessionKey) -> io::Result<Option<SessionRecord>> {
        self.requests.add("load");
        self.records.load(key).await
    }

    async fn save(&self, key: &SessionKey, record: SessionRecord) -> io::Result<bool> {
        self.requests.add("save");
        self.records.save(key, record).await
    }

    async fn replace(
        &self,
        key: &SessionKey,
        old: &SessionRecord,
        new: SessionRecord,
    ) -> io::Result<bool> {
        self.requests.add("replace");
        self.records.replace(key, old, new).await
    }

    async fn remove(&self, key: &SessionKey) -> io::Result<()> {
        self.records.remove(key).await
    }

    async fn lock(&self, key: &SessionKey) -> io::Result<Self::Lock> {
        self.requests.add("lock");
        self.records.lock(key).await
    }

    async fn use_once(&self, id: &str, lifetime: Duration) -> io::Result<bool> {
        self.records.use_once(id, lifetime).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_call_reads_its_session_once() {
    let store = Counting::default();
    let session = replica(store.clone())
        .await
        .stored_session(Caller::new("ann"));
    for (tool, answer, requests) in [
        ("add", "1", &["lock", "load", "save"][..]),
        ("add", "2", &["lock", "load", "replace"]),
        ("look", "2", &["load"]),
    ] {
        assert_eq!(text(&session, tool).await, answer);
        assert_eq!(store.requests.take(), requests);
    }
}
