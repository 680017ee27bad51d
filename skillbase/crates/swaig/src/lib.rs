//! SignalWire voice agents: the SWML document that starts a call, and the SWAIG webhook that runs its tools.
//!
//! [`action`]s, [`DataMap`] tools and [`definition`]s need no feature. The server needs `swaig`.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

pub mod action;
mod data_map;
mod dialect;
mod global_data;
mod literal;
mod reply;
#[cfg(feature = "server")]
mod server;
mod verbs;

pub use self::data_map::{DataMap, Webhook};
pub use self::dialect::definition;
pub use self::global_data::global_data;
pub use self::literal::literal;
/// This host's name in [`Tool::meta`](skillbase::Tool::meta) and [`HostRequest::host`](skillbase::HostRequest::host).
pub const HOST: &str = "swaig";
pub use self::reply::reply_body;
#[cfg(feature = "server")]
pub use self::server::{
    CallSettings, Context, Event, GatherInfo, GatherQuestion, History, IncomingCall, Language,
    Review, Step, Swaig, SwaigService,
};
