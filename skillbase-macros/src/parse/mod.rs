//! From the user's tokens to the model. Each parser takes its attributes off the item, which is handed back.

pub(crate) mod attributes;
mod block;
mod concrete;
mod config;
mod docs;
#[cfg(test)]
mod documented;
mod example;
mod keys;
mod library;
mod lifecycle;
mod limits;
mod literal;
mod members;
mod param;
mod public_error;
mod question;
mod resource;
mod signature;
mod skill;
mod text;
mod tool;
pub(crate) mod types;
mod unknown_key;
mod validate;

pub(crate) use self::block::{Block, group, tool_block, tool_trait};
pub(crate) use self::config::config;
pub(crate) use self::library::library_in;
pub(crate) use self::literal::Limits;
pub(crate) use self::members::{Member, Place, free_function, members};
pub(crate) use self::public_error::public_error;
pub(crate) use self::skill::{Described, skill};
