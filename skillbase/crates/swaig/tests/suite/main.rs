//! The tests of this crate's public API, in one binary so that it is linked once.

mod actions;
mod platform;
mod platform_rules;
mod repeats;
mod server;
mod settings;
mod text;
