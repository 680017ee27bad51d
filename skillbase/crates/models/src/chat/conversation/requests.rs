//! Asks the model for a reply, with as much of the history as it will take.

use std::time::Duration;

use skillbase::Catalog;

use super::Chat;
use super::final_answer::{ANSWER_TOOL, as_text};
use super::summary::summarize;
use super::work::Output;
use crate::chat::history::View;
use crate::chat::history::read::{has_document, size};
use crate::chat::refusal::Refused;
use crate::chat::request::Frame;
use crate::chat::{ChatError, ChatErrorKind, Event, Usage};
use crate::providers::{Ending, Turn};

/// The share of a context window that a request may fill. The rest is for the reply, and for an estimate that is too low.
const USABLE_SHARE: f64 = 0.8;

/// The range of bytes that make a token in most text. Until a server has counted, a chat shortens by the low end and refuses
/// by the high one.
const BYTES_PER_TOKEN: (f64, f64) = (3.0, 4.0);

impl Chat {
    pub(super) fn ask_model(&mut self) {
        let limit = self.settings.max_turns;
        if self.state.turns >= limit {
            let message =
                format!("the model had not finished at the limit on turns, which is {limit}");
            return self.stop_with(Err(ChatError::new(ChatErrorKind::TooManyTurns, message)));
        }
        if !self.settings.uses_skills {
            return self.take(Output::Offered(Ok(None)));
        }
        let session = self.session.clone();
        // The catalog is asked for each time, since a call can change what the caller is offered.
        self.work.add(|_| async move {
            let catalog = session
                .catalog()
                .await
                .map(|catalog| Some(Box::new(catalog)));
            Output::Offered(catalog.map_err(|error| ChatError::new(ChatErrorKind::Session, error)))
        });
    }

    /// Sends the next request, unless the history must be shortened first.
    pub(super) fn send_request(&mut self, catalog: Option<Catalog>) -> Result<(), ChatError> {
        let frame = self.frame(catalog)?;
        self.state
            .view
            .sign_for(&frame.hash(), &self.state.messages);
        let messages = self
            .state
            .view
            .messages(self.state.api, &self.state.messages);
        let used: usize = messages.iter().map(size).sum();
        if let Some(window) = self.endpoint.model.context_window {
            let new_message = self.state.messages.last().filter(|_| self.state.turns == 0);
            check_fits(
                self.tokens_in(frame.size() + new_message.map_or(0, size)),
                window,
            )?;
            let room = (window as f64
                * self.state.bytes_per_token.unwrap_or(BYTES_PER_TOKEN.0)
                * USABLE_SHARE) as usize;
            let room = room.saturating_sub(frame.size());
            if used > room && self.shorten(room / 2) {
                return Ok(());
            }
        }
        if std::mem::take(&mut self.state.is_context_full) && self.shorten(used / 2) {
            return Ok(());
        }

        self.has_sent_format = frame.has_format();
        let is_measurable = !messages.iter().any(has_document);
        let mut request = frame.with_messages(&self.endpoint, messages);
        request.tokens = self.tokens_in(request.size);
        self.sent_size = is_measurable.then_some(request.size);
        let (session, endpoint, meter) = (
            self.session.clone(),
            self.endpoint.clone(),
            self.meter.clone(),
        );
        let (is_typed, uses_skills) = (self.expected.is_some(), self.settings.uses_skills);
        self.work.add(|events| async move {
            let mut reply = match endpoint.reply(&request, &events, &meter).await {
                Ok(reply) => reply,
                Err(error) => return Output::Failed(error),
            };
            if is_typed && let Some(answer) = as_text(endpoint.model.api, &mut reply) {
                _ = events.send(answer).await;
            }
            if !uses_skills && !reply.calls.is_empty() {
                return Output::Failed(ChatError::new(
                    ChatErrorKind::Provider,
                    "the model called a tool, and was offered none",
                ));
            }
            let is_context_full = reply.ending == Ending::CutOff
                && Refused::in_words(&reply.reason) == Some(Refused::Length);
            let turn = endpoint.provider.plan(&session, reply).await;
            Output::Replied {
                turn,
                is_context_full,
            }
        });
        Ok(())
    }

    fn frame(&self, catalog: Option<Catalog>) -> Result<Frame, ChatError> {
        let offered = catalog
            .as_ref()
            .map(|catalog| catalog.tools(self.endpoint.host()))
            .unwrap_or_default();
        if self.expected.is_some() && offered.iter().any(|tool| tool.name() == ANSWER_TOOL) {
            return Err(ChatError::setup(format!(
                "a typed answer needs the name `{ANSWER_TOOL}`; rename the tool that has it"
            )));
        }
        // The tool that reads pages is offered from the start, since a change of tools would lose the provider's cache.
        let catalog = catalog.map(|catalog| {
            if offered.is_empty() {
                catalog
            } else {
                catalog.with_limited_results().with_awaited_tasks()
            }
        });
        let answer = self.expected.as_ref().map(|expected| expected.tool());
        Frame::new(&self.endpoint, catalog.as_ref(), answer, self.abilities)
    }

    /// Learns from a reply's count how many bytes of this conversation make a token.
    pub(super) fn calibrate(&mut self, usage: Usage) {
        if let Some(bytes) = self.sent_size.filter(|_| usage.input_tokens > 0) {
            // A server that quietly cuts a prompt counts too few tokens, so the ratio has an upper limit.
            self.state.bytes_per_token =
                Some((bytes as f64 / usage.input_tokens as f64).clamp(1.0, BYTES_PER_TOKEN.1));
        }
    }

    fn tokens_in(&self, bytes: usize) -> u64 {
        (bytes as f64 / self.state.bytes_per_token.unwrap_or(BYTES_PER_TOKEN.1)).ceil() as u64
    }

    pub(super) fn take_reply(&mut self, turn: Turn) {
        if self.state.turns == 0 && turn.is_final() && turn.text().trim().is_empty() {
            return self.take_failure(ChatError::new(
                ChatErrorKind::Provider,
                "the model said nothing and called no tool",
            ));
        }
        let last = turn.steps.iter().enumerate().next_back();
        self.cut_call = last
            .filter(|(_, step)| step.batch.is_none())
            .map(|(index, step)| (step.call.clone(), index));
        self.accepted_view = None;
        self.state.accepted = self.state.messages.len();
        self.state.turn = Some(turn);
        self.state.turns += 1;
    }

    /// Asks again without what the server refused, or else ends the exchange.
    pub(super) fn take_failure(&mut self, error: ChatError) {
        // What the user has seen cannot be taken back.
        if self.state.has_shown_text() {
            self.state.is_context_full = error.kind() == ChatErrorKind::ContextFull;
        } else if error.kind() == ChatErrorKind::ContextFull {
            let messages = self
                .state
                .view
                .messages(self.state.api, &self.state.messages);
            if self.shorten(messages.iter().map(size).sum::<usize>() / 2) {
                return;
            }
            if let Some(view) = self
                .state
                .view
                .last_resort(self.state.api, &self.state.messages)
            {
                return self.take_shorter(view);
            }
        } else if self.do_without(error.refused()) {
            return self.unread.push_back(Ok(Event::Retry {
                wait: Duration::ZERO,
                error,
            }));
        }
        self.give_up(error);
    }

    pub(super) fn give_up(&mut self, error: ChatError) {
        self.restore_view();
        self.state.take_back_unanswered();
        self.stop_with(Err(error));
    }

    /// Sends again with the next message what was left out for a request that got no reply.
    pub(super) fn restore_view(&mut self) {
        if let Some(view) = self
            .accepted_view
            .take()
            .filter(|_| !self.state.has_shown_text())
        {
            self.state.view = view;
        }
    }

    /// Leaves out what was refused, and tells whether the next request will differ.
    fn do_without(&mut self, refused: Option<Refused>) -> bool {
        let (api, history) = (self.state.api, &self.state.messages);
        let without_files = || self.state.view.without_files(history, self.state.accepted);
        let view = match refused {
            Some(Refused::Cache) => return std::mem::take(&mut self.abilities.caches),
            Some(Refused::Format) => {
                return self.has_sent_format && std::mem::take(&mut self.abilities.takes_format);
            }
            Some(Refused::Thinking) => self.state.view.without_thinking(api, history),
            Some(Refused::Images) => self
                .state
                .view
                .without_images(api, history)
                .or_else(without_files),
            Some(Refused::Unknown) => without_files(),
            Some(Refused::Length) | None => None,
        };
        view.map(|view| self.try_view(view)).is_some()
    }

    /// Begins to shorten the history to about `target` bytes, and tells whether anything could be left out.
    fn shorten(&mut self, target: usize) -> bool {
        let (api, history, hook) = (
            self.state.api,
            &self.state.messages,
            self.settings.summarize.clone(),
        );
        let Some(mut view) = self
            .state
            .view
            .shortened(api, history, target, hook.is_some())
        else {
            return false;
        };
        let Some(hook) = hook.filter(|_| view.start > self.state.view.start) else {
            self.take_shorter(view);
            return true;
        };
        let (lines, helper) = (
            self.state.view.left_out_by(&view, api, history),
            self.helper(),
        );
        self.work.add(|_| async move {
            match summarize(&*hook, helper, &mut view.summary, lines).await {
                Err(error) if error.kind() == ChatErrorKind::OverBudget => return Output::Failed(error),
                Err(error) => tracing::warn!(%error, "the summary failed, so old turns are left out without one"),
                Ok(()) => {}
            }
            Output::Shortened(view)
        });
        true
    }

    pub(super) fn take_shorter(&mut self, view: View) {
        self.unread.push_back(Ok(Event::Shortened {
            left_out: view.start,
            summary: view.summary.clone(),
        }));
        self.state.is_context_full = false;
        self.try_view(view);
    }

    fn try_view(&mut self, view: View) {
        let earlier = std::mem::replace(&mut self.state.view, view);
        self.accepted_view.get_or_insert(earlier);
    }
}

/// Refuses what no shortening could fit. Some servers would cut it without a word.
fn check_fits(tokens: u64, window: u64) -> Result<(), ChatError> {
    if tokens <= window {
        return Ok(());
    }
    let message = format!(
        "the message, the prompt and the tools take about {tokens} tokens, and the context window has {window}; send less, or offer fewer tools"
    );
    Err(ChatError::new(ChatErrorKind::ContextFull, message))
}
