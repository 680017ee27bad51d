//! An agent and its sessions, as an application has them.

mod answering;
mod builder;
mod changes;
mod handle;
mod hooks;
mod host_session;
mod meta_tools;
mod opening;
mod pager;
mod reading;
mod search_tools;
mod session;
mod session_plan;
mod sessions;
mod settings;
mod shutdown;
mod stored;
mod subscription;

pub use self::builder::{AgentBuilder, OpenRedis};
pub use self::changes::Changes;
pub use self::handle::Agent;
pub(crate) use self::handle::AgentInner;
pub use self::host_session::HostSession;
pub(crate) use self::meta_tools::forwarded;
pub(crate) use self::session::Mode;
pub use self::session::Session;
pub use self::session_plan::SessionPlan;
pub(crate) use self::settings::Settings;
pub(crate) use self::stored::MAX_ID_BYTES;
pub use self::subscription::Subscription;
