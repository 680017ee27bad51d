//! Tool definitions and results for OpenAI, Anthropic and Gemini. There is no HTTP client here: use any.
//!
//! ```
//! # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
//! use skillbase::prelude::*;
//! use skillbase::Caller;
//! use skillbase::providers::Provider;
//!
//! /// Doubles a number.
//! #[skill(name = "doubler", undocumented_params)]
//! fn double(number: i32) -> i32 {
//!     2 * number
//! }
//!
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let session = Agent::builder("maths").add_skill("doubler").build().await?.session(Caller::new("u-1"));
//! let provider = Provider::anthropic();
//! let tools = provider.tools(&session.catalog().await?)?;
//!
//! // What the model sent back for a request with those tools:
//! let reply = json!({ "role": "assistant", "content": [{ "type": "tool_use", "id": "t1", "name": "double", "input": { "number": 21 } }] });
//! let messages = provider.run(&session, &reply).await?.messages();
//! assert_eq!(messages[1]["content"][0]["content"], "42");
//! # Ok(()) }
//! ```

mod anthropic;
mod api;
mod dialects;
mod ending;
#[cfg(feature = "chat")]
mod format;
mod gemini;
mod history;
mod local;
mod openai;
mod openai_tools;
mod order;
mod provider;
mod step;
mod strict;
mod turn;
mod wire;

pub use self::ending::{Ending, ReplyError};
pub use self::provider::Provider;
pub use self::turn::Turn;
#[cfg(feature = "chat")]
pub(crate) use self::{
    api::Api,
    ending::{error_words, quoted},
    format::output_format,
    gemini::is_before_gemini_3,
    step::Started,
    turn::CUT_OFF,
    wire::{MAX_KEPT_ARGUMENT_BYTES, ModelTurn, ToolCall},
};
