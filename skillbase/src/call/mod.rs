//! The pipeline that every call takes. Start at `pipeline.rs`.

mod answers;
mod find;
mod finish;
mod hooks;
mod interruption;
mod limits;
mod middleware;
mod nested;
mod pages;
mod pipeline;
mod questions;
mod report;
mod rounds;
mod run;
mod scope;
mod settings;
mod span;
mod state;

pub(crate) use self::find::find;
pub use self::hooks::{Approval, CallInfo, CallKind, Next};
pub(crate) use self::hooks::{Hooks, before_call};
pub(crate) use self::limits::Limits;
pub(crate) use self::pages::read_page;
pub(crate) use self::pipeline::call;
pub(crate) use self::scope::{Admission, Home, Origin, Request, Scope};
pub(crate) use self::settings::{CallSettings, Forwarder, Pipeline};
