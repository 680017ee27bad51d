//! A limit that is written is enforced.

use std::collections::BTreeMap;
use std::fmt::Debug;

use rust_decimal::Decimal;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::prelude::*;
use skillbase::{CallOptions, Caller, Environment, Param, Parameter, Run, Tool};
use support::*;

macro_rules! types {
    ($($item:item)*) => {$(#[derive(Debug, Serialize, Deserialize, JsonSchema)] $item)*};
}

/// A tool that shows the one parameter, `x`, as its handler gets it.
fn showing<T: Parameter + Debug>(limit: impl FnOnce(Param) -> Param) -> Tool {
    #[derive(Deserialize)]
    struct Arguments<T> {
        x: T,
    }

    Tool::declared("show", "Shows it.", [limit(Param::new::<T>("x"))], |call| {
        let shown = format!("{:?}", call.arguments::<Arguments<T>>()?.x);
        Ok(Run::new(async move { Reply::json(&[shown]) }))
    })
}

/// What the handler of [`showing`] gets for the JSON text `x`, or else the error.
async fn shown(agent: &Agent, x: &str) -> Result<String, String> {
    match agent.call("show", format!(r#"{{"x": {x}}}"#)).await {
        Ok(reply) => Ok(reply.parse::<Vec<String>>().unwrap().concat()),
        Err(error) => Err(error.to_string()),
    }
}

async fn assert_takes(tool: Tool, taken: &[&str], refused: &[&str]) {
    let agent = agent_with(skill_of([tool])).await;
    for x in taken {
        shown(&agent, x).await.expect(x);
    }
    for x in refused {
        assert_has(shown(&agent, x).await.expect_err(x), &["Invalid arguments"]);
    }
}

async fn refusal(tool: Tool) -> String {
    let builder = Agent::builder("test").add_skill(skill_of([tool]));
    builder.build().await.unwrap_err().to_string()
}

types! {
    #[serde(untagged)]
    enum Who { Id(u16), Name(String) }

    struct Price(Decimal);

    struct Line {
        #[schemars(range(min = 1, max = 100))]
        price: Decimal,
        #[schemars(inner(range(min = 1, max = 100)))]
        extras: Option<Vec<Decimal>>,
    }

    struct Rate(#[schemars(extend("exclusiveMinimum" = 0, "multipleOf" = 0.05))] Decimal);

    struct Tiny(#[schemars(extend("exclusiveMinimum" = 0))] f32);

    struct Code(#[schemars(length(max = 4))] Decimal);

    struct Cents(#[schemars(regex(pattern = r"^\d+(\.\d\d?)?$"))] Decimal);
}

#[tokio::test]
async fn a_limit_on_a_decimal_holds_for_text_and_numbers_to_the_last_digit() {
    let taken = [
        "1",
        "100",
        "49.95",
        r#""49.95""#,
        r#""1e2""#,
        r#""0100.00""#,
    ];
    let refused = [
        "5000",
        "-5",
        "0",
        "100.5",
        r#""5000""#,
        r#""-5.0""#,
        r#""1e3""#,
        r#""1e99999999999999999999""#,
        r#""100.00000000000000000000001""#,
        r#""0.99999999999999999999999""#,
    ];
    let limit = |x: Param| x.min(1).max(100);
    assert_takes(showing::<Decimal>(limit), &taken, &refused).await;
    assert_takes(showing::<Option<Price>>(limit), &taken, &refused).await;

    let agent = agent_with(skill_of([showing::<Decimal>(limit)])).await;
    let error = shown(&agent, r#""5000""#).await.unwrap_err();
    assert_has(error, &["from 1 to 100", "5000"]);
    let schema = agent.tool("show").unwrap().schema().clone();
    assert_lacks(&schema["properties"]["x"]["anyOf"][0], &["maximum"]);
    assert_lacks(&schema, &["skillbase"]);
}

#[tokio::test]
async fn a_limit_beyond_the_reach_of_a_float_is_exact() {
    let limit = |x: Param| x.max(1_u64 << 53);
    let (last, past) = (["9007199254740992"], ["9007199254740993"]);
    assert_takes(showing::<Decimal>(limit), &last, &past).await;
    assert_takes(showing::<serde_json::Number>(limit), &last, &past).await;
    let (first, before) = (10_u128.pow(24), 10_u128.pow(24) - 1);
    let tool = showing::<u128>(|x| x.min(1e24));
    assert_takes(tool, &[&first.to_string()], &[&before.to_string()]).await;
}

#[tokio::test]
async fn steps_and_exclusive_limits_hold_for_what_the_handler_gets() {
    let refused = [r#""0""#, r#""0.151""#, r#""0.15000000000000000001""#];
    assert_takes(showing::<Rate>(|x| x), &[r#""0.15""#, "3"], &refused).await;
    assert_takes(showing::<Tiny>(|x| x), &["1e-30"], &["1e-60"]).await;
}

#[tokio::test]
async fn a_limit_on_a_field_holds_wherever_its_struct_is() {
    assert_takes(
        showing::<BTreeMap<String, Vec<Line>>>(|x| x),
        &[r#"{"a": [{"price": "5", "extras": ["1", 100]}]}"#],
        &[
            r#"{"a": [{"price": "500"}]}"#,
            r#"{"a": [{"price": 5, "extras": ["500"]}]}"#,
        ],
    )
    .await;
}

#[tokio::test]
async fn a_limit_on_text_or_a_number_holds_for_both_but_not_for_a_word() {
    let (taken, refused) = (["5", r#""5""#, r#""bob""#], [r#""500""#, r#"" +500""#]);
    assert_takes(showing::<Who>(|x| x.max(100)), &taken, &refused).await;
    assert_takes(showing::<Code>(|x| x), &["1234"], &["12345", "1.234"]).await;
    assert_takes(showing::<Cents>(|x| x), &["1.25"], &["1.255", "-1"]).await;
}

#[tokio::test]
async fn a_limit_that_cannot_apply_is_refused_with_its_fix() {
    for tool in [
        showing::<Vec<Decimal>>(|x| x.max(100)),
        showing::<BTreeMap<String, u8>>(|x| x.max(100)),
        showing::<Option<bool>>(|x| x.max(100)),
    ] {
        assert_has(refusal(tool).await, &["`max` does not apply", "remove it"]);
    }
    let tool = showing::<Decimal>(|x| x.max(100).default("500"));
    assert_has(refusal(tool).await, &["the default, \"500\", is not"]);
}

#[derive(Config)]
struct Till {
    /// The largest refund.
    #[config(env = "TILL_MOST", max = 100)]
    most: Decimal,
}

/// Takes money.
#[skill(name = "limited_till")]
impl Till {
    /// The largest refund.
    #[tool]
    fn most(&self) -> String {
        self.most.to_string()
    }
}

#[tokio::test]
async fn a_limit_on_a_setting_holds_for_a_value_and_a_variable() {
    let build = |settings: Value, variable: &str| {
        Agent::builder("test")
            .environment(Environment::process().with("TILL_MOST", variable))
            .add_skill_with("limited_till", settings)
            .build()
    };
    for (settings, variable) in [
        (json!({ "most": 5000 }), "1"),
        (json!({ "most": "5000" }), "1"),
        (json!({}), "5000"),
    ] {
        let error = build(settings, variable).await.unwrap_err();
        assert_has(error, &["at most 100"]);
    }
    let agent = build(json!({}), "99.50").await.unwrap();
    assert_eq!(said(&agent, "most", "{}").await, "99.50");
}

#[tokio::test]
async fn in_a_raw_schema_a_limit_on_numbers_says_nothing_of_text() {
    let x = json!({ "type": ["string", "number"], "maximum": 100 });
    let tool = raw_echo("raw", json!({ "properties": { "x": x } }));
    let agent = agent_with(skill_of([tool])).await;
    assert!(agent.call("raw", r#"{"x": "5000"}"#).await.is_ok());
}

types! {
    #[serde(untagged)]
    enum Target { Ids { ids: Vec<u16> }, Names { ids: Vec<String> } }

    #[serde(untagged)]
    enum Size { Small(u8), Large(u32) }
}

#[tokio::test]
async fn repair_never_gives_a_refused_value_another_type() {
    assert_takes(showing::<Who>(|x| x), &["7", "7.0"], &["70000", "-3"]).await;
    assert_takes(showing::<Vec<Who>>(|x| x), &["7"], &["70000", "[70000]"]).await;
    assert_takes(
        showing::<Target>(|x| x),
        &[r#"{"IDs": ["a", "b"]}"#],
        &[r#"{"ids": [70000]}"#, r#"{"IDs": 70000}"#],
    )
    .await;
    assert_takes(showing::<Size>(|x| x), &["300.0", r#""300""#], &["-1"]).await;

    let x = json!({ "type": ["string", "number"], "maximum": 100 });
    let tool = raw_echo("raw", json!({ "properties": { "x": x } }));
    let agent = agent_with(skill_of([tool])).await;
    assert!(agent.call("raw", r#"{"x": 5000}"#).await.is_err());
}

types! {
    struct Percent(#[schemars(range(max = 100))] u8);

    struct Word(String);

    struct Prices(Vec<Price>);

    struct Offer {
        #[schemars(range(min = 1, max = 100))]
        price: Option<Price>,
        #[schemars(range(min = 5, max = 200))]
        share: Option<Percent>,
        #[schemars(length(max = 3), regex(pattern = "^[a-z]*$"))]
        word: Option<Word>,
        #[schemars(length(max = 2), inner(range(max = 9)))]
        few: Option<Prices>,
        many: Option<Prices>,
        next: Option<Box<Offer>>,
    }
}

#[tokio::test]
async fn a_limit_on_a_field_of_a_named_type_holds_beside_those_of_the_type() {
    assert_takes(
        showing::<Offer>(|x| x),
        &[r#"{"price": "5", "share": 5, "word": "abc", "few": [9], "many": [10, 10, 10]}"#],
        &[
            r#"{"price": 500}"#,
            r#"{"share": 4}"#,
            r#"{"share": 101}"#,
            r#"{"word": "abcd"}"#,
            r#"{"word": "A"}"#,
            r#"{"few": [1, 1, 1]}"#,
            r#"{"few": ["10"]}"#,
            r#"{"next": {"next": {"price": "500"}}}"#,
        ],
    )
    .await;
}

types! {
    struct Page {
        #[serde(default)]
        #[schemars(range(min = 1))]
        size: u8,
    }
}

#[tokio::test]
async fn a_default_that_is_outside_its_limits_or_cannot_be_checked_is_refused() {
    let error = refusal(showing::<Vec<Page>>(|x| x)).await;
    assert_has(error, &["x[].size", "the default, 0, is not"]);
    let error = refusal(showing::<Percent>(|x| x.min(1).default(Value::Null))).await;
    assert_has(error, &["cannot be checked", "`Serialize`"]);
    let optional = showing::<Option<Percent>>(|x| x.min(1).default(Value::Null));
    assert_takes(optional, &["1"], &["0"]).await;
}

types! {
    #[serde(untagged)]
    enum Discount { Share(Percent), Amount(u32), Letter(char), Code(String) }
}

#[tokio::test]
async fn a_later_variant_does_not_lift_the_limits_of_the_one_that_serde_takes() {
    let agent = agent_with(skill_of([showing::<Discount>(|x| x)])).await;
    assert_eq!(shown(&agent, "50").await.unwrap(), "Share(Percent(50))");
    assert_eq!(shown(&agent, "500").await.unwrap(), "Amount(500)");
    assert_eq!(shown(&agent, r#""ab""#).await.unwrap(), r#"Code("ab")"#);
    assert_has(shown(&agent, "150").await.unwrap_err(), &["from 0 to 100"]);
}

/// A number near one of `limits`, or far from them, in one of the forms that a model may send.
fn number_near(limits: [Decimal; 2], rng: &mut fastrand::Rng) -> String {
    let step = match rng.u8(..4) {
        0 => Decimal::ZERO,
        1 => Decimal::new(rng.i64(-3..=3), 0),
        2 => Decimal::new(rng.i64(-9..=9), rng.u32(..=24)),
        _ => Decimal::new(rng.i64(-100_000..=100_000), 0),
    };
    let mut number = limits[rng.usize(..2)] + step;
    if rng.bool() {
        number = number.round().normalize();
    }
    let digits = match rng.u8(..6) {
        0 => format!("{number:e}"),
        1 => format!("{}e1", number / Decimal::TEN),
        2 => format!("{number:.2}"),
        _ => number.to_string(),
    };
    match rng.u8(..8) {
        0 => format!("\" {digits}\""),
        1 => format!("\"+{digits}\""),
        2..5 => format!("\"{digits}\""),
        _ => digits,
    }
}

/// The number inside the `Debug` form of a value, such as `Some(Price(1.5))`.
fn number_in(shown: &str) -> Decimal {
    let digits = shown.trim_matches(|c: char| !c.is_ascii_digit() && c != '-');
    let parsed = digits.parse().or_else(|_| Decimal::from_scientific(digits));
    parsed.expect(shown)
}

#[tokio::test]
async fn no_handler_gets_a_value_outside_its_written_limits() {
    type Limit<'a> = &'a dyn Fn(Param) -> Param;
    let parameters: [fn(Limit<'_>) -> Tool; 10] = [
        |limit| showing::<i16>(limit),
        |limit| showing::<Option<i64>>(limit),
        |limit| showing::<i128>(limit),
        |limit| showing::<f32>(limit),
        |limit| showing::<f64>(limit),
        |limit| showing::<serde_json::Number>(limit),
        |limit| showing::<Decimal>(limit),
        |limit| showing::<Option<Price>>(limit),
        |limit| showing::<Who>(limit),
        |limit| showing::<Size>(limit),
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut cases = Vec::new();
    for parameter in parameters {
        for _ in 0..6 {
            let min = Decimal::new(rng.i64(-500..500), rng.u32(1..3));
            let limits = [min, min.abs() + Decimal::new(rng.i64(20..900), 1)];
            let [min, max] = limits.map(|limit| limit.to_string().parse::<Value>().unwrap());
            let tool = parameter(&|x| x.min(min.clone()).max(max.clone()));
            cases.push((tool, limits, "#"));
        }
    }
    let limits = [Decimal::ONE, Decimal::ONE_HUNDRED];
    cases.extend([
        (showing::<Vec<Line>>(|x| x), limits, r#"{"Price": #}"#),
        (showing::<Offer>(|x| x), limits, r#"{"next": {"price": #}}"#),
    ]);

    for (tool, limits @ [min, max], form) in cases {
        let (agent, mut taken) = (agent_with(skill_of([tool])).await, 0);
        for _ in 0..150 {
            let x = form.replace('#', &number_near(limits, &mut rng));
            if let Ok(shown) = shown(&agent, &x).await {
                let got = number_in(&shown);
                assert!(min <= got && got <= max, "{x} gave {shown}, in {limits:?}");
                taken += 1;
            }
        }
        assert!(taken > 0, "{limits:?} took nothing, which tests too little");
    }
}

types! {
    struct Span { from: u8, to: u8 }

    struct Booking {
        #[schemars(range(min = 5))]
        share: Option<Percent>,
        #[schemars(extend("maximum" = 100))]
        price: Option<String>,
        #[serde(flatten)]
        span: Option<Span>,
    }
}

#[tokio::test]
async fn the_answer_to_a_question_keeps_to_the_same_limits() {
    let tool = || showing::<u8>(|x| x);
    let error = refusal(tool().ask::<Line>("line", "Which line?")).await;
    assert_has(error, &["price", "a form must be flat"]);

    let agent = agent_with(skill_of([tool().ask::<Booking>("booking", "Which?")])).await;
    let session = agent.session(Caller::default());
    for (answer, is_taken) in [
        (
            json!({ "share": 5, "price": "99.5", "from": 1, "to": 2 }),
            true,
        ),
        (json!({ "share": 4 }), false),
        (json!({ "price": "100.5" }), false),
        (json!({ "from": 1 }), false),
    ] {
        let options = CallOptions::new().answer("booking", answer.clone());
        let outcome = session.call_with("show", r#"{"x": 1}"#, options).await;
        assert_eq!(outcome.is_ok(), is_taken, "{answer}: {outcome:?}");
    }
}

types! {
    #[serde(untagged)]
    enum Or<A, B> { First(A), Second(B) }

    #[serde(untagged)]
    enum Cap { Sum(#[schemars(range(max = 100))] Decimal), Word(String) }

    struct Initials(#[schemars(length(equal = 2))] String);

    struct Capped {
        #[schemars(range(max = 100))]
        from: u32,
        to: Option<u32>,
    }

    #[serde(deny_unknown_fields)]
    struct Closed { from: u32 }

    #[serde(tag = "kind")]
    enum Payment { Card(Capped) }

    struct ById { id: uuid::Uuid }
}

#[tokio::test]
async fn text_that_an_earlier_variant_reads_keeps_to_its_limits() {
    let refused = [
        r#""5_000""#,
        r#""+5000""#,
        r#""5000.""#,
        r#""5e+3""#,
        r#""5000.00000000000000000000000000000 or so""#,
    ];
    let taken = [r#""50""#, r#""all""#, r#""5000 eur""#, r#""1.2.3""#];
    assert_takes(showing::<Cap>(|x| x), &taken, &refused).await;
    let tool = showing::<Or<Cents, String>>(|x| x);
    assert_takes(tool, &[r#""free""#], &[r#""1.255""#]).await;
    let tool = showing::<Or<Initials, String>>(|x| x);
    assert_takes(tool, &[r#""ab""#], &[r#""abc""#]).await;
    let tool = showing::<Or<chrono::NaiveDate, String>>(|x| x);
    let taken = [r#""2024-03-01""#, r#""today""#, r#""1-800-FLOWERS""#];
    assert_takes(tool, &taken, &[r#""24-03-01""#]).await;
}

#[tokio::test]
async fn an_object_or_a_list_that_an_earlier_struct_reads_keeps_to_its_limits() {
    type OrAny<T> = Or<T, Value>;
    let refused = [
        r#"{"from": 5000, "z": 1}"#,
        r#"{"from": 5, "z": 1}"#,
        "[5000, 2]",
        "[5000, null]",
    ];
    let taken = [r#"{"from": "a", "z": 1}"#, "[5, 2]", "[5000, 2, 3]", "[]"];
    assert_takes(showing::<OrAny<Capped>>(|x| x), &taken, &refused).await;
    let tool = showing::<OrAny<Payment>>(|x| x);
    assert_takes(tool, &[], &[r#"{"kind": 0, "from": 5000}"#]).await;
    let tool = showing::<OrAny<Closed>>(|x| x);
    assert_takes(tool, &[r#"{"from": 5, "z": 1}"#], &[]).await;
    let tool = showing::<OrAny<ById>>(|x| x);
    assert_takes(tool, &[r#"{"id": "bob1", "z": 1}"#], &[]).await;
    let tool = showing::<Or<Capped, Vec<Capped>>>(|x| x);
    assert_takes(tool, &[r#"[{"from": 1}, {"from": 2}]"#], &[]).await;
}

#[tokio::test]
async fn zero_goes_past_a_signed_variant_that_cannot_hold_it() {
    let tool = showing::<Or<std::num::NonZeroI32, i64>>(|x| x);
    assert_takes(tool, &["0", "1"], &[]).await;
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

types! {
    struct Unwritten {
        #[serde(default, skip_serializing_if = "is_default")]
        #[schemars(range(min = 1))]
        size: u32,
    }

    struct Ordinary {
        #[serde(default, skip_serializing_if = "is_default")]
        #[schemars(length(max = 3))]
        tags: Vec<String>,
        #[serde(default, skip_serializing_if = "is_default")]
        #[schemars(range(max = 9))]
        price: Decimal,
        #[serde(default, skip_serializing_if = "is_default")]
        corner: [u8; 2],
        #[serde(default, skip_serializing_if = "is_default")]
        #[schemars(range(min = 1))]
        size: Option<u32>,
    }

    struct Least {
        #[schemars(range(min = 1))]
        count: u32,
    }

    struct MaybeLeast {
        #[serde(flatten)]
        least: Option<Least>,
    }
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[allow(dead_code, reason = "it is read through `Debug`")]
struct Label(String);

#[derive(Debug, Deserialize, JsonSchema)]
#[allow(dead_code, reason = "it is read through `Debug`")]
struct Labelled {
    #[serde(default)]
    #[schemars(length(min = 1))]
    label: Label,
}

#[tokio::test]
async fn a_default_that_cannot_be_seen_is_refused_if_zero_or_empty_breaks_a_limit() {
    let error = refusal(showing::<Unwritten>(|x| x)).await;
    assert_has(error, &["x.size", "`skip_serializing_if`"]);
    let error = refusal(showing::<Vec<Labelled>>(|x| x)).await;
    assert_has(error, &["x[].label", "`Serialize`"]);
    assert_takes(showing::<Ordinary>(|x| x), &["{}"], &[]).await;
    assert_takes(showing::<MaybeLeast>(|x| x), &["{}"], &[]).await;
}

#[tokio::test]
async fn digits_in_a_text_do_not_make_another_number_a_rounded_one() {
    let taken = [
        r#"["0.10000000000000001", 0.1]"#,
        r#"["\" 0.10000000000000001", 0.1]"#,
    ];
    let refused = [
        r#"["\\", 0.10000000000000001]"#,
        r#""[\"a\", 0.10000000000000001]""#,
    ];
    assert_takes(showing::<(String, Decimal)>(|x| x), &taken, &refused).await;
}

types! {
    struct SmallPrice(#[schemars(extend("maximum" = 100))] Price);

    struct Basket {
        #[schemars(range(max = 1000))]
        price: Option<SmallPrice>,
        #[schemars(with = "Option<String>", extend("maximum" = 100))]
        tip: Option<Decimal>,
    }
}

#[tokio::test]
async fn a_keyword_holds_where_schemars_would_leave_a_limit_out() {
    let taken = [r#"{"price": 100, "tip": "100"}"#];
    let refused = [r#"{"price": 500}"#, r#"{"tip": "500"}"#];
    assert_takes(showing::<Basket>(|x| x), &taken, &refused).await;
}
