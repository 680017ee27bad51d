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
//! [manual] is part of this reference.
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

// The built-in skills use the macros just as any other crate does.
extern crate self as skillbase;

#[cfg(any(feature = "cli", feature = "skill-files"))]
mod file;
mod finite;
mod panic;
mod permits;
mod random;
mod secret;
mod sync;
mod text;
mod version;
mod wide_integers;
mod yaml;

// Each of these uses only those before it.
pub mod schema;

mod arguments;

mod session;

mod tool;

mod skill;

mod catalog;

mod call;

mod agent;

pub mod hosting;

mod hosts;

#[cfg(feature = "chat")]
pub mod chat;

mod builder_ext;
mod builtin;
#[cfg(feature = "cli")]
mod cli;
pub mod testing;

#[doc(hidden)]
#[path = "glue/mod.rs"]
pub mod __private;

pub use skillbase_macros::{Config, PublicError, skill, tool, tool_group, tool_trait};
pub use {schemars, serde, serde_json};

pub use crate::hosts::{mcp, providers, skill_files, swaig};

pub use self::agent::{Agent, AgentBuilder, Changes, Session, SessionPlan, Subscription};
pub use self::arguments::{ArgumentPolicy, Fault, Mismatch, Param, Parameter};
pub use self::builder_ext::AgentBuilderExt;
pub use self::call::{Approval, CallInfo, CallKind, Next};
pub use self::catalog::{Catalog, Disclosure, Instance, Manifest};
pub use self::secret::Secret;
#[cfg(feature = "redis")]
pub use self::session::RedisStore;
pub use self::session::{
    Access, Answer, Caller, MemoryStore, NoticeStore, PageStore, PendingCall, Question,
    QuestionKind, SavedSession, SessionKey, SessionRecord, SessionStore, StoreFuture,
    UnknownAccess,
};
pub use self::skill::{
    Config, ConfigLayout, ConfigValues, Definition, Environment, Field, IntoSkillSpec,
    PartialArgument, Prompt, PromptInfo, PromptTemplate, Registrar, Resource, ResourceInfo,
    Section, Setup, Skill, SkillError, SkillInfo, SkillSpec, registry,
};
pub use self::tool::{
    Abilities, Action, AnyError, CallContext, CallError, CallErrorKind, CallOptions, Cancellation,
    Content, Example, Handler, HostRequest, IntoReply, Invocation, Media, Page, Progress,
    PromptMessage, PublicError, Reply, ResultExt, Run, Tool, ToolError, ToolInfo,
};
pub use crate::hosting::DialectError;
#[cfg(any(feature = "swaig", feature = "mcp"))]
pub use crate::hosting::http::{HealthService, ResponseBody};

#[cfg(all(doc, not(doctest)))]
pub mod manual;

/// What nearly every skill needs: `use skillbase::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use serde_json::json;
    #[doc(no_inline)]
    pub use skillbase_macros::{Config, skill, tool, tool_group, tool_trait};

    #[doc(no_inline)]
    pub use crate::{
        Agent, AgentBuilderExt as _, CallContext, Registrar, Reply, ResultExt as _, Secret,
        ToolError,
    };
}
