//! A session's caller and state, their stored forms, and the stores that keep them.

mod backend;
mod caller;
mod checkout;
mod memory;
mod notices;
mod once;
mod pages;
mod pending;
mod question;
mod record;
mod saved;
mod state;
mod store;
mod table;
mod target;

pub(crate) use self::backend::{Backend, STORE_RETRY_INTERVAL, StoreError};
pub use self::caller::{Access, Caller, UnknownAccess};
pub(crate) use self::checkout::{Checkout, StoredSession};
pub use self::memory::MemoryStore;
pub(crate) use self::notices::{Listener, Notice, Notices};
pub use self::pending::PendingCall;
pub(crate) use self::pending::{Dialogue, Sent, TaskName, default_approval, now_in_millis};
pub(crate) use self::question::APPROVAL_KEY;
pub use self::question::{Answer, Question, QuestionKind};
pub use self::saved::SavedSession;
pub use self::state::NAMESPACE_PREFIX;
pub(crate) use self::state::SessionState;
pub(crate) use self::store::PAGE_LIFETIME;
pub use self::store::{
    IDLE_LIMIT, KEPT_BYTES_A_CALLER, KEPT_NOTICES, KEPT_RESULTS_A_CALLER, NoticeStore, PageStore,
    STORE_TIMEOUT, SessionKey, SessionRecord, SessionStore, StoreFuture,
};
pub(crate) use self::table::FairTable;
pub use self::target::Target;
