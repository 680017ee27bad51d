//! A tool, what it is given when it runs, and what it gives back.

mod caller;
mod cancel;
mod context;
mod conversation;
mod definition;
mod error;
mod handler;
mod info;
mod phrases;
mod reply;
mod request;

mod services;

pub use self::caller::{Access, Caller, UnknownAccess};
pub use self::cancel::Cancellation;
pub use self::context::{CallContext, Progress};
pub(crate) use self::context::{ContextParts, Owner, ProgressSink};
pub(crate) use self::conversation::Conversation;
pub use self::definition::Tool;
pub use self::error::ToolError;
pub(crate) use self::error::error_of;
pub(crate) use self::handler::ContextSource;
pub use self::handler::{Handler, IntoReply, Invocation, Run};
pub use self::info::ToolInfo;
pub(crate) use self::info::check_tool_name;
pub(crate) use self::phrases::{Phrases, likeness};
pub use self::reply::{Abilities, Action, Media, Reply};
pub use self::request::HostRequest;

pub(crate) use self::services::{Need, Services};
