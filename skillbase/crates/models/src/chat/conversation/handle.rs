//! A chat's state, its history, and the loop that gives its events.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use serde_json::Value;
use skillbase::hosting::telemetry::record_failure;
use skillbase::hosting::{AnswerType, Task};
use skillbase::{Answer, PendingCall, PromptMessage, Session};
use tracing::{Instrument, Span};

use super::settings::Settings;
use super::work::{Output, Work};
use crate::chat::budget::Meter;
use crate::chat::endpoint::Endpoint;
use crate::chat::history::{View, write};
use crate::chat::model::api_name;
use crate::chat::request::Abilities;
use crate::chat::{ChatError, Event, Model, SavedChat, Usage, spans};
use crate::providers::ToolCall;

/// A conversation between the caller of a session and a model that has the session's tools.
///
/// [`send`](Self::send) a message. Then await its [`final_answer`](Self::final_answer), or read [`next`](Self::next) until
/// it gives `None`. Nothing happens between reads.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
/// use skillbase::chat::{Chat, ChatError, Event};
///
/// /// Sends a message, and prints the model's words as they come.
/// async fn ask(chat: &mut Chat, message: &str) -> Result<(), ChatError> {
///     chat.send(message);
///     while let Some(event) = chat.next().await? {
///         if let Event::Text(text) = event {
///             print!("{text}");
///         }
///     }
///     Ok(())
/// }
/// ```
pub struct Chat {
    pub(super) session: Session,
    pub(super) endpoint: Arc<Endpoint>,
    pub(super) abilities: Abilities,
    pub(super) settings: Settings,
    pub(super) meter: Meter,
    pub(super) state: SavedChat,
    pub(super) work: Work,
    /// Whether the exchange goes on when the work in hand is done.
    pub(super) is_active: bool,
    /// The type that the exchange is to end with, unless that is text.
    pub(super) expected: Option<AnswerType>,
    /// The size of the last request, unless it had a file whose tokens are unknown.
    pub(super) sent_size: Option<usize>,
    /// Whether the last request asked for the provider's structured output.
    pub(super) has_sent_format: bool,
    /// The view to go back to, while one that leaves out more is being tried.
    pub(super) accepted_view: Option<View>,
    /// The call that the last reply was cut off in, and its place. It is reported after the others.
    pub(super) cut_call: Option<(ToolCall, usize)>,
    /// The call that has been answered and has not ended. A cancellation withdraws it, in case it has not begun.
    pub(super) answered: Option<PendingCall>,
    pub(super) unread: VecDeque<Result<Event, ChatError>>,
    /// The span lasts until the exchange ends or waits for an answer.
    span: Option<Span>,
}

impl Chat {
    /// An empty chat. Variables are read from the agent's [environment](skillbase::Agent::environment).
    ///
    /// # Errors
    ///
    /// If the model's key is missing, or its URL is not valid.
    pub fn new(session: Session, model: Model) -> Result<Self, ChatError> {
        let endpoint = Endpoint::new(model, session.agent().environment())?;
        Ok(Self::at(session, Arc::new(endpoint)))
    }

    fn at(session: Session, endpoint: Arc<Endpoint>) -> Self {
        Self {
            state: SavedChat::new(endpoint.model.api, &session.caller()),
            abilities: endpoint.abilities,
            endpoint,
            session,
            settings: Settings::default(),
            meter: Meter::default(),
            work: Work::new(),
            is_active: false,
            expected: None,
            sent_size: None,
            has_sent_format: false,
            accepted_view: None,
            cut_call: None,
            answered: None,
            unread: VecDeque::new(),
            span: None,
        }
    }

    /// An empty chat with the same model and no skills, which counts towards this one.
    pub(super) fn helper(&self) -> Self {
        let mut helper = Self::at(self.session.clone(), self.endpoint.clone());
        helper.settings.uses_skills = false;
        helper.meter.join(&self.meter);
        helper
    }

    /// Goes on with a stored chat, in any process. A question that was open is still open, and a task is waited for
    /// again. Any other exchange that was under way counts as [cancelled](Self::cancel), so that none of its calls can run twice.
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
                "this chat's messages are those of `{api}`; choose a model of that API, not `{model}`, or give its `history` to a new chat"
            )));
        }
        let mut chat = Self::new(session, model)?;
        chat.meter.own().used = saved.usage;
        chat.state = saved;
        chat.is_active = chat.state.pending().is_some() || chat.state.tasks().next().is_some();
        if !chat.is_active {
            chat.cancel();
        }
        Ok(chat)
    }

    /// Begins an exchange with a message of the user. One that is under way is [cancelled](Self::cancel) first.
    ///
    /// The message is text, or a [`PromptMessage`] with images and files. If the API cannot take it, the next read is an
    /// error and the chat stays as it was.
    pub fn send(&mut self, message: impl Into<PromptMessage>) {
        let message = message.into();
        let written = match message.role() {
            "user" => write::message(self.state.api, &[message]),
            _ => Err(ChatError::setup(
                "only a message of the user can be sent; give the model's to `add_history`",
            )),
        };
        match written {
            Ok(message) => {
                self.cancel();
                (self.span, self.expected) = (None, None);
                self.state.begin_exchange(message);
                self.is_active = true;
            }
            Err(error) => {
                // The answer to an earlier message must not be taken for this one's.
                self.state.final_text = None;
                self.unread.push_front(Err(error));
            }
        }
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
            } else if self.is_active || self.state.has_expired_question() {
                self.is_active = true;
                self.advance();
            } else {
                self.span = None;
                return Ok(None);
            }
        }
    }

    /// Stops the exchange. Each of its calls has a result that says how far it came, so the chat can go on. An open
    /// question is [withdrawn](Session::withdraw), so no saved copy of the chat can answer it, and a task is cancelled.
    pub fn cancel(&mut self) {
        (self.work, self.is_active) = (Work::new(), false);
        self.unread.clear();
        self.restore_view();
        for handle in self.state.tasks() {
            drop(Task::new(&self.session, handle).cancel());
        }
        for pending in self
            .state
            .close_turn()
            .into_iter()
            .chain(self.answered.take())
        {
            drop(self.session.withdraw(&pending));
        }
    }

    /// Forgets the history. The session and the usage stay.
    pub fn clear(&mut self) {
        self.cancel();
        self.state = SavedChat::new(self.state.api, &self.session.caller());
    }

    /// The chat as it stands, to store as JSON. Store the session too, with [`Session::save`].
    pub fn save(&self) -> SavedChat {
        let mut saved = self.state.clone();
        saved.usage = self.usage();
        if let Some(view) = self
            .accepted_view
            .as_ref()
            .filter(|_| !saved.has_shown_text())
        {
            saved.view = view.clone();
        }
        // Answers that are all there have not been used yet, so they are asked for again. A no stands.
        if saved.question().is_none()
            && !saved
                .answers
                .values()
                .any(|answer| *answer == Answer::Decline)
        {
            saved.answers.clear();
            saved.reason = None;
        }
        saved
    }

    /// What the user and the model have said to each other, with the user's files. Calls, results and reasoning are not in it.
    pub fn history(&self) -> Vec<PromptMessage> {
        self.state.history()
    }

    /// Adds messages to the history without asking the model, such as examples or the [`history`](Self::history) of a chat in
    /// another API. An exchange that is under way is [cancelled](Self::cancel) first.
    ///
    /// # Errors
    ///
    /// If a message is empty, or has a file that the API cannot take. Nothing is added then.
    pub fn add_history(
        &mut self,
        messages: impl IntoIterator<Item = PromptMessage>,
    ) -> Result<(), ChatError> {
        let messages = Vec::from_iter(messages);
        // Many servers refuse two messages of one author in a row, so those are joined.
        let runs = messages.chunk_by(|one, next| one.role() == next.role());
        let written: Vec<Value> = runs
            .map(|run| write::message(self.state.api, run))
            .collect::<Result<_, _>>()?;
        self.cancel();
        written
            .into_iter()
            .for_each(|message| self.state.add_earlier(message));
        Ok(())
    }

    /// The whole history in the API's own form, without the system prompt and any reply whose calls are not done.
    pub fn messages(&self) -> &[Value] {
        &self.state.messages
    }

    /// What the chat has cost, with the replies that were cancelled or broke off and the chats [within](Self::within) it.
    pub fn usage(&self) -> Usage {
        self.meter.own().used
    }

    /// Decides what comes next, when there is no work in hand.
    fn advance(&mut self) {
        if let Some(open) = self.state.question() {
            self.stop_with(Ok(Event::Question(open)));
        } else if self.state.turn.is_some() {
            self.go_on_with_reply();
        } else {
            self.ask_model();
        }
    }

    pub(super) fn stop_with(&mut self, last: Result<Event, ChatError>) {
        self.unread.push_back(last);
        self.is_active = false;
    }

    pub(super) fn take(&mut self, output: Output) {
        match output {
            Output::Event(event) => {
                match &event {
                    Event::Text(text) => {
                        self.state.unfinished.get_or_insert_default().push_str(text)
                    }
                    Event::Usage(usage) => self.calibrate(*usage),
                    _ => {}
                }
                self.unread.push_back(Ok(event));
            }
            Output::Offered(catalog) => {
                if let Err(error) =
                    catalog.and_then(|catalog| self.send_request(catalog.map(|catalog| *catalog)))
                {
                    self.give_up(error);
                }
            }
            Output::Shortened(view) => self.take_shorter(view),
            Output::Replied {
                turn,
                is_context_full,
            } => {
                self.state.is_context_full = is_context_full;
                self.take_reply(turn);
            }
            Output::Failed(error) => self.take_failure(error),
            Output::Called(started, outcome) => self.take_outcome(started, outcome),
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
