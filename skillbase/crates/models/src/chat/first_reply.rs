//! One reply of a model, with none of its calls run.

use skillbase::Catalog;

use super::budget::Meter;
use super::history::write::user_text;
use super::request::Frame;
use super::{ChatError, Endpoint};

/// What a model says to one message, before any tool has run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FirstReply {
    /// Its text.
    pub text: String,
    /// The name of each tool that it calls, and the arguments as it wrote them.
    pub calls: Vec<(String, String)>,
    /// Whether it was stopped in the middle of its last call, which a chat would not run.
    pub is_last_call_cut: bool,
}

impl Endpoint {
    /// Offers the model the tools of `catalog`, and sends it one message. No tool is run.
    ///
    /// # Errors
    ///
    /// As a chat's request would fail.
    pub async fn first_reply(
        &self,
        catalog: &Catalog,
        message: &str,
    ) -> Result<FirstReply, ChatError> {
        let (events, _) = tokio::sync::mpsc::channel(1);
        let frame = Frame::new(self, Some(catalog), None, self.abilities)?;
        let request = frame.with_messages(self, vec![user_text(self.model.api, message)]);
        let turn = self.reply(&request, &events, &Meter::default()).await?;
        Ok(FirstReply {
            text: turn.text,
            calls: turn
                .calls
                .into_iter()
                .map(|call| (call.name, call.arguments))
                .collect(),
            is_last_call_cut: turn.is_last_call_cut,
        })
    }
}
