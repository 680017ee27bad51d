//! The providers' APIs, and which module speaks each.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wire::{Answer, ModelTurn, ToolCall};
use super::{anthropic, gemini, openai};
use crate::Abilities;
use crate::skill::HostFields;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Api {
    OpenaiChat,
    OpenaiResponses,
    Anthropic,
    Gemini,
}

inventory::submit!(HostFields {
    host: Api::OpenaiChat.host(),
    description: None
});
inventory::submit!(HostFields {
    host: Api::Anthropic.host(),
    description: None
});
inventory::submit!(HostFields {
    host: Api::Gemini.host(),
    description: None
});

impl Api {
    pub(super) const fn host(self) -> &'static str {
        match self {
            Self::OpenaiChat | Self::OpenaiResponses => "openai",
            Self::Anthropic => "anthropic",
            Self::Gemini => "gemini",
        }
    }

    pub(super) fn abilities(self) -> Abilities {
        Abilities::new().media(if self == Self::Gemini {
            &["image/png", "image/jpeg", "image/webp"]
        } else {
            &["image/png", "image/jpeg", "image/webp", "image/gif"]
        })
    }

    pub(super) fn read(self, reply: &Value) -> Option<ModelTurn> {
        match self {
            Self::OpenaiChat => openai::read_chat(reply),
            Self::OpenaiResponses => openai::read_responses(reply),
            Self::Anthropic => anthropic::read(reply),
            Self::Gemini => gemini::read(reply),
        }
    }

    pub(super) fn results(self, answers: &[(&ToolCall, &Answer)]) -> Vec<Value> {
        match self {
            _ if answers.is_empty() => Vec::new(),
            Self::OpenaiChat => openai::chat_results(answers),
            Self::OpenaiResponses => openai::responses_results(answers),
            Self::Anthropic => anthropic::results(answers),
            Self::Gemini => gemini::results(answers),
        }
    }
}
