//! What the macros' output calls. It is not part of the public API, and changes with any release.
//!
//! Much of it chooses a method by type along a chain of `Deref`s: the first link whose bounds hold wins. That is
//! how one expansion tells a `Result` from a plain value, or text from data, with aliases seen through.

#![allow(missing_debug_implementations)]

mod chain;
mod completions;
mod defaults;
mod docs;
mod members;
mod nested;
mod params;
mod returns;
mod traits;
mod warnings;

pub use inventory::submit;

pub use self::completions::*;
pub use self::defaults::*;
pub use self::docs::*;
pub use self::members::*;
pub use self::nested::*;
pub use self::params::*;
pub use self::returns::*;
pub use self::traits::*;
pub use self::warnings::*;
pub use crate::__register as register;
pub use crate::tool::DerivedError;

/// Gives `true` where the feature `tasks` is on, and is otherwise an error.
#[cfg(feature = "tasks")]
#[doc(hidden)]
#[macro_export]
macro_rules! __has_tasks {
    () => {
        true
    };
}

#[cfg(not(feature = "tasks"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __has_tasks {
    () => {
        ::core::compile_error!("`task` needs skillbase's feature `tasks`; add `features = [\"tasks\"]` to skillbase in Cargo.toml")
    };
}

pub use __has_tasks as has_tasks;

impl crate::Tool {
    /// `#[tool(task)]` calls this in place of `task`, so that a missing feature gives only the error of [`has_tasks`].
    #[doc(hidden)]
    #[must_use]
    pub fn task_if(mut self, is_task: bool) -> Self {
        self.flags.task = is_task;
        self
    }
}
