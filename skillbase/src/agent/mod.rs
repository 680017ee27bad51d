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
mod opening;
mod pager;
mod reading;
mod search_tools;
mod session;
mod session_plan;
mod sessions;
mod settings;
mod stored;
mod subscription;

pub use self::builder::AgentBuilder;
pub use self::changes::Changes;
pub use self::handle::Agent;
pub(crate) use self::meta_tools::forwarded;
pub use self::session::Session;
pub use self::session_plan::SessionPlan;
pub(crate) use self::settings::Settings;
#[allow(unused_imports, reason = "only some hosts use it")]
pub(crate) use self::subscription::MAX_SUBSCRIBED_URIS;
pub use self::subscription::Subscription;
