//! The commands that talk to a model: `chat` and `eval`.

mod chat;
mod eval;
mod options;
mod transcript;
mod verdict;

pub(super) use self::chat::chat;
pub(super) use self::eval::eval;
pub(super) use self::options::{ChatOptions, EvalOptions};
