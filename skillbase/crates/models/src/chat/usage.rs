//! Counts of tokens, in the same terms for every API.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::providers::Api;

/// How many tokens were read and written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Usage {
    /// All that the model read, whether or not it came from a cache.
    pub input_tokens: u64,
    /// The part of the input that came from a cache.
    pub cached_tokens: u64,
    /// All that the model wrote, its reasoning included.
    pub output_tokens: u64,
    /// The part of the output that was reasoning, where the provider tells it apart.
    pub reasoning_tokens: u64,
}

impl Usage {
    /// What a whole reply says that it cost.
    pub(super) fn of(api: Api, reply: &Value) -> Option<Self> {
        let counts = [&reply["usage"], &reply["usageMetadata"]]
            .into_iter()
            .find(|counts| counts.is_object())?;
        let sum = |places: &[&str]| {
            let found = places
                .iter()
                .filter_map(|place| counts.pointer(place)?.as_u64());
            found.fold(0, u64::saturating_add)
        };
        let usage = match api {
            Api::OpenaiChat => Self {
                input_tokens: sum(&["/prompt_tokens"]),
                cached_tokens: sum(&["/prompt_tokens_details/cached_tokens"]),
                output_tokens: sum(&["/completion_tokens"]),
                reasoning_tokens: sum(&["/completion_tokens_details/reasoning_tokens"]),
            },
            Api::OpenaiResponses => Self {
                input_tokens: sum(&["/input_tokens"]),
                cached_tokens: sum(&["/input_tokens_details/cached_tokens"]),
                output_tokens: sum(&["/output_tokens"]),
                reasoning_tokens: sum(&["/output_tokens_details/reasoning_tokens"]),
            },
            Api::Anthropic => Self {
                input_tokens: sum(&[
                    "/input_tokens",
                    "/cache_read_input_tokens",
                    "/cache_creation_input_tokens",
                ]),
                cached_tokens: sum(&["/cache_read_input_tokens"]),
                output_tokens: sum(&["/output_tokens"]),
                reasoning_tokens: 0,
            },
            Api::Gemini => Self {
                input_tokens: sum(&["/promptTokenCount"]),
                cached_tokens: sum(&["/cachedContentTokenCount"]),
                output_tokens: sum(&["/candidatesTokenCount", "/thoughtsTokenCount"]),
                reasoning_tokens: sum(&["/thoughtsTokenCount"]),
            },
        };
        (usage != Self::default()).then_some(usage)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.reasoning_tokens = self.reasoning_tokens.saturating_add(more.reasoning_tokens);
    }
}
