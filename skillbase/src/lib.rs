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
//! | To | Start from |
//! |---|---|
//! | Write a skill | [`skill`](macro@skill), [`tool`](macro@tool), [`Config`](macro@Config); then [`Reply`], [`ToolError`] and [`CallContext`] |
//! | Ask the user | [`CallContext::ask`], [`Session::answer`] |
//! | Test it | [`testing::Trial`] |
//! | Run skills | [`Agent`], [`AgentBuilder`], [`Session`] |
//! | Serve them | [`mcp`], [`swaig`], [`providers`], [`skill_files`] |
//! | Talk to a model | `chat` |
//! | Do without the macros | [`Skill`], [`Definition`], [`Tool`], [`Resource`], [`PromptTemplate`] |
//! | Add a host | [`Catalog`], [`CallOptions`], [`Abilities`], [`schema`] |
//!
//! No feature is on by default: a crate of skills needs none, and a program wants `app`, which gives `cli`, `mcp`,
//! `swaig`, `skill-files` and `preserve-order`. `full` adds `chat`, `redis`, `oauth`, `opentelemetry` and the built-in skills. An item that needs a
//! feature says so.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

// The built-in skills use the macros just as any other crate does.
extern crate self as skillbase;

#[cfg(any(feature = "cli", feature = "skill-files"))]
mod file;
mod finite;
mod panic;
mod random;
mod secret;
mod sync;
mod telemetry;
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

mod hosts;

#[cfg(feature = "chat")]
pub mod chat;

mod builtin;
#[cfg(feature = "cli")]
mod cli;
pub mod testing;

#[doc(hidden)]
#[path = "glue/mod.rs"]
pub mod __private;

pub use skillbase_macros::{Config, skill, tool, tool_group, tool_trait};
pub use {schemars, serde, serde_json};

pub use crate::agent::{Agent, AgentBuilder, Changes, Session, SessionPlan, Subscription};
pub use crate::arguments::{ArgumentPolicy, Fault, Mismatch, Param, Parameter};
pub use crate::call::{Approval, CallInfo, CallKind, Next};
pub use crate::catalog::{Catalog, Disclosure, Instance, Manifest, search_terms};
#[cfg(any(feature = "swaig", feature = "mcp"))]
pub use crate::hosts::http::{HealthService, ResponseBody};
pub use crate::hosts::{DialectError, mcp, providers, skill_files, swaig};
pub use crate::secret::Secret;
#[cfg(feature = "redis")]
pub use crate::session::RedisStore;
pub use crate::session::{
    Access, Answer, Caller, MemoryStore, PendingCall, Question, QuestionKind, SavedSession,
    SessionKey, SessionRecord, SessionStore, UnknownAccess,
};
pub use crate::skill::{
    Config, ConfigLayout, ConfigValues, Definition, Environment, Field, IntoSkillSpec,
    PartialArgument, Prompt, PromptInfo, PromptTemplate, Registrar, Resource, ResourceInfo,
    Section, Setup, Skill, SkillError, SkillInfo, SkillSpec, registry,
};
pub use crate::tool::{
    Abilities, Action, AnyError, CallContext, CallError, CallErrorKind, CallOptions, Cancellation,
    Content, Example, Handler, HostRequest, IntoReply, Invocation, Media, Page, Progress,
    PromptMessage, PublicError, Reply, ResultExt, Run, Tool, ToolError, ToolInfo,
};

/// What nearly every skill needs: `use skillbase::prelude::*;`.
pub mod prelude {
    pub use serde_json::json;
    pub use skillbase_macros::{Config, skill, tool, tool_group, tool_trait};

    pub use crate::{Agent, CallContext, Registrar, Reply, ResultExt as _, Secret, ToolError};
}
