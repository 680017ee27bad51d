//! What a host needs besides the types at the root. The hosts that come with skillbase use nothing else.
//!
//! A host names a caller, gets their [`Session`](crate::Session), lists its [`Catalog`](crate::Catalog), and sends each call
//! with [`CallOptions`](crate::CallOptions). It makes no checks of its own. The
//! [manual](https://docs.rs/skillbase/latest/skillbase/manual/architecture/index.html#writing-a-host) shows a whole one.
//!
//! | If the host | It uses |
//! |---|---|
//! | Has its own form for a tool's definition | [`Dialect`], [`schema::rewrite`](crate::schema::rewrite) |
//! | Offers resources and prompts | [`Target`] |
//! | Has codes for particular failures | [`Cause`] |
//! | Keeps sessions, with data of its own | [`HostSession`] |
//! | Has no sessions | [`StatelessCaller`], [`Conversation`] |
//! | Carries a session's state in its messages | [`CarriedSession`] |
//! | Must know of a request on every replica | [`Record`] |
//! | Runs the application's hooks | [`Agent::run_hook`](crate::Agent::run_hook) |
//! | Follows slow calls | [`Task`], [`CallOptions::task_wait`](crate::CallOptions::task_wait) |
//! | Asks a model for a value of a type | [`AnswerType`] |
//! | Gets arguments as text | [`ValueType`] |
//! | Writes messages, or passes JSON on | [`text`], [`json`] |
//! | Stores a form of its own | [`FormatVersion`] |
//! | Is traced and measured | [`telemetry`] |
//! | Is a command line, or loads folders | [`Preview`], [`SkillFolder`] |
//! | Serves HTTP | `http`, with the feature `http` |
//! | Sends HTTP requests | `HttpClient`, with the feature `http-client` |
//!
//! [`stores`] is for a session store, and [`bm25`] for a skill that ranks text.

mod answer_type;
mod carried;
mod document;
mod hook;
#[cfg(feature = "http")]
pub mod http;
#[cfg(feature = "http-client")]
mod http_client;
mod record;
mod settings;
mod stateless;
pub mod stores;
#[cfg(unix)]
mod watchdog;

pub use self::answer_type::AnswerType;
pub use self::carried::CarriedSession;
#[cfg(feature = "http-client")]
pub use self::http_client::HttpClient;
pub use self::record::Record;
pub use self::settings::{McpSettings, Preview, SwaigSettings};
pub use self::stateless::{Conversation, StatelessCaller};
#[cfg(unix)]
pub use self::watchdog::Watchdog;
pub use crate::agent::HostSession;
pub use crate::arguments::ValueType;
pub use crate::catalog::{CALL_TOOL, DEFAULT_MATCHES, Declared, RUN_TOOL, bm25, search_terms};
pub use crate::session::{NAMESPACE_PREFIX, Target};
pub use crate::skill::{Setting, SkillFolder};
pub use crate::task::{Task, TaskState, TaskStatus};
pub use crate::tool::{
    CANCEL_TOOL, CHECK_TOOL, Cause, Dialect, PAGE_TOOL, Ui, bare_tool_name, check_icon,
};
pub use crate::util::panic::report_panics_to;
pub use crate::util::random::random_id;
pub use crate::util::telemetry;
pub use crate::util::version::FormatVersion;

/// Wording for messages, so that each host quotes outside text safely and in the same way.
pub mod text {
    pub use crate::util::text::{
        DONE, FAILED_INTERNALLY, code_list, cut, echo, echo_up_to, excerpt, folded, is_name_letter,
        nearest, one_line, same_name, sentence, suggest,
    };
}

/// Reads JSON with no number, key or order changed on the way.
pub mod json {
    pub use super::document::read_document;
    pub use crate::arguments::meant_object_text;
    pub use crate::tool::data::{entries, to_value};
}
