//! The HTTP side. It keeps nothing between requests, so any replica can answer any of them.

mod address;
mod auth;
mod document;
mod event;
mod mount;
mod opening;
mod questions;
mod request;
mod service;
mod settings;
mod token;
mod webhook;

pub use self::event::Event;
pub use self::service::SwaigService;
pub use self::settings::{Language, Swaig};
