//! A chat's limits and hooks.

use std::sync::Arc;

use futures_util::FutureExt;
use skillbase::CallContext;

use super::{Chat, summary};
use crate::chat::ChatError;
use crate::chat::budget::Meter;

pub(super) struct Settings {
    pub(super) max_turns: usize,
    pub(super) answer_retries: usize,
    pub(super) summarize: Option<Arc<summary::Hook>>,
    /// Whether the model gets the session's prompt and tools. A chat that writes a summary has neither.
    pub(super) uses_skills: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            max_turns: Chat::DEFAULT_MAX_TURNS,
            answer_retries: 2,
            summarize: None,
            uses_skills: true,
        }
    }
}

/// None of these is [saved](Chat::save), so set them again after [`restore`](Chat::restore).
impl Chat {
    /// The default of [`max_turns`](Self::max_turns).
    pub const DEFAULT_MAX_TURNS: usize = 50;

    /// How many replies of the model one message may take. The default is 50.
    #[must_use]
    pub fn max_turns(mut self, turns: usize) -> Self {
        self.settings.max_turns = turns;
        self
    }

    /// The most [tokens](crate::chat::Usage::total_tokens) that the whole chat may use, with those that it used before it
    /// was saved. A request that would pass the budget is not sent. The reply to one that is sent can still pass it.
    #[must_use]
    pub fn token_budget(self, tokens: u64) -> Self {
        self.meter.own().token_budget = Some(tokens);
        self
    }

    /// The most tool calls that the whole chat may make. If those of a reply would pass the budget, none of them runs.
    #[must_use]
    pub fn call_budget(self, calls: u64) -> Self {
        self.meter.own().call_budget = Some(calls);
        self
    }

    /// For a chat inside a tool. If another chat made `call`, this one counts towards its usage and keeps to its budgets.
    #[must_use]
    pub fn within(mut self, call: &CallContext) -> Self {
        if let Ok(outer) = call.service::<Meter>() {
            self.meter.join(outer);
        }
        self
    }

    /// How many times the model is asked again for a [typed answer](Self::final_answer) that does not fit. The default is 2.
    #[must_use]
    pub fn answer_retries(mut self, retries: usize) -> Self {
        self.settings.answer_retries = retries;
        self
    }

    /// Has `hook` sum up the turns that no longer fit the model's context, and sends its summary in their place.
    ///
    /// The hook is given those turns as plain text, after any earlier summary. It is also given an empty chat with the same
    /// model and no skills, whose usage counts towards this one's. If it fails with a full context, it is given the
    /// turns a part at a time. Any other failure but that of a budget is logged, and the turns are left out.
    ///
    /// ```
    /// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
    /// # fn with_summaries(chat: skillbase::chat::Chat) -> skillbase::chat::Chat {
    /// chat.summarize(|turns, mut helper| async move {
    ///     helper.send(format!("Sum up this conversation. Keep every name and number.\n\n{turns}"));
    ///     Ok(helper.final_answer().await?.unwrap_or_default())
    /// })
    /// # }
    /// ```
    #[must_use]
    pub fn summarize<Summary>(
        mut self,
        hook: impl Fn(String, Self) -> Summary + Send + Sync + 'static,
    ) -> Self
    where
        Summary: Future<Output = Result<String, ChatError>> + Send + 'static,
    {
        self.settings.summarize = Some(Arc::new(move |turns, helper| hook(turns, helper).boxed()));
        self
    }
}
