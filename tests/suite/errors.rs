//! What the model reads of each kind of error, and that the log has all its causes.

use std::error::Error;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use anyhow::{Context, anyhow};
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{
    CallError, Caller, Definition, PartialArgument, PromptTemplate, PublicError, Resource, Tool,
};
use support::*;

const PRIVATE: &str = "The tool failed because of an internal error.";

#[derive(Debug)]
enum ShopError {
    SoldOut(io::Error),
    Database(io::Error),
}

impl fmt::Display for ShopError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("table shop_7")
    }
}

impl Error for ShopError {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        let (Self::SoldOut(cause) | Self::Database(cause)) = self;
        Some(cause)
    }
}

impl PublicError for ShopError {
    fn public_message(&self) -> Option<String> {
        matches!(self, Self::SoldOut(_)).then(|| "Sold out.".into())
    }
}

fn root() -> io::Error {
    io::Error::other("the root")
}

fn bare_condition() -> anyhow::Result<()> {
    anyhow::ensure!(root().to_string() == "the leaf");
    Ok(())
}

fn with_context() -> anyhow::Result<()> {
    Err(root()).context("No scale.")
}

fn private() -> Result<(), ToolError> {
    Err(root())?
}

struct Faulty;

/// Fails.
#[skill(name = "faulty", undocumented_params)]
impl Faulty {
    /// Converts.
    #[tool]
    fn convert(how: &str) -> Result<(), ToolError> {
        let boxed = || with_context().map_err(Box::<dyn Error>::from);
        match how {
            "public" => with_context().public(),
            "internal" => with_context().internal(),
            "boxed public" => boxed().public(),
            "boxed internal" => boxed().internal(),
            "already private" => private().public(),
            "private in anyhow" => private().map_err(anyhow::Error::from).public(),
            "told and then internal" => with_context().public().internal(),
            "by policy" => Err(ShopError::SoldOut(root())).for_model(),
            _ => Err(ShopError::SoldOut(root()))?,
        }
    }

    /// Returns the application's type.
    #[tool]
    fn own(how: &str) -> Result<(), ShopError> {
        Err(if how == "sold out" {
            ShopError::SoldOut(root())
        } else {
            ShopError::Database(root())
        })
    }

    /// Returns it in a box.
    #[tool]
    fn boxed(how: &str) -> Result<(), Box<ShopError>> {
        Ok(Self::own(how)?)
    }

    /// Returns it in an `Arc`.
    #[tool]
    fn shared(how: &str) -> Result<(), Arc<ShopError>> {
        Ok(Self::own(how)?)
    }

    /// Returns anyhow's.
    #[tool]
    fn any(how: &str) -> anyhow::Result<()> {
        match how {
            "plain" => with_context(),
            "carried" => Ok(private()?),
            _ => private().map_err(anyhow::Error::from).context("No scale."),
        }
    }
}

#[tokio::test]
async fn the_model_reads_what_was_allowed_and_the_log_has_the_root_cause() {
    let closure = Tool::raw("closure", "Fails.", json!({}), |_| async { with_context() });
    let builder = Agent::builder("test")
        .add_skill(Faulty)
        .add_skill(skill_of([closure]));
    let (agent, (logs, _guard)) = (builder.build().await.unwrap(), Events::of_logs());
    for (tool, how, told) in [
        ("convert", "public", "No scale."),
        ("convert", "internal", PRIVATE),
        ("convert", "boxed public", "No scale."),
        ("convert", "boxed internal", PRIVATE),
        ("convert", "already private", PRIVATE),
        ("convert", "private in anyhow", PRIVATE),
        ("convert", "told and then internal", PRIVATE),
        ("convert", "by policy", "Sold out."),
        ("convert", "bare", PRIVATE),
        ("own", "sold out", "Sold out."),
        ("own", "database", PRIVATE),
        ("boxed", "sold out", "Sold out."),
        ("boxed", "database", PRIVATE),
        ("shared", "database", PRIVATE),
        ("any", "plain", "No scale."),
        ("any", "carried", PRIVATE),
        ("any", "carried with context", "No scale."),
        ("closure", "", "No scale."),
    ] {
        let error = agent
            .call(tool, json!({ "how": how }).to_string())
            .await
            .unwrap_err();
        assert_eq!(error.to_string(), told, "{how}");
        assert_has(error.detail().unwrap(), &["the root"]);
        assert_lacks(format!("{error:?}"), &["the root"]);
        assert_has(
            logs.take().concat(),
            &["the root", &format!("tool=\"{tool}\"")],
        );
    }
}

#[test]
fn a_poisoned_lock_is_an_error_like_any_other() {
    let lock = Mutex::new(());
    _ = std::panic::catch_unwind(|| {
        let _held = lock.lock();
        panic!("on purpose");
    });
    assert_has(
        lock.lock().internal().unwrap_err().detail().unwrap(),
        &["poisoned"],
    );
}

struct Broken;

/// Cannot start.
#[skill(name = "broken")]
impl Broken {
    #[setup]
    fn new() -> anyhow::Result<Self> {
        with_context().map(|()| Self)
    }
}

#[tokio::test]
async fn a_failed_setup_gives_its_causes() {
    assert_has(
        Trial::new("broken").start().await.unwrap_err(),
        &["No scale.", "the root"],
    );
}

/// Its own message hides its cause, so only a log that has the whole chain shows the root.
#[derive(Debug, thiserror::Error)]
#[error("table shop_7")]
struct Unreviewed(#[from] io::Error);

/// It can be displayed, and is not an `Error`.
#[derive(Debug)]
struct Remark;

impl fmt::Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the root")
    }
}

/// Checks that the model reads `$told` of an error on each route, and that the log has `$logged`.
macro_rules! on_every_route {
    ($test:ident, $type:ty, $error:expr, $told:expr, $logged:expr) => {
        #[tokio::test]
        async fn $test() {
            fn fail<T>() -> Result<T, $type> {
                Err($error)
            }

            struct Routes;

            /// Fails on each route.
            #[skill(name = "routes", undocumented_params)]
            impl Routes {
                /// Fails.
                #[tool]
                fn tool() -> Result<(), $type> {
                    fail()
                }

                /// Fails.
                #[resource]
                fn resource(&self) -> Result<String, $type> {
                    fail()
                }

                /// Fails.
                #[prompt]
                fn prompt(
                    &self,
                    #[param(complete = Self::topics)] topic: &str,
                ) -> Result<String, $type> {
                    fail().map(|()| topic.to_owned())
                }

                fn topics(&self, _: &str) -> Result<Vec<String>, $type> {
                    fail()
                }
            }

            let closure = |name| Tool::raw(name, "Fails.", json!({}), |_| async { fail::<()>() });
            let built = skill_of([closure("closure")])
                .resource(Resource::computed("computed", "Fails.", |_| async {
                    fail::<String>()
                }))
                .prompt(PromptTemplate::new(closure("template")));
            check_routes(Routes, built, $told, $logged).await;
        }
    };
}

async fn check_routes(
    declared: impl skillbase::IntoSkillSpec,
    built: Definition,
    told: &str,
    logged: &[&str],
) {
    let nested = |_, call: CallContext| async move { call.call_tool("tool", json!({})).await };
    let built = built.tool(Tool::raw("nested", "Fails.", json!({}), nested));
    let builder = Agent::builder("test").add_skill(declared).add_skill(built);
    let session = builder.build().await.unwrap().session(Caller::default());
    let (logs, _guard) = Events::of_logs();
    let check = |route: &str, error: Option<CallError>| {
        assert_eq!(error.unwrap().to_string(), told, "{route}");
        assert_has(format!("{route}: {}", logs.take().concat()), logged);
    };
    for tool in ["tool", "closure", "nested"] {
        check(tool, session.call(tool, "{}").await.err());
    }
    for (skill, name) in [("routes", "resource"), ("tools", "computed")] {
        check(name, session.read_resource(skill, name).await.err());
    }
    for (name, arguments) in [("prompt", r#"{"topic": "a"}"#), ("template", "{}")] {
        check(name, session.get_prompt(name, arguments).await.err());
    }
    let typed = PartialArgument::new("topic", "");
    let completed = session.complete_prompt("prompt", typed).await;
    check("completion", completed.err());
}

type Boxed = Box<dyn Error + Send + Sync>;
const ROOT: &[&str] = &["the root"];
const CHAIN: &[&str] = &["table shop_7", "the root"];

on_every_route! { a_string_is_shown, String, "No.".into(), "No.", &[] }
on_every_route! { a_str_is_shown, &'static str, "No.", "No.", &[] }
on_every_route! { an_io_error_is_internal, io::Error, root(), PRIVATE, ROOT }
on_every_route! { an_unreviewed_error_is_internal, Unreviewed, root().into(), PRIVATE, CHAIN }
on_every_route! { what_only_displays_is_internal, Remark, Remark, PRIVATE, ROOT }
on_every_route! { a_box_is_internal, Boxed, Unreviewed(root()).into(), PRIVATE, CHAIN }
on_every_route! { a_box_of_text_is_internal, Boxed, "the root".into(), PRIVATE, ROOT }
on_every_route! { a_box_keeps_a_tool_error, Boxed, ToolError::new("No.").with_detail(root()).into(), "No.", ROOT }
on_every_route! { anyhow_keeps_a_tool_error, anyhow::Error, ToolError::new("No.").with_detail(root()).into(), "No.", ROOT }
on_every_route! { anyhow_shows_a_literal, anyhow::Error, anyhow!("No."), "No.", &[] }
on_every_route! { anyhow_shows_the_last_context, anyhow::Error, anyhow!("the {}", String::from("root")).context("No."), "No.", ROOT }
on_every_route! { anyhow_shows_a_formatted_context, anyhow::Error, anyhow!(root()).context(format!("No {}.", 7)), "No 7.", ROOT }
on_every_route! { anyhow_hides_a_bare_condition, anyhow::Error, bare_condition().unwrap_err(), PRIVATE, &["the leaf"] }
on_every_route! { anyhow_hides_a_library_s_error, anyhow::Error, Unreviewed(root()).into(), PRIVATE, CHAIN }
on_every_route! { anyhow_hides_an_error_around_text, anyhow::Error, anyhow!("No.").context(root()), PRIVATE, ROOT }

#[tool_trait]
trait Store {
    type Error: fmt::Display;

    /// Fails with the skill's own type.
    #[tool]
    fn fetch(&self) -> Result<(), Self::Error>;
}

struct Borrower(Mutex<String>);

impl Store for Borrower {
    type Error = String;

    fn fetch(&self) -> Result<(), String> {
        Err("No.".into())
    }
}

/// Has errors that borrow, and a generic one.
#[skill(name = "borrower", traits = [Store], undocumented_params)]
impl Borrower {
    /// Fails with its argument.
    #[tool]
    fn text(words: &str) -> Result<(), &str> {
        Err(words)
    }

    /// Fails with a box that may hold a guard.
    #[tool]
    fn locked(&self) -> Result<(), Box<dyn Error + '_>> {
        Err(self.0.lock()?.clone().into())
    }

    /// Fails with the error of a call that is not nested in this one.
    #[tool]
    async fn relay(#[inject] call: &CallContext) -> Result<Reply, CallError> {
        call.agent().call("fetch", "{}").await
    }
}

#[tokio::test]
async fn an_error_may_borrow_or_be_generic() {
    let agent = agent_with(Borrower(Mutex::new("the root".into()))).await;
    assert_eq!(said(&agent, "text", json!({ "words": "No." })).await, "No.");
    assert_eq!(said(&agent, "locked", "{}").await, PRIVATE);
    assert_eq!(said(&agent, "fetch", "{}").await, "No.");
    assert_eq!(said(&agent, "relay", "{}").await, "No.");
}

#[tokio::test]
async fn a_hook_and_a_session_s_setup_keep_their_causes_for_the_log() {
    let builders = [
        Agent::builder("test").before_call(|_| async { Err(root().into()) }),
        Agent::builder("test").on_session(|_| async { Err(root().into()) }),
        Agent::builder("test").on_session(|plan| async { Ok(plan.add_skill("broken")) }),
    ];
    for builder in builders {
        let agent = builder.add_skill(Faulty).build().await.unwrap();
        let (logs, _guard) = Events::of_logs();
        let session = agent.session(Caller::default());
        let told = session
            .call("own", r#"{"how": "sold out"}"#)
            .await
            .unwrap_err();
        assert_lacks(told, &["the root", "Sold out."]);
        assert_has(logs.take().concat(), ROOT);
    }
}

#[tokio::test]
async fn a_failed_service_gives_its_causes() {
    let service = async { Err::<u8, _>(Unreviewed(root())) };
    let built = Agent::builder("test").provide_with(service).build().await;
    assert_has(built.unwrap_err(), CHAIN);
}

#[derive(Debug, thiserror::Error, PublicError)]
enum OrderError {
    #[error("No order {0}.")]
    Missing(u32),
    #[error("table shop_7")]
    From(#[from] io::Error),
    #[error("{0:?}")]
    Source(#[source] Option<io::Error>),
    #[error("{source}")]
    Named { source: io::Error },
    #[error(transparent)]
    Transparent(io::Error),
    #[error("{0}")]
    Unmarked(io::Error),
    #[error("{cause}")]
    Boxed { cause: Box<dyn Error + Send + Sync> },
    #[public]
    #[error("No.")]
    Allowed(#[source] io::Error),
    #[internal]
    #[error("the root")]
    Withheld,
}

on_every_route! { a_derived_error_shows_its_own_words, OrderError, OrderError::Missing(7), "No order 7.", &[] }
on_every_route! { a_derived_error_hides_what_it_wraps, OrderError, root().into(), PRIVATE, CHAIN }
on_every_route! { a_public_variant_logs_its_source, Box<OrderError>, OrderError::Allowed(root()).into(), "No.", ROOT }
on_every_route! { an_internal_variant_is_logged, Arc<OrderError>, OrderError::Withheld.into(), PRIVATE, ROOT }

#[derive(Debug, thiserror::Error, PublicError)]
#[error(transparent)]
enum Inherited {
    Transparent(io::Error),
    #[error("No.")]
    Own,
}

#[derive(Debug, thiserror::Error, PublicError)]
#[error("No {0}.")]
struct Generic<'a, T>(T, &'a str);

#[derive(Debug, thiserror::Error, PublicError)]
#[error(transparent)]
struct Wrapper(io::Error);

#[derive(Debug, thiserror::Error, PublicError)]
enum Never {}

/// Only its `source` tells whether it wraps another error.
#[derive(Debug, PublicError)]
struct ByHand(Option<Cause>);

type Cause = io::Error;

impl fmt::Display for ByHand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("No.")
    }
}

impl Error for ByHand {
    fn source(&self) -> Option<&(dyn Error + 'static)> {
        Some(self.0.as_ref()?)
    }
}

#[test]
fn the_derive_hides_each_way_of_wrapping_an_error() {
    let internal: [&dyn PublicError; 8] = [
        &OrderError::Unmarked(root()),
        &OrderError::Boxed {
            cause: root().into(),
        },
        &OrderError::Source(None),
        &OrderError::Named { source: root() },
        &OrderError::Transparent(root()),
        &Inherited::Transparent(root()),
        &Wrapper(root()),
        &ByHand(Some(root())),
    ];
    for error in internal {
        assert_eq!(error.public_message(), None, "{error:?}");
    }
    assert_eq!(Inherited::Own.public_message().unwrap(), "No.");
    assert_eq!(ByHand(None).public_message().unwrap(), "No.");
    assert_eq!(Generic(7, "").public_message().unwrap(), "No 7.");
    assert!(Ok::<(), Never>(()).for_model().is_ok());
    let renamed = consumer_renamed::bare::Refusal::Closed;
    assert_eq!(renamed.public_message().unwrap(), "We are closed.");
}
