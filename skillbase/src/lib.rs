//! Write an AI agent's skill once, as ordinary Rust methods, and serve it to every host.
//!
//! ```
//! use skillbase::prelude::*;
//!
//! struct Dice;
//!
//! /// Knows the odds of dice.
//! #[skill(name = "dice")]
//! impl Dice {
//!     /// The average total of a throw.
//!     #[tool(read_only)]
//!     fn average(
//!         /// How many dice are thrown.
//!         #[param(min = 1, max = 100)]
//!         count: u8,
//!         /// The sides of each.
//!         #[param(default = 6, min = 2)]
//!         sides: u8,
//!     ) -> f64 {
//!         f64::from(count) * (f64::from(sides) + 1.0) / 2.0
//!     }
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let agent = Agent::builder("games").add_skill(Dice).build().await?;
//! assert_eq!(agent.call("average", r#"{"count": "2"}"#).await?.text(), "7.0");
//! # Ok(()) }
//! ```
//!
//! If you are new here, start with the [tutorial](manual::tutorial) and the [concepts](manual::concepts). The whole
//! [manual] is here too, and [`reference`](mod@reference) has the rarer cases of each of its topics.
//!
//! | To | Start from |
//! |---|---|
//! | Write a skill | [`#[skill]`](macro@skill), [`#[tool]`](macro@tool), [`#[derive(Config)]`](macro@Config) |
//! | Return results and errors | [`Reply`], [`ToolError`] |
//! | Keep state, or ask the user | [`CallContext`], [`PendingCall`] |
//! | Test a skill | [`testing`] |
//! | Run skills | [`Agent`], [`Session`], [`SessionStore`] |
//! | Serve them | [`mcp`], [`swaig`], [`providers`], [`skill_files`] |
//! | Talk to a model | `chat` |
//! | Do without the macros | [`Definition`], [`Tool`], [`Resource`], [`trait@Config`] |
//! | Add a host | [`hosting`], [`schema`] |
//!
//! No [feature](manual::features) is on by default. A library of skills needs none, and a program usually wants `app`. An
//! item that needs a feature says so.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

mod builder_ext;
#[cfg(feature = "cli")]
mod cli;
#[cfg(any(feature = "cli", feature = "skill-files"))]
mod file;
#[cfg(all(doc, not(doctest)))]
pub mod manual;
#[cfg(all(doc, not(doctest)))]
pub mod reference;
pub mod skill_files;

// The linker drops a crate that no code names, and the skills that it registers with it.
#[cfg(feature = "_builtin")]
use skillbase_builtin as _;
#[doc(inline)]
pub use skillbase_core::*;
#[doc(inline)]
pub use skillbase_mcp as mcp;
#[cfg(feature = "chat")]
#[doc(inline)]
pub use skillbase_models::chat;
#[doc(inline)]
pub use skillbase_models::providers;
#[cfg(feature = "redis")]
#[doc(inline)]
pub use skillbase_stores::RedisStore;
#[cfg(feature = "tasks")]
#[doc(inline)]
pub use skillbase_stores::SqliteStore;
#[doc(inline)]
pub use skillbase_swaig as swaig;

pub use self::builder_ext::AgentBuilderExt;

/// What tests need: a [`Trial`](testing::Trial) of one skill, and an assertion that an upgrade breaks nobody.
pub mod testing {
    pub use skillbase_core::testing::*;

    #[cfg(feature = "cli")]
    pub use crate::cli::assert_compatible;
}

/// What nearly every skill needs: `use skillbase::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use skillbase_core::prelude::*;

    #[doc(no_inline)]
    pub use crate::AgentBuilderExt as _;
}
