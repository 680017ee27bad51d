//! Counts of tokens, in the same terms for every API.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::providers::Api;

/// English text has about this many bytes in a token. Most other text has fewer, so an estimate is seldom too high.
const BYTES_PER_TOKEN: usize = 4;

/// About how many tokens `bytes` of text take.
pub(super) fn estimate(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

/// How many tokens were read and written, and how many tools were called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// All that the model read, whether or not it came from a cache.
    pub input_tokens: u64,
    /// The part of the input that came from a cache.
    pub cached_tokens: u64,
    /// The part of the input that was written to a cache, where the provider charges for that.
    pub cache_write_tokens: u64,
    /// All that the model wrote, its reasoning included.
    pub output_tokens: u64,
    /// The part of the output that was reasoning, where the provider tells it apart.
    pub reasoning_tokens: u64,
    /// An estimate of the tokens that the server did not count for us, as in a reply that was cancelled. They are in none of
    /// the counts above.
    pub estimated_tokens: u64,
    /// The calls that were begun.
    pub tool_calls: u64,
}

impl Usage {
    /// What counts towards a budget: the input, the output and the estimate.
    pub fn total_tokens(&self) -> u64 {
        self.input_tokens
            .saturating_add(self.output_tokens)
            .saturating_add(self.estimated_tokens)
    }

    /// Applies `operation` to each pair of counts.
    pub(super) fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            input_tokens: operation(self.input_tokens, other.input_tokens),
            cached_tokens: operation(self.cached_tokens, other.cached_tokens),
            cache_write_tokens: operation(self.cache_write_tokens, other.cache_write_tokens),
            output_tokens: operation(self.output_tokens, other.output_tokens),
            reasoning_tokens: operation(self.reasoning_tokens, other.reasoning_tokens),
            estimated_tokens: operation(self.estimated_tokens, other.estimated_tokens),
            tool_calls: operation(self.tool_calls, other.tool_calls),
        }
    }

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
                cache_write_tokens: sum(&["/prompt_tokens_details/cache_write_tokens"]),
                output_tokens: sum(&["/completion_tokens"]),
                reasoning_tokens: sum(&["/completion_tokens_details/reasoning_tokens"]),
                ..Self::default()
            },
            Api::OpenaiResponses => Self {
                input_tokens: sum(&["/input_tokens"]),
                cached_tokens: sum(&["/input_tokens_details/cached_tokens"]),
                cache_write_tokens: sum(&["/input_tokens_details/cache_write_tokens"]),
                output_tokens: sum(&["/output_tokens"]),
                reasoning_tokens: sum(&["/output_tokens_details/reasoning_tokens"]),
                ..Self::default()
            },
            Api::Anthropic => Self {
                input_tokens: sum(&[
                    "/input_tokens",
                    "/cache_read_input_tokens",
                    "/cache_creation_input_tokens",
                ]),
                cached_tokens: sum(&["/cache_read_input_tokens"]),
                output_tokens: sum(&["/output_tokens"]),
                cache_write_tokens: sum(&["/cache_creation_input_tokens"]),
                reasoning_tokens: sum(&["/output_tokens_details/thinking_tokens"]),
                ..Self::default()
            },
            Api::Gemini => Self {
                input_tokens: sum(&["/promptTokenCount"]),
                cached_tokens: sum(&["/cachedContentTokenCount"]),
                output_tokens: sum(&["/candidatesTokenCount", "/thoughtsTokenCount"]),
                reasoning_tokens: sum(&["/thoughtsTokenCount"]),
                ..Self::default()
            },
        };
        (usage != Self::default()).then_some(usage)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        *self = self.combine(more, u64::saturating_add);
    }
}
