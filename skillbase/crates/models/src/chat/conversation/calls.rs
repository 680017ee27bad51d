//! Runs the calls of a reply.

use std::time::Duration;

use skillbase::hosting::Task;
use skillbase::{CallError, CallErrorKind, CallOptions, Reply};
use tokio::sync::mpsc::Sender;

use super::Chat;
use super::work::Output;
use crate::chat::history::pages;
use crate::chat::{ChatError, ChatErrorKind, Event};
use crate::providers::{CUT_OFF, Ending, Started, ToolCall};

/// The limit on a result, unless the tool or the agent has one. Each later request carries the result too.
const MAX_RESULT_BYTES: usize = 40_000;
/// A model can do little with a smaller page.
const MIN_RESULT_BYTES: usize = 1000;

impl Chat {
    /// Takes the next step with the reply in hand: runs its next calls, or else closes it.
    pub(super) fn go_on_with_reply(&mut self) {
        let answered = self
            .state
            .pending()
            .map(|(index, pending)| (index, pending.clone()));
        let Some(turn) = &mut self.state.turn else {
            return;
        };
        if let Some((index, pending)) = answered {
            self.answered = Some(pending);
            let started = turn.start(index);
            let answers = std::mem::take(&mut self.state.answers);
            return self.run(started, CallOptions::new().answers(answers));
        }
        let tasks = turn
            .steps
            .iter()
            .enumerate()
            .filter_map(|(index, step)| Some((index, step.task.clone()?)));
        let tasks = Vec::from_iter(tasks);
        if !tasks.is_empty() {
            let waits = Vec::from_iter(
                tasks
                    .into_iter()
                    .map(|(index, handle)| (turn.start(index), handle)),
            );
            return waits
                .into_iter()
                .for_each(|(started, handle)| self.wait_for_task(started, &handle));
        }
        // No call runs whose result the model could not be sent.
        let queued = turn.queued() as u64;
        if let Err(error) = self.meter.check(queued.min(1), queued) {
            turn.fail_queued("This call was not run: the conversation's budget is used up.");
            self.state.close_turn();
            return self.stop_with(Err(error));
        }
        if let Some(batch) = turn.next_batch() {
            self.meter.add_calls(batch.len() as u64);
            for started in batch {
                self.announce(&started.call, started.index);
                self.run(started, CallOptions::new());
            }
        } else if let Some((call, index)) = self.cut_call.take() {
            self.announce(&call, index);
            self.report(
                call,
                index,
                Err(CallError::new(CallErrorKind::InvalidArguments, CUT_OFF)),
            );
        } else {
            let (is_final, ending, text) = (turn.is_final(), turn.ending(), turn.text().to_owned());
            self.state.close_turn();
            self.is_active = !is_final;
            if is_final && ending == Ending::CutOff {
                let message = "the reply was cut off at the model's limit on tokens";
                self.stop_with(Err(ChatError::new(ChatErrorKind::CutOff, message)));
            } else if is_final {
                self.state.final_text = Some(text);
                self.check_final_answer();
            }
        }
    }

    fn run(&mut self, started: Started, options: CallOptions) {
        let refusal = self.refuse_early_answer(&started.call).map(Err);
        if let Some(outcome) = refusal.or_else(|| pages::read(&self.state.messages, &started.call))
        {
            return self.take_outcome(started, outcome);
        }
        let page_bytes = self.state.view.page_bytes.unwrap_or(MAX_RESULT_BYTES);
        let options = options
            .default_result_bytes(page_bytes.clamp(MIN_RESULT_BYTES, MAX_RESULT_BYTES))
            .provide(self.meter.clone())
            // The chat keeps a task's handle, so that it can go on waiting after it has been saved.
            .task_wait(Duration::ZERO);
        let (id, session) = (
            self.state
                .call_id(started.call.id.as_deref(), started.index),
            self.session.clone(),
        );
        self.work.add(|events| async move {
            let (started, outcome) = started
                .run(&session, with_progress(options, id, events))
                .await;
            Output::Called(started, outcome)
        });
    }

    fn wait_for_task(&mut self, started: Started, handle: &str) {
        let (id, task) = (
            self.state
                .call_id(started.call.id.as_deref(), started.index),
            Task::new(&self.session, handle),
        );
        self.work.add(|events| async move {
            let outcome = task
                .wait(&with_progress(CallOptions::new(), id, events))
                .await;
            Output::Called(started, outcome)
        });
    }

    pub(super) fn take_outcome(&mut self, started: Started, outcome: Result<Reply, CallError>) {
        let Some(turn) = &mut self.state.turn else {
            return;
        };
        let (call, index) = (started.call.clone(), started.index);
        turn.record(started, &outcome);
        self.answered = None;
        match outcome {
            Ok(reply) if reply.task().is_some() => {
                turn.steps[index].wait_for(reply.task().unwrap_or_default())
            }
            Err(error) if error.waiting_call().is_some() => {}
            // The answer did not fit, or the agent could not take it now.
            Err(error) if turn.steps[index].pending.is_some() => {
                self.state.reason = None;
                self.unread
                    .push_back(Err(ChatError::new(ChatErrorKind::Answer, error)));
            }
            outcome => {
                if let Some(reason) = self.state.reason.take() {
                    turn.steps[index]
                        .add_note(&format!("The reason given for declining: {reason}"));
                }
                self.report(call, index, outcome);
            }
        }
    }

    fn announce(&mut self, call: &ToolCall, index: usize) {
        self.unread.push_back(Ok(Event::Call {
            id: self.state.call_id(call.id.as_deref(), index),
            tool: call.name.clone(),
            arguments: call.arguments_as_json(),
        }));
    }

    fn report(&mut self, call: ToolCall, index: usize, outcome: Result<Reply, CallError>) {
        let id = self.state.call_id(call.id.as_deref(), index);
        self.unread.push_back(Ok(Event::Result {
            id,
            tool: call.name,
            outcome,
        }));
    }
}

fn with_progress(options: CallOptions, id: String, events: Sender<Event>) -> CallOptions {
    options.on_progress(move |progress| {
        _ = events.try_send(Event::Progress {
            id: id.clone(),
            progress,
        })
    })
}
