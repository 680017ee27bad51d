//! The hosts of [skillbase](https://docs.rs/skillbase) for the APIs of OpenAI, Anthropic and Gemini.
//!
//! Depend on `skillbase`, which re-exports both modules.

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(missing_docs, missing_debug_implementations)]

#[cfg(feature = "chat")]
pub mod chat;
pub mod providers;
