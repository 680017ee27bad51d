//! An agent: its skills, its sessions, and the one path that every call takes.

mod approval;
mod builder;
mod call;
mod catalog;
mod disclosure;
mod error;
mod guard;
mod handle;
mod hooks;
mod instance;
mod load;
mod manifest;
mod naming;
mod options;
mod roster;
mod run;
mod saved;
mod scope;
mod session;
mod session_plan;

pub use self::approval::{Approval, PendingCall};
pub use self::builder::AgentBuilder;
pub use self::catalog::Catalog;
pub use self::disclosure::Disclosure;
pub use self::error::{CallError, CallErrorKind};
#[cfg(feature = "cli")]
pub(crate) use self::guard::is_inside_guard;
pub use self::handle::{Agent, Changes};
pub use self::hooks::CallInfo;
pub use self::instance::Instance;
pub use self::manifest::Manifest;
pub use self::options::CallOptions;
pub use self::saved::SavedSession;
pub use self::session::Session;
pub use self::session_plan::SessionPlan;
