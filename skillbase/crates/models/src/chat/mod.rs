//! A streaming loop with OpenAI, Anthropic, Gemini and the servers that imitate them. Needs the feature `chat`.
//!
//! ```no_run
//! # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
//! use skillbase::chat::{Chat, ChatError, Event, Model};
//!
//! async fn ask(session: skillbase::Session, model: &str) -> Result<(), ChatError> {
//!     let mut chat = Chat::new(session, Model::new(model)?)?;
//!     chat.send("What is in the pantry?");
//!     while let Some(event) = chat.next().await? {
//!         match event {
//!             Event::Text(text) => print!("{text}"),
//!             Event::Call { tool, .. } => println!("Calling {tool}."),
//!             Event::Question(open) => chat.approve(open.id(), false)?,
//!             _ => {}
//!         }
//!     }
//!     Ok(())
//! }
//! ```

mod body;
mod budget;
mod client;
mod conversation;
mod endpoint;
mod error;
mod event;
mod first_reply;
mod history;
mod listener;
mod model;
mod refusal;
mod request;
mod retry;
mod saved;
mod script;
mod spans;
mod stream;
mod usage;

pub use self::conversation::Chat;
pub use self::endpoint::Endpoint;
pub use self::error::{ChatError, ChatErrorKind};
pub use self::event::{Event, OpenQuestion};
pub use self::first_reply::FirstReply;
pub use self::model::Model;
pub use self::saved::SavedChat;
pub use self::script::Script;
pub use self::usage::Usage;
