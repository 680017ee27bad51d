//! A tool, what it is given when it runs, and what it gives back.

mod call_error;
mod cancel;
mod context;
pub(crate) mod data;
mod definition;
mod error;
mod expose;
mod handler;
mod info;
mod media;
mod options;
mod phrases;
mod progress;
mod reply;
mod request;
mod services;

pub use self::call_error::{CallError, CallErrorKind};
pub(crate) use self::call_error::{Cause, Outcome};
pub use self::cancel::Cancellation;
pub use self::context::CallContext;
pub(crate) use self::context::{CallState, Owner, ToolNames};
pub use self::definition::Tool;
pub use self::error::ToolError;
pub(crate) use self::error::error_of;
pub use self::expose::{AnyError, PublicError, ResultExt};
pub use self::handler::{Handler, IntoReply, Invocation, Run};
pub use self::info::ToolInfo;
pub(crate) use self::info::check_tool_name;
pub use self::media::Media;
pub use self::options::CallOptions;
pub(crate) use self::options::Target;
pub(crate) use self::phrases::{Phrases, likeness};
pub use self::progress::Progress;
pub use self::reply::{Abilities, Action, Reply};
pub use self::request::HostRequest;
pub(crate) use self::services::{Need, Services};
