//! Results that are over a limit, and their pages.

use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::providers::Provider;
use skillbase::{
    Abilities, Access, AgentBuilder, Caller, Disclosure, MemoryStore, PageStore, RedisStore,
    Session, SessionKey, SessionStore, Tool,
};
use support::skills::*;
use support::*;

fn archive(events: &Events) -> AgentBuilder {
    Agent::builder("archive").add_skill(Archive(events.clone()))
}

async fn ann(builder: AgentBuilder) -> Session {
    builder.build().await.unwrap().session(Caller::new("ann"))
}

async fn page(
    session: &Session,
    first: &Reply,
    number: usize,
) -> Result<Reply, skillbase::CallError> {
    let arguments = json!({ "handle": first.page().unwrap().handle(), "page": number });
    session
        .call("read_result_page", arguments.to_string())
        .await
}

fn as_json(reply: &Reply) -> Value {
    let media = Value::from_iter(reply.media().iter().map(|media| media.as_text()));
    json!({ "text": reply.as_llm_output(), "data": reply.data(), "media": media })
}

/// Reads every page, each within `limit`, and appends it where it says.
async fn joined(session: &Session, first: &Reply, limit: usize) -> Value {
    let size = |reply: &Reply| reply.text_for(&Abilities::new()).len();
    assert!(
        size(first) <= limit + 100 * first.media().len(),
        "{first:?}"
    );
    let mut whole = as_json(first);
    for number in 2..=first.page().map_or(0, skillbase::Page::count) {
        let next = page(session, first, number).await.unwrap();
        assert!(size(&next) <= limit, "{next:?}");
        match (
            whole.pointer_mut(next.page().unwrap().place()).unwrap(),
            next.data(),
        ) {
            (Value::String(text), None) => text.push_str(next.text()),
            (Value::Array(items), Some(Value::Array(more))) => items.extend(more),
            (Value::Object(entries), Some(Value::Object(more))) => entries.extend(more),
            other => panic!("{other:?}"),
        }
    }
    whole
}

fn any_text(random: &mut Rng, longest: usize) -> String {
    let letters = [
        'a', 'b', ' ', '\n', '"', '\\', '\u{1}', '~', '/', 'é', '語', '🦀',
    ];
    (0..random.usize(..longest))
        .map(|_| random.choice(letters).unwrap())
        .collect()
}

fn any_value(random: &mut Rng, depth: u8) -> Value {
    let count = if random.u8(..4) == 0 && depth == 1 {
        150
    } else {
        random.usize(..6)
    };
    match random.u8(..if depth == 0 { 4 } else { 10 }) {
        0 => json!(random.i64(..)),
        1 => json!(random.f64()),
        2 => json!(any_text(random, 10)),
        3 if random.u8(..8) == 0 => json!(any_text(random, 2000)),
        3 => Value::Null,
        4..7 => (0..count).map(|_| any_value(random, depth - 1)).collect(),
        _ => (0..count)
            .map(|_| (any_text(random, 6), any_value(random, depth - 1)))
            .collect(),
    }
}

fn any_reply(seed: u64) -> Reply {
    let mut random = Rng::with_seed(seed);
    let mut reply = if random.u8(..3) > 0 {
        Reply::llm_output(any_text(&mut random, 5000))
    } else {
        Reply::new()
    };
    if random.u8(..4) == 0 {
        reply = reply.with_file("a.csv", "text/csv", any_text(&mut random, 5000));
    }
    reply.with_data(any_value(&mut random, 3))
}

#[tokio::test]
async fn the_pages_joined_are_the_whole_result() {
    let give = Tool::raw(
        "give",
        "Gives.",
        json!({ "properties": { "seed": { "type": "integer" } } }),
        |given: Value| async move { any_reply(given["seed"].as_u64().unwrap()) },
    );
    for limit in [1000, 2500] {
        let session = ann(Agent::builder("a")
            .max_result_bytes(limit)
            .add_skill(skill_of([give.clone()])))
        .await;
        let mut cut = 0;
        for seed in 0..150 {
            let first = session
                .call("give", json!({ "seed": seed }).to_string())
                .await
                .unwrap();
            cut += usize::from(first.page().is_some());
            assert_eq!(
                joined(&session, &first, limit).await,
                as_json(&any_reply(seed)),
                "seed {seed}"
            );
        }
        assert!(cut > 75, "{cut}");
    }
}

#[tokio::test]
async fn data_keeps_its_shape_and_text_its_lines_and_no_tool_runs_again() {
    let events = Events::default();
    let session = ann(archive(&events).max_result_bytes(2000).add_skill("log")).await;
    let first = session.call("rows", r#"{"count": 5000}"#).await.unwrap();
    let kept = first.data().unwrap()["rows"].as_array().unwrap().len();
    assert_eq!(
        first.data().unwrap(),
        json!({ "rows": Vec::from_iter(0..kept), "title": "All" })
    );
    assert_has(
        first.page().unwrap(),
        &[
            &format!("{} of the 5000 items of `/rows`", 5000 - kept),
            "read_result_page",
        ],
    );
    assert_eq!(
        joined(&session, &first, 2000).await["data"]["rows"],
        json!(Vec::from_iter(0..5000))
    );
    assert_eq!(events.take(), ["listed"]);
    assert_has(
        page(&session, &first, 99).await.unwrap_err(),
        &["there is no page 99"],
    );

    assert_eq!(session.call("total", "{}").await.unwrap().text(), "5000");
    let log = session.call("lines", "{}").await.unwrap();
    assert!(log.page().is_some() && log.text().ends_with("log.\n"));
}

#[tokio::test]
async fn data_with_no_start_that_fits_its_schema_is_cut_as_text() {
    let data = json!({ "rows": Vec::from_iter(0..900) });
    let given = data.clone();
    let all = Tool::raw("all", "Gives.", json!({}), move |_| {
        std::future::ready(Reply::new().with_data(given.clone()))
    });
    let all = all
        .raw_output(json!({ "type": "object", "properties": { "rows": { "minItems": 900 } } }))
        .max_result_bytes(1);
    let session = agent_with(skill_of([all])).await.session(Caller::default());
    let first = session.call("all", "{}").await.unwrap();
    assert_eq!(
        joined(&session, &first, 1000).await,
        json!({ "text": data.to_string(), "data": null, "media": [] })
    );
}

#[tokio::test]
async fn there_is_no_limit_and_no_further_tool_until_one_is_set() {
    let events = Events::default();
    let plain = ann(archive(&events)).await;
    assert!(
        plain
            .call("rows", r#"{"count": 50000}"#)
            .await
            .unwrap()
            .page()
            .is_none()
    );
    assert_eq!(
        tool_names(&plain.catalog().await.unwrap()),
        ["rows", "total"]
    );
    let limited = ann(archive(&events).add_skill("log"))
        .await
        .catalog()
        .await
        .unwrap();
    assert_eq!(
        tool_names(&limited),
        ["rows", "total", "lines", "read_result_page"]
    );
    assert!(Provider::openai().strict().tools(&limited).is_ok());

    let searched = ann(archive(&events)
        .add_skill("log")
        .disclosure(Disclosure::Search))
    .await;
    assert_eq!(
        tool_names(&searched.catalog().await.unwrap()),
        ["search_tools", "call_tool"]
    );
    let first = searched
        .call("call_tool", r#"{"name": "lines"}"#)
        .await
        .unwrap();
    let read_on = json!({ "name": "read_result_page", "arguments": { "handle": first.page().unwrap().handle(), "page": 2 } });
    assert_has(
        searched
            .call("call_tool", read_on.to_string())
            .await
            .unwrap()
            .text(),
        &["A line of the log."],
    );
}

async fn across_replicas(store: impl SessionStore + PageStore + Clone) -> (Session, Reply) {
    let replica = || {
        ann(archive(&Events::default())
            .max_result_bytes(2000)
            .session_store(store.clone()))
    };
    let (one, other) = (replica().await, replica().await);
    let first = one.call("rows", r#"{"count": 5000}"#).await.unwrap();
    assert_eq!(
        joined(&other, &first, 2000).await["data"]["rows"][4999],
        4999
    );
    for stranger in [
        Caller::new("bo"),
        Caller::new("ann").with_claim("tenant", "south"),
        Caller::new("ann").with_access(Access::Guest),
    ] {
        assert_has(
            page(&other.agent().session(stranger), &first, 2)
                .await
                .unwrap_err(),
            &["This caller has no result"],
        );
    }

    let key = |id: usize| {
        SessionKey::new(
            "a",
            &Caller::new(first.page().unwrap().handle().unwrap()),
            &id.to_string(),
        )
    };
    let pages = ["page".to_owned()];
    for id in 0..=1000 {
        store
            .keep_pages(&key(id), &pages, Duration::from_secs(60))
            .await
            .unwrap();
    }
    store
        .keep_pages(&key(1001), &pages, Duration::from_millis(1))
        .await
        .unwrap();
    tokio::time::sleep(Duration::from_millis(20)).await;
    for (id, is_kept) in [
        (0, false),
        (1, false),
        (2, true),
        (1000, true),
        (1001, false),
    ] {
        assert_eq!(
            store.page(&key(id), 0).await.unwrap().is_some(),
            is_kept,
            "{id}"
        );
    }
    (other, first)
}

#[tokio::test(start_paused = true)]
async fn a_handle_is_its_caller_s_on_any_replica_until_it_expires() {
    let (session, first) = across_replicas(MemoryStore::new()).await;
    tokio::time::advance(Duration::from_secs(3600)).await;
    assert_has(
        page(&session, &first, 2).await.unwrap_err(),
        &["60 minutes"],
    );
}

#[tokio::test]
#[ignore = "needs a Redis at SKILLBASE_TEST_REDIS_URL"]
async fn pages_are_shared_through_redis() {
    across_replicas(RedisStore::new(std::env::var("SKILLBASE_TEST_REDIS_URL").unwrap()).unwrap())
        .await;
}

#[tokio::test]
async fn a_full_memory_drops_the_oldest_result_of_whoever_has_most() {
    let (store, pages) = (MemoryStore::new(), ["a".repeat(60 << 20)]);
    let keys = [
        ("ann", "1"),
        ("bo", "1"),
        ("bo", "2"),
        ("cy", "1"),
        ("di", "1"),
    ]
    .map(|(caller, id)| SessionKey::new("a", &Caller::new(caller), id));
    for key in &keys {
        store
            .keep_pages(key, &pages, Duration::from_secs(60))
            .await
            .unwrap();
    }
    for (index, key) in keys.iter().enumerate() {
        assert_eq!(store.page(key, 0).await.unwrap().is_some(), index != 1);
    }
}

async fn first_page(data: Value, schema: Value, limit: usize) -> Reply {
    let give = Tool::raw("give", "Gives.", json!({}), move |_| {
        std::future::ready(Reply::new().with_data(data.clone()))
    });
    agent_with(skill_of([give.raw_output(schema).max_result_bytes(limit)]))
        .await
        .call("give", "{}")
        .await
        .unwrap()
}

#[tokio::test]
async fn a_first_page_is_never_empty_and_few_fields_are_cut() {
    let any = || json!({ "type": "object" });
    let first = first_page(
        json!({ "docs": [{ "title": "a", "body": "b".repeat(5000) }] }),
        any(),
        2000,
    )
    .await;
    assert_eq!(first.data().unwrap()["docs"][0]["title"], "a");

    let fields = (0..60)
        .map(|key| (key.to_string(), "a".repeat(700)))
        .collect();
    assert!(
        first_page(fields, any(), 40_000)
            .await
            .page()
            .unwrap()
            .count()
            < 10
    );

    let first = first_page(
        json!({ "rows": [[1], Vec::from_iter(0..900), [2]] }),
        any(),
        1000,
    )
    .await;
    assert_has(first.page().unwrap(), &["2 of the 3 items of `/rows`"]);

    let contains =
        json!({ "type": "object", "properties": { "rows": { "contains": { "const": 899 } } } });
    assert_eq!(
        first_page(json!({ "rows": Vec::from_iter(0..900) }), contains, 1000)
            .await
            .data(),
        None
    );
}

#[tokio::test]
async fn the_note_in_the_manual_is_a_real_one() {
    let session = ann(archive(&Events::default()).max_result_bytes(2000)).await;
    let first = session.call("rows", r#"{"count": 5000}"#).await.unwrap();
    let text = first.text_for(&Abilities::new());
    let note = text.lines().last().unwrap();
    let note = note.replace(first.page().unwrap().handle().unwrap(), "6f1c0b9e2a47d583");
    assert!(
        include_str!("../../docs/many-tools.md").contains(&note),
        "{text}"
    );
}
