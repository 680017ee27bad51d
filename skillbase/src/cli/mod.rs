//! The command line that every agent has. Start at `run.rs`.

mod call;
mod check;
mod client_file;
mod command;
mod config_file;
mod config_variables;
mod configure;
#[cfg(any(feature = "swaig", feature = "mcp"))]
mod connection;
mod cost;
mod dialects;
#[cfg(feature = "chat")]
mod editor;
mod env_file;
mod flags;
mod input;
mod keyboard;
mod list;
mod log_fields;
mod log_filter;
mod logging;
#[cfg(feature = "chat")]
mod model;
mod output;
mod questions;
mod read;
#[cfg(any(feature = "swaig", feature = "mcp"))]
mod routes;
mod run;
#[cfg(any(feature = "swaig", feature = "mcp"))]
mod serve;
mod set;
#[cfg(feature = "install")]
mod ship;
mod signals;
#[cfg(feature = "skill-files")]
mod skill_folders;
#[cfg(feature = "tasks")]
mod tasks;
mod upgrade;

pub(crate) use self::run::main;
pub use self::upgrade::assert_compatible;
