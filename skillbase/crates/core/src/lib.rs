//! The core of [skillbase](https://docs.rs/skillbase): schemas, skills, sessions, and the pipeline that every call takes.
//!
//! Depend on `skillbase`, which re-exports all of this and has the manual.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

mod util;

mod secret;

mod description;

pub mod schema;

mod arguments;

mod session;

mod tool;

mod skill;

mod catalog;

mod call;

mod task;

mod agent;

pub mod hosting;

pub mod testing;

#[doc(hidden)]
#[path = "glue/mod.rs"]
pub mod __private;

pub use schemars;
pub use serde;
pub use serde_json;
pub use skillbase_macros::{Config, PublicError, skill, tool, tool_group, tool_trait};

pub use self::agent::{Agent, AgentBuilder, Changes, Session, SessionPlan, Subscription};
pub use self::arguments::{ArgumentPolicy, Fault, Mismatch, Param, Parameter};
pub use self::call::{Approval, CallInfo, CallKind, Next};
pub use self::catalog::{Catalog, Disclosure, Instance, Manifest};
pub use self::secret::Secret;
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
    Content, DialectError, Example, Handler, HostRequest, IntoReply, Invocation, Media, Page,
    Progress, PromptMessage, PublicError, Reply, ResultExt, Run, Tool, ToolError, ToolInfo,
};
#[cfg(feature = "http")]
pub use crate::hosting::http::{health::HealthService, response::ResponseBody};

/// What nearly every skill needs: `use skillbase::prelude::*;`.
pub mod prelude {
    #[doc(no_inline)]
    pub use serde_json::json;
    #[doc(no_inline)]
    pub use skillbase_macros::{Config, skill, tool, tool_group, tool_trait};

    #[doc(no_inline)]
    pub use crate::{Agent, CallContext, Registrar, Reply, ResultExt as _, Secret, ToolError};
}
