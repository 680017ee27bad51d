//! Code that was not written to be a skill becomes one with its signatures as they are.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{Skill, SkillInfo, SkillSpec, ToolInfo};
use support::{agent_with, assert_has, said};

fn names<S: Skill>() -> Vec<String> {
    let info = SkillInfo::of::<S>();
    info.tools()
        .unwrap()
        .iter()
        .map(|tool| tool.name().to_owned())
        .collect()
}

fn tool_of<S: Skill>(name: &str) -> ToolInfo {
    let info = SkillInfo::of::<S>();
    info.tools()
        .unwrap()
        .iter()
        .find(|tool| tool.name() == name)
        .unwrap()
        .clone()
}

/// Counts.
#[skill(name = "existing_counter", groups = [more], undocumented_params)]
#[derive(Default)]
struct Counter(AtomicU32);

#[tool(all)]
#[allow(dead_code)]
impl Counter {
    pub fn starting_at(count: u32) -> Self {
        Self(count.into())
    }

    /// Adds.
    pub fn add(&self, amount: u32) -> u32 {
        self.0.fetch_add(amount, Ordering::Relaxed) + amount
    }

    #[tool(skip)]
    pub fn reset(&mut self) {}

    pub(crate) fn of_the_crate(&self) {}

    fn private(&self) {}

    #[doc(hidden)]
    pub fn hidden(&self) {}

    /// Is private, and marked.
    #[tool]
    fn marked() {}
}

#[tool(all)]
#[tool_group(more)]
impl Counter {
    /// Reads.
    pub fn read(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }
}

#[tokio::test]
async fn all_offers_the_public_methods_of_a_value_that_the_application_shares() {
    assert_eq!(names::<Counter>(), ["add", "marked", "read"]);
    let counter = Arc::new(Counter::starting_at(3));
    let agent = agent_with(Arc::clone(&counter)).await;
    assert_eq!(said(&agent, "add", r#"{"amount": 2}"#).await, "5");
    assert_eq!(counter.add(1), 6);
    assert_eq!(said(&agent, "read", "{}").await, "6");
    assert_eq!(
        said(&agent_with("existing_counter").await, "read", "{}").await,
        "0"
    );
}

#[test]
fn all_works_on_either_side_of_skill_and_without_it_only_marked_methods_are_tools() {
    struct Above;
    /// Has it above.
    #[tool(all)]
    #[skill(name = "existing_above")]
    impl Above {
        /// Does nothing.
        pub fn one(&self) {}
    }

    struct Below;
    /// Has it below.
    #[skill(name = "existing_below")]
    #[tool(all)]
    impl Below {
        /// Does nothing.
        pub fn two(&self) {}
    }

    /// Is an enum.
    #[skill(name = "existing_enum")]
    #[allow(dead_code)]
    enum Light {
        Red,
    }
    #[tool]
    #[allow(dead_code)]
    impl Light {
        /// Does nothing.
        #[tool]
        pub fn three(&self) {}
        pub fn four(&self) {}
    }

    assert_eq!(
        [names::<Above>(), names::<Below>(), names::<Light>()],
        [["one"], ["two"], ["three"]]
    );
}

trait Source: Send + Sync {
    const NAME: &str;
}
#[derive(Default)]
struct Real;
struct Fake;
impl Source for Real {
    const NAME: &str = "real";
}
impl Source for Fake {
    const NAME: &str = "fake";
}

#[tokio::test]
async fn the_name_of_a_generic_skill_stands_for_one_instance_and_the_others_are_skills_too() {
    /// Reads.
    #[skill(name = "existing_reader", register = Reader<Real>, groups = [counts], version = "2.0.0")]
    #[derive(Default)]
    struct Reader<S>(S);
    #[tool(all)]
    impl<S: Source> Reader<S> {
        /// Names its source.
        pub fn source(&self) -> &'static str {
            S::NAME
        }
    }

    #[tool_group(counts)]
    #[tool(all)]
    impl<S: Source> Reader<S> {
        /// Measures its source.
        pub fn length(&self) -> usize {
            S::NAME.len()
        }
    }

    assert_eq!(names::<Reader<Fake>>(), ["source", "length"]);

    struct Writer<S, const N: usize>(S);
    /// Writes.
    #[skill(name = "existing_writer", register = Writer<Real, 2>)]
    impl<S: Source + Default, const N: usize> Writer<S, N> {
        #[setup]
        fn new() -> Self {
            Self(S::default())
        }
        /// Names its source.
        #[tool]
        fn source(&self) -> String {
            S::NAME.repeat(N)
        }
    }

    assert_eq!(
        said(&agent_with("existing_reader").await, "source", "{}").await,
        "real"
    );
    assert_eq!(
        said(&agent_with(Reader(Fake)).await, "source", "{}").await,
        "fake"
    );
    assert_eq!(
        said(&agent_with("existing_writer").await, "source", "{}").await,
        "realreal"
    );
}

#[derive(Serialize, JsonSchema)]
struct Found {
    word: String,
    #[serde(default = "std::process::id")]
    by: u32,
}

/// Has the signatures of a library.
#[skill(name = "existing_forms", undocumented_params)]
struct Forms;

#[tool(all)]
impl Forms {
    /// Joins.
    pub async fn texts(
        &self,
        a: impl Into<String>,
        b: impl AsRef<str>,
        c: &impl AsRef<Path>,
        d: Option<impl ToString>,
    ) -> String {
        let d = d.map(|d| d.to_string());
        format!("{} {} {} {d:?}", a.into(), b.as_ref(), c.as_ref().display())
    }

    /// Joins.
    pub fn generic<S: AsRef<str>, I>(&self, first: S, rest: I) -> (S, usize)
    where
        I: IntoIterator<Item = S>,
    {
        (first, rest.into_iter().count())
    }

    /// Joins.
    pub fn lists<'a>(
        &self,
        a: &'a [&'a str],
        b: Vec<&str>,
        c: Option<&[&str]>,
        #[param(default)] d: &[&str],
    ) -> (&'a str, String) {
        (a[0], format!("{b:?} {c:?} {d:?}"))
    }

    /// Is given values.
    pub fn fixed(
        &self,
        #[param(value = 2 + 3)] a: u8,
        b: u8,
        #[param(value = "c")] c: String,
        #[param(value = |n| n + 1)] d: impl Fn(u8) -> u8,
    ) -> String {
        format!("{a} {b} {c} {}", d(b))
    }

    /// Counts.
    pub fn counted(&self, to: u32) -> Result<impl Iterator<Item = u32>, String> {
        Ok(0..to)
    }

    /// Takes what is rarer.
    pub fn rare<'a, W: std::fmt::Write>(
        self: &Arc<Self>,
        a: impl Into<Option<&'a str>>,
        #[param(value = String::new())] mut out: W,
    ) -> Option<&'a str> {
        out.write_str("unread").ok().and(a.into())
    }

    /// Counts for ever.
    pub fn endless(&self) -> impl Iterator<Item = u8> {
        std::iter::repeat(0)
    }

    /// Finds.
    pub fn find(&self, word: Option<String>) -> Option<Found> {
        word.map(|word| Found { word, by: 0 })
    }
}

#[tokio::test]
async fn text_and_lists_are_taken_and_given_in_their_usual_forms() {
    let agent = agent_with(Forms).await;
    let cases = [
        (
            "texts",
            json!({ "a": "a", "b": "b", "c": "c/d" }),
            "a b c/d None",
        ),
        (
            "generic",
            json!({ "first": "a", "rest": ["b", "c"] }),
            r#"["a",2]"#,
        ),
        (
            "lists",
            json!({ "a": ["\n"], "b": ["b"], "c": ["c"] }),
            r#"["\n","[\"b\"] Some([\"c\"]) []"]"#,
        ),
        ("fixed", json!({ "b": 1 }), "5 1 c 2"),
        ("rare", json!({ "a": "a" }), "a"),
        ("counted", json!({ "to": 3 }), "[0,1,2]"),
    ];
    for (tool, arguments, expected) in cases {
        assert_eq!(said(&agent, tool, arguments).await, expected);
    }
    assert_eq!(
        tool_of::<Forms>("lists").schema()["properties"]["a"],
        json!({ "type": "array", "items": { "type": "string" } })
    );
    assert_has(said(&agent, "endless", "{}").await, &["over 1000000 items"]);
}

#[tokio::test]
async fn a_model_neither_sees_nor_sets_a_fixed_value() {
    let properties = tool_of::<Forms>("fixed").schema()["properties"].clone();
    assert_eq!(
        Vec::from_iter(properties.as_object().unwrap().keys()),
        ["b"]
    );
    agent_with(Forms)
        .await
        .call("fixed", r#"{"a": 9, "b": 1}"#)
        .await
        .unwrap_err();
}

#[tokio::test]
async fn an_optional_struct_has_an_output_schema_that_none_fits() {
    let find = tool_of::<Forms>("find");
    assert_eq!(
        find.output_schema().unwrap()["properties"]["word"]["type"],
        "string"
    );
    assert_eq!(
        find.output_schema().unwrap()["properties"]["by"].get("default"),
        None
    );
    find.check_output(&json!({}), 2).unwrap();
    find.check_output(&json!({ "word": 1 }), 10).unwrap_err();
    assert_eq!(said(&agent_with(Forms).await, "find", "{}").await, "null");
}

#[tokio::test]
#[allow(clippy::non_minimal_cfg)]
async fn each_of_our_attributes_may_be_conditional() {
    /// Has conditions.
    #[cfg_attr(all(), skill(name = "existing_conditions"))]
    struct Conditional;

    #[cfg_attr(all(), tool)]
    #[allow(dead_code)]
    impl Conditional {
        /// Is on.
        #[cfg_attr(all(), tool, example("Two, please.", on = 2, off = 9))]
        #[cfg_attr(any(), example("Is not checked.", other = 1))]
        fn on(
            #[cfg_attr(all(), doc = "Is limited.", cfg_attr(test, param(max = 5)))] on: u8,
            #[param(description = "Is not.")]
            #[cfg_attr(any(), param(max = 5))]
            off: u8,
            #[cfg_attr(all(), inject)] call: &CallContext,
        ) -> String {
            format!("{on} {off} {}", call.instance())
        }

        /// Is off.
        #[cfg_attr(any(), tool)]
        #[example("Is not checked.")]
        fn off(#[param(max = 5)] _number: u8) {}
    }

    assert_eq!(names::<Conditional>(), ["on"]);
    assert_eq!(tool_of::<Conditional>("on").examples().len(), 1);
    let agent = agent_with(Conditional).await;
    assert_eq!(
        said(&agent, "on", r#"{"on": 5, "off": 9}"#).await,
        "5 9 existing_conditions"
    );
    assert_has(
        said(&agent, "on", r#"{"on": 6, "off": 9}"#).await,
        &["to 5"],
    );
}

#[tokio::test]
async fn a_duration_setting_takes_a_number_and_a_unit() {
    /// Waits.
    #[skill(name = "existing_waiter")]
    #[derive(Config)]
    struct Waiter {
        #[config(env = "PATIENCE", default = "2m")]
        patience: Duration,
        pause: Option<Duration>,
    }
    #[tool(all)]
    impl Waiter {
        /// Tells how long.
        pub fn how_long(&self) -> String {
            format!("{:?} {:?}", self.patience, self.pause)
        }
    }

    let trial = || Trial::new("existing_waiter");
    let cases = [
        (trial(), "120s None"),
        (trial().var("PATIENCE", "30s"), "30s None"),
        (
            trial().config(json!({ "patience": "1h 30m", "pause": "1.5 s" })),
            "5400s Some(1.5s)",
        ),
        (
            trial().config(json!({ "patience": { "secs": 1, "nanos": 0 } })),
            "1s None",
        ),
    ];
    for (trial, expected) in cases {
        assert_eq!(
            trial
                .start()
                .await
                .unwrap()
                .call("how_long", "{}")
                .await
                .unwrap()
                .text(),
            expected
        );
    }
    for unclear in ["30", "-1s", "soon", "1e30h"] {
        assert_has(
            trial().var("PATIENCE", unclear).start().await.unwrap_err(),
            &["PATIENCE", "\"30s\""],
        );
    }
}

#[tokio::test]
async fn a_default_that_is_computed_is_not_published() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    fn next() -> u32 {
        CALLS.fetch_add(1, Ordering::Relaxed)
    }
    fn today<T: From<u8>>() -> T {
        T::from(1)
    }
    static STARTED: std::sync::LazyLock<u32> = std::sync::LazyLock::new(next);
    const SEVEN: u32 = 7;

    /// Has defaults.
    #[skill(name = "existing_defaults", undocumented_params)]
    fn defaults(
        #[param(default = next())] counted: u32,
        #[param(default = today::<u32>() + 1)] dated: u32,
        #[param(default = 1 + *STARTED)] _started: u32,
        #[param(default = SEVEN * 2)] constant: u32,
        #[param(default = Some(String::from("a")))] built: Option<String>,
    ) -> (u32, u32, u32, Option<String>) {
        (counted, dated, constant, built)
    }

    let schema = tool_of::<defaults>("defaults").schema().clone();
    let shown = ["counted", "dated", "constant", "built"]
        .map(|name| schema["properties"][name]["default"].clone());
    assert_eq!(shown, [json!(null), json!(null), json!(14), json!("a")]);
    assert_eq!(schema["properties"]["_started"].get("default"), None);
    assert!(schema["required"].as_array().is_none_or(Vec::is_empty));
    let agent = agent_with("existing_defaults").await;
    assert_ne!(
        said(&agent, "defaults", "{}").await,
        said(&agent, "defaults", "{}").await
    );
}

#[tokio::test]
async fn default_is_not_used_in_place_of_an_unmarked_new() {
    /// Starts at one.
    #[skill(name = "existing_one")]
    #[derive(Default)]
    struct One(u8);
    #[tool(all)]
    impl One {
        pub fn new() -> Self {
            Self(1)
        }
        /// Reads.
        pub fn read(&self) -> u8 {
            self.0
        }
    }

    let refusal = Trial::new(SkillSpec::of::<One>())
        .start()
        .await
        .unwrap_err();
    assert_has(refusal, &["put `#[setup]` on `new`"]);
    assert_eq!(said(&agent_with(One::new()).await, "read", "{}").await, "1");
}

#[tokio::test]
async fn the_impl_of_a_trait_may_name_its_associated_types() {
    trait Parse {
        type Input;
        type Error;
        fn parse(&self, text: Self::Input) -> Result<u8, Self::Error>;
    }

    /// Parses.
    #[skill(name = "existing_parser", undocumented_params)]
    struct Parser;
    #[tool(all)]
    impl Parse for Parser {
        type Input = String;
        type Error = &'static str;
        /// Reads a number.
        fn parse(&self, text: Self::Input) -> Result<u8, Self::Error> {
            text.parse().map_err(|_| "No number.")
        }
    }

    assert_eq!(
        said(&agent_with(Parser).await, "parse", r#"{"text": "x"}"#).await,
        "No number."
    );
}
