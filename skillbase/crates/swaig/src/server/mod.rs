//! The HTTP side. A call's state travels with its requests, so any replica can answer any of them.

mod address;
mod auth;
mod call_settings;
mod callers_words;
mod document;
mod event;
mod exchange;
mod incoming;
mod mount;
mod opening;
mod questions;
mod repeats;
mod request;
mod review;
mod service;
mod settings;
mod step_rules;
mod step_tools;
mod steps;
mod summary;
mod token;
mod values;
mod vocabulary;
mod webhook;

pub use self::call_settings::{CallSettings, Language};
pub use self::event::Event;
pub use self::incoming::IncomingCall;
pub use self::review::Review;
pub use self::service::SwaigService;
pub use self::settings::Swaig;
pub use self::steps::{Context, GatherInfo, GatherQuestion, History, Step};
