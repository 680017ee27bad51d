//! Arguments that are not quite JSON or not quite the right shape, and dates and times.

use chrono::{NaiveDate, NaiveDateTime, NaiveTime};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::ArgumentPolicy;
use skillbase::prelude::*;
use support::types::{Item, Shape, Unit};
use support::*;
use uuid::Uuid;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Sauce {
    None,
    Hot,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind")]
enum Event {
    Once { day: NaiveDate, id: Option<Uuid> },
    Daily { at: NaiveTime },
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
struct All {
    free_text: Option<String>,
    count: Option<u8>,
    tags: Option<Vec<String>>,
    grid: Option<Vec<Vec<u8>>>,
    items: Option<Vec<Item>>,
    best_item: Option<Item>,
    shape: Option<Shape>,
    unit: Option<Unit>,
    sauce: Option<Sauce>,
    events: Option<Vec<Event>>,
    id: Option<Uuid>,
    start: Option<NaiveDateTime>,
    address: Option<std::net::IpAddr>,
    ab_c: Option<u8>,
    a_bc: Option<u8>,
}

struct Sink;

/// Takes arguments.
#[skill(name = "sink", undocumented_params)]
impl Sink {
    /// Repeats what is given.
    #[tool]
    fn all(#[param(flatten)] all: All) -> Value {
        let mut given = json!(all);
        given
            .as_object_mut()
            .unwrap()
            .retain(|_, value| !value.is_null());
        given
    }
}

async fn assert_repaired(cases: &[(&str, Value)]) {
    let agent = agent_with(Sink).await;
    let builder = Agent::builder("test").arguments(ArgumentPolicy::new().repair(false));
    let strict = builder.add_skill(Sink).build().await.unwrap();
    for (text, meant) in cases {
        let reply = agent
            .call("all", text)
            .await
            .unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(reply.data().as_ref(), Some(meant), "{text}");
        assert!(strict.call("all", text).await.is_err(), "{text}");
    }
}

async fn assert_refused(cases: &[&str]) {
    let agent = agent_with(Sink).await;
    for text in cases {
        let answer = said(&agent, "all", text).await;
        assert!(
            answer.starts_with("Invalid arguments"),
            "{text} gave {answer}"
        );
    }
}

#[tokio::test]
async fn text_that_can_only_be_one_json_object_is_read_as_that() {
    let one = || json!({ "count": 1 });
    assert_repaired(&[
        ("```\n{\"count\": 1}\n```\n", one()),
        (
            "<tool_call>\n```json\n{\"count\": 1,}\n```</tool_call><|im_end|>",
            one(),
        ),
        ("{\"count\": 1}\n</function>\n</tool_call>", one()),
        ("<|python_tag|>{\"count\": 1}<|eom_id|>", one()),
        (
            "<function=all>``` json\n{\"count\": 1}```</function><tool_call|>",
            one(),
        ),
        (
            r#"{'free_text': "it's\xa0"}"#,
            json!({ "free_text": "it's\u{a0}" }),
        ),
        ("{}{\"count\": 1}", one()),
        (
            "{\"count\": 1, \"tags\": []}\n{\"tags\": [], \"count\": 1}",
            json!({ "count": 1, "tags": [] }),
        ),
        (r#""{'count': 1}""#, one()),
        (
            r#"{'free_text': 'it\'s "True", None, ]\xe9\U0001f600'}"#,
            json!({ "free_text": "it's \"True\", None, ]é😀" }),
        ),
        (
            "{'tags': ('a', \"b's\",), 'count': None}",
            json!({ "tags": ["a", "b's"] }),
        ),
        (r#"{"tags": "['a', 'b']"}"#, json!({ "tags": ["a", "b"] })),
        (
            "{\"free_text\": \"a\r\n\t```</x>,}\"}",
            json!({ "free_text": "a\r\n\t```</x>,}" }),
        ),
    ])
    .await;
    assert_refused(&[
        "```json\n{\"count\": 1}",
        "{\"count\": 1}{\"count\": 2}",
        "{\"count\": 1}{}",
        "{\"count\": 1}{\"count\": 1",
        "{\"count\": 1} or perhaps 2",
        "Here: {\"count\": 1}",
        "{\"best_item\": {\"sku\": \"a\", \"quantity\": 1}</tool_call>",
        "{'free_text': 'it's'}",
        "{'free_text': 'a' 'b'}",
        r"{'free_text': 'D:\docs'}",
        "{'count': 1 2}",
        "{'count': 1, 'count': 1}",
        "{count: 1}",
        "{\"count\": 1,,}",
        "{\"grid\": [[,]]}",
        "{'grid': [(1)]}",
        r#"{"tags": "['a', 'b'"}"#,
        r#"{"tags": "['a']['a']"}"#,
    ])
    .await;
}

#[tokio::test]
async fn keys_wrappers_and_lone_values_are_repaired_where_they_have_one_reading() {
    let item = || json!({ "sku": "a", "quantity": 1, "note": null });
    assert_repaired(&[
        (
            r#"{"Free-Text": "a", "bestItem": {"SKU": "a", "Quantity": 1}}"#,
            json!({ "free_text": "a", "best_item": item() }),
        ),
        (
            r#"{"shape": {"Kind": "circle", "Radius": 2}}"#,
            json!({ "shape": { "kind": "circle", "radius": 2 } }),
        ),
        (
            r#"{"input": {"freeText": "a"}}"#,
            json!({ "free_text": "a" }),
        ),
        (r#"{"kwargs": "{\"count\": \"1\"}"}"#, json!({ "count": 1 })),
        (r#"{"request": {"count": 1}}"#, json!({ "count": 1 })),
        (r#"{"all": {"count": 1}}"#, json!({ "count": 1 })),
        (r#"{"arguments": {}}"#, json!({})),
        (r#"{"tags": "New York"}"#, json!({ "tags": ["New York"] })),
        (
            r#"{"items": {"sku": "a", "quantity": "1"}}"#,
            json!({ "items": [item()] }),
        ),
        (
            r#"{"count": "None", "tags": "None", "unit": "None"}"#,
            json!({}),
        ),
        (
            r#"{"free_text": "None", "sauce": "None"}"#,
            json!({ "free_text": "None", "sauce": "none" }),
        ),
    ])
    .await;
    assert_refused(&[
        r#"{"abc": 1}"#,
        r#"{"freeText": "a", "FreeText": "a"}"#,
        r#"{"exclude": {"count": 1}}"#,
        r#"{"tags": "<item>a</item><item>b</item>"}"#,
        r#"{"tags": "{}"}"#,
        r#"{"tags": "\"a\" \"b\""}"#,
        r#"{"tags": "a\rb"}"#,
        r#"{"colour": {}}"#,
        r#"{"filter": {"colour": "red"}}"#,
        r#"{"arguments": {"count": 1}, "unit": "kelvin"}"#,
        r#"{"tags": "a; b"}"#,
        r#"{"tags": "a\nb"}"#,
        r#"{"grid": [1, 2]}"#,
        r#"{"items": {}}"#,
        r#"{"unit": "none"}"#,
    ])
    .await;
}

#[tokio::test]
async fn dates_times_and_uuids_are_not_free_text() {
    let once = json!({ "kind": "Once", "day": "2032-02-29", "id": null });
    assert_repaired(&[
        (
            r#"{"id": "", "start": "None", "address": "", "free_text": ""}"#,
            json!({ "free_text": "" }),
        ),
        (
            r#"{"events": [{"kind": "Once", "day": "2032-02-29", "id": ""}]}"#,
            json!({ "events": [once] }),
        ),
    ])
    .await;

    let agent = agent_with(Sink).await;
    let events = json!([{ "kind": "Once", "day": "2031-02-29", "id": "7" }, { "kind": "Daily", "at": "5pm" }]);
    assert_has(
        said(
            &agent,
            "all",
            json!({ "events": events, "start": "2031-01-02T03:04:05Z" }),
        )
        .await,
        &[
            "events[0].day: expected a string in the format date (YYYY-MM-DD), got \"2031-02-29\"",
            "events[0].id: expected a string in the format uuid (a UUID of 8-4-4-4-12",
            "events[1].at: expected a string in the format partial-time (HH:MM:SS)",
            "start: expected a string in the format partial-date-time (YYYY-MM-DDTHH:MM:SS, with no time zone)",
        ],
    );
    // What the type takes is taken, whatever else needs repair.
    let compact = json!({ "id": "0".repeat(32), "count": "1", "start": "" });
    assert_has(
        said(&agent, "all", compact).await,
        &[&Uuid::nil().to_string()],
    );
}

#[tokio::test]
async fn a_key_in_another_script_is_no_typo_for_a_short_one() {
    let answer = said(&agent_with(Sink).await, "all", json!({ "菜单天气": 1 })).await;
    assert_has(answer, &["the keys are"]);
}

#[tokio::test]
async fn a_short_year_is_not_taken_for_the_first_century() {
    let agent = agent_with(Sink).await;
    let events = json!([{ "kind": "Once", "day": "04-03-31" }]);
    let answer = said(
        &agent,
        "all",
        json!({ "events": events, "start": "31-03-04T05:06:07" }),
    )
    .await;
    assert_has(answer, &["events[0].day", "start: ", "YYYY-MM-DD"]);
}
