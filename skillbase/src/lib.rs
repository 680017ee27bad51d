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
//! | Return results and errors | [`replies`], [`errors`] |
//! | Keep state, or ask the user | [`CallContext`], [`questions`] |
//! | Test a skill | [`testing`] |
//! | Run skills | [`agents`], [`sessions`] |
//! | Serve them | [`mcp`], [`swaig`], [`providers`], [`skill_files`] |
//! | Talk to a model | `chat` |
//! | Do without the macros | [`skills`], [`tools`], [`resources`], [`config`] |
//! | Add a host | [`hosting`], [`schema`] |
//!
//! Those modules group the types by topic. Their types can also be imported from the root, as in `skillbase::Agent`.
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
#[cfg(any(feature = "chat", feature = "oauth"))]
mod http_client;
mod panic;
mod permits;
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

pub use skillbase_macros::{Config, PublicError, skill, tool, tool_group, tool_trait};
pub use {schemars, serde, serde_json};

pub use crate::hosts::{mcp, providers, skill_files, swaig};

#[cfg(any(feature = "swaig", feature = "mcp"))]
#[doc(no_inline)]
pub use self::hosting::{HealthService, ResponseBody};
#[cfg(feature = "redis")]
#[doc(no_inline)]
pub use self::sessions::RedisStore;
#[doc(no_inline)]
pub use self::{
    agents::{
        Agent, AgentBuilder, Approval, ArgumentPolicy, CallInfo, CallKind, Changes, Disclosure,
        Next,
    },
    config::{Config, ConfigLayout, ConfigValues, Environment, Field, Secret},
    errors::{
        CallError, CallErrorKind, DialectError, Fault, Mismatch, PublicError, ResultExt,
        SkillError, ToolError, UnknownAccess,
    },
    hosting::{Abilities, CallOptions, Catalog, HostRequest, Instance, Manifest},
    questions::{Answer, PendingCall, Question, QuestionKind},
    replies::{Action, Content, IntoReply, Media, Page, Reply},
    resources::{
        PartialArgument, PromptInfo, PromptMessage, PromptTemplate, Resource, ResourceInfo,
        Subscription,
    },
    sessions::{
        Access, Caller, MemoryStore, SavedSession, Session, SessionKey, SessionPlan, SessionRecord,
        SessionStore,
    },
    skills::{
        Definition, IntoSkillSpec, Prompt, Registrar, Section, Setup, Skill, SkillInfo, SkillSpec,
        registry,
    },
    tools::{
        CallContext, Cancellation, Example, Handler, Invocation, Param, Parameter, Progress, Run,
        Tool, ToolInfo,
    },
};

#[cfg(all(doc, not(doctest)))]
pub mod manual;

/// Building an agent, and running your own code around its calls.
///
/// Start with [`Agent::builder`]. Its hooks are shown a [`CallInfo`], and middleware goes on with [`Next`].
pub mod agents {
    pub use crate::agent::{Agent, AgentBuilder, Changes};
    pub use crate::arguments::ArgumentPolicy;
    pub use crate::call::{Approval, CallInfo, CallKind, Next};
    pub use crate::catalog::Disclosure;
}

/// A skill's settings, its secrets, and the environment variables that they are read from.
///
/// Most skills need only [`#[derive(Config)]`](macro@Config) and [`Secret`]. The other types implement [`trait@Config`] by hand.
pub mod config {
    pub use crate::secret::Secret;
    pub use crate::skill::{Config, ConfigLayout, ConfigValues, Environment, Field};
}

/// What goes wrong, and how much of it a model is told.
///
/// A tool returns a [`ToolError`], whoever called it gets a [`CallError`], and adding a skill fails with a [`SkillError`].
pub mod errors {
    pub use crate::arguments::{Fault, Mismatch};
    pub use crate::hosts::DialectError;
    pub use crate::session::UnknownAccess;
    pub use crate::skill::SkillError;
    pub use crate::tool::{AnyError, CallError, CallErrorKind, PublicError, ResultExt, ToolError};
}

/// What a host needs to list an agent's tools and pass calls on.
///
/// A host reads a session's [`Catalog`], and makes each call with [`CallOptions`].
pub mod hosting {
    pub use crate::catalog::{Catalog, Instance, Manifest, search_terms};
    #[cfg(any(feature = "swaig", feature = "mcp"))]
    pub use crate::hosts::http::{HealthService, ResponseBody};
    pub use crate::tool::{Abilities, CallOptions, HostRequest};
}

/// Calls that wait for their user.
///
/// A call that needs an approval or an answer fails with a [`PendingCall`]. Show its [`Question`]s to the user, and give
/// each [`Answer`] to [`Session::answer`].
pub mod questions {
    pub use crate::session::{Answer, PendingCall, Question, QuestionKind};
}

/// What a tool gives back.
///
/// A tool can return text or any `Serialize` type. [`Reply`] is for more than that, such as images or actions for a host.
pub mod replies {
    pub use crate::tool::{Action, Content, IntoReply, Media, Page, Reply};
}

/// Resources and prompt templates, which the user chooses and not the model.
///
/// `#[resource]` and `#[prompt]` build a [`Resource`] and a [`PromptTemplate`]. Hosts read them as [`ResourceInfo`] and
/// [`PromptInfo`].
pub mod resources {
    pub use crate::agent::Subscription;
    pub use crate::skill::{PartialArgument, PromptInfo, PromptTemplate, Resource, ResourceInfo};
    pub use crate::tool::PromptMessage;
}

/// Callers, their conversations, and where those are stored.
///
/// A [`Session`] is one [`Caller`]'s conversation with an agent. Replicas share sessions through a [`SessionStore`].
pub mod sessions {
    pub use crate::agent::{Session, SessionPlan};
    #[cfg(feature = "redis")]
    pub use crate::session::RedisStore;
    pub use crate::session::{
        Access, Caller, MemoryStore, SavedSession, SessionKey, SessionRecord, SessionStore,
    };
}

/// Defining a skill, and saying how it is added to an agent.
///
/// [`#[skill]`](macro@skill) implements [`Skill`] by building a [`Definition`], which you can also do by hand. A [`SkillSpec`]
/// gives a skill its settings and names.
pub mod skills {
    pub use crate::skill::{
        Definition, IntoSkillSpec, Prompt, Registrar, Section, Setup, Skill, SkillInfo, SkillSpec,
        registry,
    };
}

/// Defining a tool, and what it can reach while it runs.
///
/// [`#[tool]`](macro@tool) builds a [`Tool`], which you can also do by hand. A running tool has a [`CallContext`], and hosts read a
/// [`ToolInfo`].
pub mod tools {
    pub use crate::arguments::{Param, Parameter};
    pub use crate::tool::{
        CallContext, Cancellation, Example, Handler, Invocation, Progress, Run, Tool, ToolInfo,
    };
}

/// What nearly every skill needs: `use skillbase::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use serde_json::json;
    #[doc(no_inline)]
    pub use skillbase_macros::{Config, skill, tool, tool_group, tool_trait};

    #[doc(no_inline)]
    pub use crate::{Agent, CallContext, Registrar, Reply, ResultExt as _, Secret, ToolError};
}
