//! The loop: asks the model, runs its calls, and waits for the user.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use skillbase::hosting::telemetry::record_failure;
use skillbase::{
    Answer, CallError, CallErrorKind, CallOptions, PendingCall, QuestionKind, Reply, Session,
};
use tracing::{Instrument, Span};

use super::endpoint::Endpoint;
use super::model::api_name;
use super::work::{Output, Work};
use super::{
    ChatError, ChatErrorKind, Event, Model, OpenQuestion, SavedChat, Usage, images, spans,
};
use crate::providers::{CUT_OFF, Ending, Started, ToolCall, Turn};

/// The limit on a result, unless the tool or the agent has one. Each later request carries the result too.
const MAX_RESULT_BYTES: usize = 40_000;

/// A conversation between the caller of a session and a model that has the session's tools.
///
/// [`send`](Self::send) a message, and read [`next`](Self::next) until it gives `None`. Nothing happens between reads.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
/// use skillbase::chat::{Chat, ChatError, Event};
///
/// /// Sends a message, and collects the model's answer.
/// async fn ask(chat: &mut Chat, message: &str) -> Result<String, ChatError> {
///     let mut answer = String::new();
///     chat.send(message);
///     while let Some(event) = chat.next().await? {
///         if let Event::Text(text) = event {
///             answer += &text;
///         }
///     }
///     Ok(answer)
/// }
/// ```
pub struct Chat {
    session: Session,
    endpoint: Arc<Endpoint>,
    max_turns: usize,
    state: SavedChat,
    work: Work,
    /// Whether the exchange goes on when the work in hand is done.
    is_active: bool,
    /// The call that the last reply was cut off in, and its place. It is reported after the others.
    cut_call: Option<(ToolCall, usize)>,
    /// The call that has been answered and has not ended. A cancellation withdraws it, in case it has not begun.
    answered: Option<PendingCall>,
    unread: VecDeque<Result<Event, ChatError>>,
    /// The span lasts until the exchange ends or waits for an answer.
    span: Option<Span>,
}

impl Chat {
    /// The default of [`max_turns`](Self::max_turns).
    pub const DEFAULT_MAX_TURNS: usize = 50;

    /// An empty chat. Variables are read from the agent's [environment](skillbase::Agent::environment).
    ///
    /// # Errors
    ///
    /// If the model's key is missing, or its URL is not valid.
    pub fn new(session: Session, model: Model) -> Result<Self, ChatError> {
        Ok(Self {
            state: SavedChat::new(model.api, &session.caller()),
            endpoint: Arc::new(Endpoint::new(model, session.agent().environment())?),
            session,
            max_turns: Self::DEFAULT_MAX_TURNS,
            work: Work::new(),
            is_active: false,
            cut_call: None,
            answered: None,
            unread: VecDeque::new(),
            span: None,
        })
    }

    /// Goes on with a stored chat, in any process. A question that was open is still open. Any other exchange that was
    /// under way counts as [cancelled](Self::cancel), so that none of its calls can run twice.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new), and if the chat was another caller's or in another API.
    pub fn restore(session: Session, model: Model, saved: SavedChat) -> Result<Self, ChatError> {
        if !saved.is_for(&session.caller()) {
            return Err(ChatError::setup(
                "this chat is another caller's; restore it in a session with the same id and claims",
            ));
        }
        if saved.api != model.api {
            let api = api_name(saved.api);
            return Err(ChatError::setup(format!(
                "this chat's messages are those of `{api}`; choose a model of that API, not `{model}`"
            )));
        }
        let mut chat = Self::new(session, model)?;
        chat.state = saved;
        chat.is_active = chat.state.question().is_some();
        if !chat.is_active {
            chat.cancel();
        }
        Ok(chat)
    }

    /// How many replies of the model one message may take. The default is 50.
    #[must_use]
    pub fn max_turns(mut self, turns: usize) -> Self {
        self.max_turns = turns;
        self
    }

    /// Begins an exchange with a message of the user. One that is under way is [cancelled](Self::cancel) first.
    pub fn send(&mut self, message: impl AsRef<str>) {
        self.cancel();
        self.span = None;
        self.state.begin_exchange(message.as_ref());
        self.is_active = true;
    }

    /// Takes the exchange on to its next event. It gives `None` when the model has finished, or when a
    /// [question](Self::question) has been given as an event and not answered.
    ///
    /// Nothing is lost if this future is dropped, so it can be raced against others.
    ///
    /// # Errors
    ///
    /// If the exchange cannot go on. A message that has had no reply at all is then taken out of the history.
    pub async fn next(&mut self) -> Result<Option<Event>, ChatError> {
        loop {
            if let Some(event) = self.unread.pop_front() {
                if let Err(error) = &event
                    && let Some(span) = self.span.take()
                {
                    record_failure(&span, &spans::error_type(error));
                }
                return event.map(Some);
            } else if !self.work.is_empty() {
                let start = || spans::exchange(self.session.agent().name(), &self.endpoint.model);
                let span = self.span.get_or_insert_with(start).clone();
                for output in self.work.next().instrument(span).await {
                    self.take(output);
                }
            } else if self.is_active {
                self.advance();
            } else {
                self.span = None;
                return Ok(None);
            }
        }
    }

    /// The question that the exchange waits on.
    pub fn question(&self) -> Option<OpenQuestion> {
        self.state.question().filter(|_| self.work.is_empty())
    }

    /// Answers the open question, by its [id](OpenQuestion::id). The exchange goes on at the next read. If the answer
    /// does not fit, that read is an error, and the question is asked again.
    ///
    /// # Errors
    ///
    /// If that question is not the open one, as when it has been answered already.
    pub fn answer(&mut self, id: &str, answer: impl Into<Answer>) -> Result<(), ChatError> {
        let key = self.open_question(id)?.question().key().to_owned();
        self.state.answers.insert(key, answer.into());
        self.is_active = true;
        Ok(())
    }

    /// Says yes or no to the open question. No declines a question of any kind.
    ///
    /// # Errors
    ///
    /// As [`answer`](Self::answer), and for a yes to a form, which needs its fields.
    pub fn approve(&mut self, id: &str, is_approved: bool) -> Result<(), ChatError> {
        let open = self.open_question(id)?;
        if is_approved && matches!(open.question().kind(), QuestionKind::Form(_)) {
            let message =
                format!("\"{open}\" is a form and not an approval; give its fields to `answer`");
            return Err(ChatError::new(ChatErrorKind::Answer, message));
        }
        self.answer(
            id,
            if is_approved {
                Answer::YES
            } else {
                Answer::Decline
            },
        )
    }

    /// Stops the exchange. Each of its calls has a result that says how far it came, so the chat can go on. An open
    /// question is [withdrawn](Session::withdraw), so no saved copy of the chat can answer it.
    pub fn cancel(&mut self) {
        (self.work, self.is_active) = (Work::new(), false);
        self.unread.clear();
        for pending in self
            .state
            .close_turn()
            .into_iter()
            .chain(self.answered.take())
        {
            drop(self.session.withdraw(&pending));
        }
    }

    /// Forgets the history, as when it has grown past the model's context. The session and the usage stay.
    pub fn clear(&mut self) {
        self.cancel();
        self.state.messages.clear();
        self.state.unfinished = None;
    }

    /// The chat as it stands, to store as JSON. Store the session too, with [`Session::save`].
    pub fn save(&self) -> SavedChat {
        let mut saved = self.state.clone();
        // Answers that are all there have not been used yet, so they are asked for again.
        if saved.question().is_none() {
            saved.answers.clear();
        }
        saved
    }

    /// The history in the API's own form, without the system prompt and any reply whose calls are not done.
    pub fn messages(&self) -> &[Value] {
        &self.state.messages
    }

    /// What all its replies have cost.
    pub fn usage(&self) -> Usage {
        self.state.usage
    }

    fn open_question(&self, id: &str) -> Result<OpenQuestion, ChatError> {
        self.question()
            .filter(|open| open.id() == id)
            .ok_or_else(|| {
                ChatError::new(
                    ChatErrorKind::Answer,
                    "that question is not open: it has been answered or cancelled",
                )
            })
    }

    /// Decides what comes next, when there is no work in hand.
    fn advance(&mut self) {
        if let Some(open) = self.state.question() {
            return self.stop_with(Ok(Event::Question(open)));
        }
        let answered = self
            .state
            .pending()
            .map(|(index, pending)| (index, pending.clone()));
        let Some(turn) = &mut self.state.turn else {
            return self.ask_model();
        };
        if let Some((index, pending)) = answered {
            self.answered = Some(pending);
            let started = turn.start(index);
            let answers = std::mem::take(&mut self.state.answers);
            self.run(started, CallOptions::new().answers(answers));
        } else if let Some(batch) = turn.next_batch() {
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
            let (is_final, ending) = (turn.is_final(), turn.ending());
            self.state.close_turn();
            self.is_active = !is_final;
            if is_final && ending == Ending::CutOff {
                let message = "the reply was cut off at the model's limit on tokens";
                self.stop_with(Err(ChatError::new(ChatErrorKind::CutOff, message)));
            }
        }
    }

    fn stop_with(&mut self, last: Result<Event, ChatError>) {
        self.unread.push_back(last);
        self.is_active = false;
    }

    fn ask_model(&mut self) {
        if self.state.turns >= self.max_turns {
            let message = format!(
                "the model had not finished at the limit on turns, which is {}",
                self.max_turns
            );
            return self.stop_with(Err(ChatError::new(ChatErrorKind::TooManyTurns, message)));
        }
        let (session, endpoint) = (self.session.clone(), self.endpoint.clone());
        let (messages, has_cut_result) = (self.state.messages.clone(), self.state.has_cut_result);
        self.work.add(|events| async move {
            let turn = async {
                // Asked for each time, since a call can change what the caller is offered.
                let catalog = session.catalog().await;
                let mut catalog =
                    catalog.map_err(|error| ChatError::new(ChatErrorKind::Session, error))?;
                if has_cut_result {
                    catalog = catalog.with_limited_results();
                }
                let reply = endpoint.reply(&catalog, messages, &events).await?;
                Ok(endpoint.provider.plan(&session, reply).await)
            };
            Output::Replied(turn.await)
        });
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

    fn run(&mut self, started: Started, mut options: CallOptions) {
        options = options.default_result_bytes(MAX_RESULT_BYTES);
        let id = self
            .state
            .call_id(started.call.id.as_deref(), started.index);
        let session = self.session.clone();
        self.work.add(|events| async move {
            let options = options.on_progress(move |progress| {
                _ = events.try_send(Event::Progress {
                    id: id.clone(),
                    progress,
                })
            });
            let (started, outcome) = started.run(&session, options).await;
            Output::Called(started, outcome)
        });
    }

    fn take(&mut self, output: Output) {
        match output {
            Output::Event(event) => {
                match &event {
                    Event::Text(text) => {
                        self.state.unfinished.get_or_insert_default().push_str(text)
                    }
                    Event::Usage(usage) => self.state.usage += *usage,
                    _ => {}
                }
                self.unread.push_back(Ok(event));
            }
            Output::Replied(Ok(turn))
                if self.state.turns == 0 && turn.is_final() && turn.text().trim().is_empty() =>
            {
                let error = ChatError::new(
                    ChatErrorKind::Provider,
                    "the model said nothing and called no tool",
                );
                self.take(Output::Replied(Err(error)));
            }
            Output::Replied(Ok(turn)) => self.take_turn(turn),
            Output::Replied(Err(error))
                if images::is_about_images(&error) && images::remove(&mut self.state.messages) =>
            {
                self.unread.push_back(Ok(Event::Retry {
                    wait: Duration::ZERO,
                    error,
                }));
            }
            Output::Replied(Err(error)) => {
                self.state.give_up();
                self.stop_with(Err(error));
            }
            Output::Called(started, outcome) => self.take_outcome(started, outcome),
        }
    }

    fn take_turn(&mut self, turn: Turn) {
        let last = turn.steps.iter().enumerate().next_back();
        self.cut_call = last
            .filter(|(_, step)| step.batch.is_none())
            .map(|(index, step)| (step.call.clone(), index));
        self.state.turn = Some(turn);
        self.state.turns += 1;
    }

    fn take_outcome(&mut self, started: Started, outcome: Result<Reply, CallError>) {
        let Some(turn) = &mut self.state.turn else {
            return;
        };
        let (call, index) = (started.call.clone(), started.index);
        turn.record(started, &outcome);
        self.answered = None;
        self.state.has_cut_result |= outcome.as_ref().is_ok_and(|reply| reply.page().is_some());
        match outcome {
            Err(error) if error.waiting_call().is_some() => {}
            // The answer did not fit, or the agent could not take it now.
            Err(error) if turn.steps[index].pending.is_some() => {
                self.unread
                    .push_back(Err(ChatError::new(ChatErrorKind::Answer, error)));
            }
            outcome => self.report(call, index, outcome),
        }
    }
}

impl fmt::Debug for Chat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chat")
            .field("model", &self.endpoint.model)
            .field("messages", &self.state.messages.len())
            .finish_non_exhaustive()
    }
}
