//! The pipeline that every call takes. Start at `pipeline.rs`.

mod admit;
mod answers;
mod capacity;
mod counting;
mod decode;
mod find;
mod finish;
mod hooks;
mod interruption;
mod limits;
mod middleware;
mod pages;
mod pipeline;
mod questions;
mod report;
mod rounds;
mod run;
mod span;
mod state;

pub(crate) use self::capacity::Capacity;
pub(crate) use self::find::find;
pub(crate) use self::hooks::Hooks;
pub use self::hooks::{Approval, CallInfo, CallKind};
pub(crate) use self::interruption::{Interruption, Stage};
pub(crate) use self::limits::if_any;
pub use self::middleware::Next;
pub(crate) use self::pages::read_page;
pub(crate) use self::pipeline::{Request, answer};
pub(crate) use self::state::Call;
