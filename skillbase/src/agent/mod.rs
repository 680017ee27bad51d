//! An agent and its sessions, as an application has them.

mod answering;
mod builder;
#[allow(dead_code, reason = "only some hosts use it")]
mod carried;
mod changes;
#[allow(dead_code, reason = "only some hosts use it")]
mod conversation;
mod handle;
mod hooks;
mod meta_tools;
mod origin;
mod pager;
mod reading;
mod search_tools;
mod session;
mod session_plan;
mod sessions;
mod stored;
mod subscription;

pub use self::builder::AgentBuilder;
pub use self::changes::Changes;
pub use self::handle::Agent;
pub use self::session::Session;
pub use self::session_plan::SessionPlan;
#[allow(unused_imports, reason = "only some hosts use it")]
pub(crate) use self::subscription::MAX_SUBSCRIBED_URIS;
pub use self::subscription::Subscription;
