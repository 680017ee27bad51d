//! Tasks and sessions in an SQLite file, across restarts and replicas.

use std::time::Duration;

use skillbase::hosting::Task;
use skillbase::prelude::*;
use skillbase::{
    CallErrorKind, Caller, Session, SessionKey, SessionRecord, SessionStore, SqliteStore,
};
use support::*;
use tempfile::TempDir;

use super::{Mill, at_once, outcome, session_of, start};

async fn replica(mill: &Mill, folder: &TempDir) -> Session {
    let store = SqliteStore::open(folder.path().join("new/mill.sqlite3")).unwrap();
    session_of(
        mill.builder()
            .session_store(store)
            .shutdown_deadline(Duration::from_millis(50)),
    )
    .await
}

#[tokio::test]
async fn after_a_shutdown_the_next_process_goes_on_with_tasks_sessions_and_approvals() {
    let (mill, folder) = (Mill::with_permits(0), TempDir::new().unwrap());
    let first = replica(&mill, &folder).await;
    first.call("visit", "{}").await.unwrap();
    let approval = first
        .call("ship", "{}")
        .await
        .unwrap_err()
        .pending()
        .unwrap()
        .clone();
    let shipping = first
        .answer_with(&approval, at_once().answer("approval", json!(true)))
        .await
        .unwrap();
    let grinding = start(&first, "grind", r#"{"sacks":1}"#).await;
    assert!(!first.agent().shutdown().await);

    let mill = Mill::with_permits(9);
    let next = replica(&mill, &folder).await;
    assert_eq!(outcome(&next, &grinding).await.unwrap().text(), "Ground 1.");
    assert_has(
        outcome(&next, shipping.task().unwrap()).await.unwrap_err(),
        &["was interrupted"],
    );
    assert_has(next.resume(&approval).await.unwrap_err(), &["used already"]);
    assert_eq!(next.call("visit", "{}").await.unwrap().text(), "2");
    assert_eq!(mill.events.take(), ["ground 0"]);
}

#[tokio::test]
async fn a_task_is_run_again_three_times_and_no_more() {
    let (mill, folder) = (Mill::with_permits(0), TempDir::new().unwrap());
    let mut session = replica(&mill, &folder).await;
    let handle = start(&session, "grind", r#"{"sacks":1}"#).await;
    for _ in 0..3 {
        session.agent().shutdown().await;
        session = replica(&mill, &folder).await;
        assert!(
            Task::new(&session, &handle)
                .wait(&at_once())
                .await
                .unwrap()
                .task()
                .is_some()
        );
    }
    session.agent().shutdown().await;
    assert_has(
        outcome(&replica(&mill, &folder).await, &handle)
            .await
            .unwrap_err(),
        &["interrupted 4 times"],
    );
}

#[tokio::test]
async fn another_replica_answers_cancels_and_reads_pages() {
    let (mill, folder) = (Mill::with_permits(0), TempDir::new().unwrap());
    let (one, other) = (replica(&mill, &folder).await, replica(&mill, &folder).await);
    let asking = outcome(&other, &start(&one, "sift", "{}").await)
        .await
        .unwrap_err();
    assert_eq!(
        other
            .answer(asking.pending().unwrap(), [("bags", json!(2))])
            .await
            .unwrap()
            .text(),
        "Some(2) bags"
    );

    let grinding = start(&one, "grind", r#"{"sacks":1}"#).await;
    Task::new(&other, &grinding).cancel().await.unwrap();
    assert_eq!(
        outcome(&other, &grinding).await.unwrap_err().kind(),
        CallErrorKind::Cancelled
    );

    let first = one.call("probe", r#"{"what":"long"}"#).await.unwrap();
    let next = json!({ "handle": first.page().unwrap().handle(), "page": 2 });
    assert!(
        other
            .call("read_result_page", next.to_string())
            .await
            .is_ok()
    );
    assert_eq!(mill.events.take(), ["sifted"]);
}

#[tokio::test]
async fn a_locked_file_starts_no_work_and_keeps_the_approval() {
    let (mill, folder) = (Mill::with_permits(1), TempDir::new().unwrap());
    let session = replica(&mill, &folder)
        .await
        .agent()
        .session(Caller::new("ann"));
    let approval = session
        .call("ship", "{}")
        .await
        .unwrap_err()
        .pending()
        .unwrap()
        .clone();
    let other = rusqlite::Connection::open(folder.path().join("new/mill.sqlite3")).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    assert_has(
        session.resume(&approval).await.unwrap_err(),
        &["was not started"],
    );
    assert!(mill.events.take().is_empty());
    drop(other);
    assert_eq!(session.resume(&approval).await.unwrap().text(), "Shipped.");
}

#[tokio::test]
async fn tasks_go_on_after_an_outage_that_is_longer_than_their_lease() {
    let (mill, folder) = (Mill::with_permits(0), TempDir::new().unwrap());
    let path = folder.path().join("mill.sqlite3");
    let replica = async || {
        let builder = mill
            .builder()
            .session_store(SqliteStore::open(&path).unwrap());
        session_of(builder.task_recovery(Duration::from_secs(3))).await
    };
    let (one, other) = (replica().await, replica().await);
    other.agent().recover_tasks();
    let mut handles = vec![start(&one, "ship", "{}").await];
    for _ in 0..4 {
        handles.push(start(&one, "grind", r#"{"sacks":1}"#).await);
    }
    let locker = rusqlite::Connection::open(&path).unwrap();
    locker.execute_batch("BEGIN IMMEDIATE").unwrap();
    mill.permits.add_permits(5);
    // The length of the outage is the input here.
    tokio::time::sleep(Duration::from_millis(2500)).await;
    drop(locker);
    for handle in handles {
        assert!(outcome(&other, &handle).await.is_ok());
    }
}

#[tokio::test]
async fn a_file_has_a_version_and_cleans_itself_up() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("a.sqlite3");
    let (store, key) = (
        SqliteStore::open(&path).unwrap(),
        SessionKey::new("a", &Caller::new("ann"), ""),
    );
    for (revision, is_saved) in [(2, false), (1, true), (1, false), (2, true)] {
        assert_eq!(
            store
                .save(&key, SessionRecord::new(revision, "{}"))
                .await
                .unwrap(),
            is_saved
        );
    }
    let notices = store.notices().unwrap();
    for notice in ["one", "two"] {
        notices.add_notice("a", notice).await.unwrap();
    }
    let all = notices.notices_after("a", None).await.unwrap();
    assert_eq!(
        notices.notices_after("a", Some(&all[0].0)).await.unwrap()[0].1,
        "two"
    );

    let raw = rusqlite::Connection::open(&path).unwrap();
    raw.execute_batch("UPDATE records SET expiry = 1").unwrap();
    assert_eq!(
        SqliteStore::open(&path).unwrap().load(&key).await.unwrap(),
        None
    );
    assert_eq!(
        raw.query_row("SELECT count(*) FROM records", [], |row| row
            .get::<_, i64>(0))
            .unwrap(),
        0
    );
    for (change, words) in [
        ("PRAGMA user_version = 2", "upgrade skillbase"),
        ("PRAGMA application_id = 1", "another program's"),
    ] {
        raw.execute_batch(change).unwrap();
        assert_has(SqliteStore::open(&path).unwrap_err(), &[words]);
    }
}
