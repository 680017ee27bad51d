//! The providers' APIs, and which module speaks each.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillbase::Abilities;

use super::wire::{Answer, ModelTurn, ToolCall};
use super::{Ending, ReplyError, anthropic, gemini, openai};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Api {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
    Gemini,
}

impl Api {
    pub(crate) const fn host(self) -> &'static str {
        match self {
            Self::OpenaiChat | Self::OpenaiResponses => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }

    pub(super) fn abilities(self) -> Abilities {
        Abilities::new().media(self.image_types())
    }

    pub(crate) fn image_types(self) -> &'static [&'static str] {
        if self == Self::Gemini {
            &["image/png", "image/jpeg", "image/webp"]
        } else {
            &["image/png", "image/jpeg", "image/webp", "image/gif"]
        }
    }

    /// Takes a reply apart, unless a conversation cannot go on from it.
    pub(crate) fn read(self, reply: &Value) -> Result<ModelTurn, ReplyError> {
        let turn = match self {
            Self::OpenaiChat => openai::read_chat(reply),
            Self::OpenaiResponses => openai::read_responses(reply),
            Self::Anthropic => anthropic::read(reply),
            Self::Gemini => gemini::read(reply),
        };
        let turn = turn.ok_or_else(|| ReplyError::unreadable(self.host(), reply))?;
        let is_dead_end = match turn.ending {
            Ending::Refused | Ending::Failed => turn.calls.is_empty(),
            Ending::CutOff => turn.calls.is_empty() && turn.text.trim().is_empty(),
            Ending::Finished | Ending::Calls | Ending::Paused => false,
        };
        if is_dead_end {
            return Err(ReplyError::new(turn.ending, &turn.reason));
        }
        Ok(turn)
    }

    pub(super) fn results(
        self,
        answers: &[(&ToolCall, &Answer)],
        images_follow: bool,
    ) -> Vec<Value> {
        match self {
            _ if answers.is_empty() => Vec::new(),
            Self::OpenaiChat => openai::chat_results(answers),
            Self::OpenaiResponses => openai::responses_results(answers),
            Self::Anthropic => anthropic::results(answers),
            Self::Gemini => gemini::results(answers, images_follow),
        }
    }
}
