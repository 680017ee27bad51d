//! From the model to glue: calls to the library's builders, and closures that call the user's functions.
//!
//! Whatever can fail a bound is spanned on the user's tokens, so that the compiler's error lands on the mistake.

mod call;
mod config;
mod glue;
mod member;
mod param;
mod public_error;
mod skill;
mod traits;
mod warnings;

pub(crate) use self::config::config;
pub(crate) use self::public_error::public_error;
pub(crate) use self::skill::{function_skill, group, impl_skill, tool_block, type_skill};
pub(crate) use self::traits::tool_trait;
