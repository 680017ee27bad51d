//! What the model reads of each kind of error, and that the log has all its causes.

use std::error::Error;
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use anyhow::Context;
use skillbase::prelude::*;
use skillbase::testing::Trial;
use skillbase::{PublicError, Tool};

use crate::support::*;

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
