//! `chat`.

use std::io::{self, IsTerminal};

use super::options::ChatOptions;
use super::transcript::Transcript;
use crate::chat::{Chat, ChatErrorKind, Event, OpenQuestion};
use crate::cli::editor::Editor;
use crate::cli::input::read_all;
use crate::cli::keyboard::Keyboard;
use crate::cli::output::{Failure, warn};
use crate::cli::questions::{Given, ask, how_to_answer, show};
use crate::cli::signals::{INTERRUPTED, Stop};
use crate::{Answer, Session};

pub(in crate::cli) async fn chat(
    session: Session,
    options: &ChatOptions,
    stop: &mut Stop,
) -> Result<(), Failure> {
    let mut model = options.model.model();
    if let Some(tokens) = options.context_window {
        model = model.context_window(tokens);
    }
    let greeting = format!(
        "Talking to {model}. Ctrl-C stops a reply, /clear forgets the history, and Ctrl-D ends the chat."
    );
    let mut talk = Talk {
        chat: Chat::new(session, model)?
            .max_turns(options.max_turns)
            .token_budget(options.token_budget.unwrap_or(u64::MAX))
            .call_budget(options.call_budget.unwrap_or(u64::MAX)),
        given: Given {
            approves: options.yes,
            answers: options.answers.clone(),
        },
        keyboard: Keyboard {
            editor: Editor::open()?,
        },
    };
    match options.message.as_slice() {
        [] if io::stdin().is_terminal() => {
            warn(greeting);
            talk.converse(stop).await
        }
        [] => stop.or(talk.follow_script()).await,
        [dash] if dash == "-" => {
            stop.or(async { talk.exchange(&read_all().await?).await })
                .await
        }
        words => stop.or(talk.exchange(&words.join(" "))).await,
    }
}

/// A chat, and the ways in which its user answers.
struct Talk {
    chat: Chat,
    given: Given,
    keyboard: Keyboard,
}

/// Nobody can come back for a task that the chat has left running.
impl Drop for Talk {
    fn drop(&mut self) {
        self.chat.cancel();
    }
}

impl Talk {
    /// With a person, who can try again after a failure or an interruption.
    async fn converse(&mut self, stop: &mut Stop) -> Result<(), Failure> {
        while let Some(editor) = &self.keyboard.editor {
            let outcome = match stop.or(editor.read_message()).await {
                Ok(None) => break,
                Ok(Some(line)) if line.trim() == "/clear" => {
                    self.chat.clear();
                    Ok(())
                }
                Ok(Some(line)) if line.trim().is_empty() => Ok(()),
                Ok(Some(line)) => stop.or(self.exchange(&line)).await,
                Err(failure) if failure.status() == INTERRUPTED => {
                    warn("Ctrl-D ends the chat.");
                    Ok(())
                }
                Err(failure) => return Err(failure),
            };
            self.chat.cancel();
            match outcome {
                Err(failure) if ![1, INTERRUPTED].contains(&failure.status()) => {
                    return Err(failure);
                }
                outcome => _ = Failure::report(outcome),
            }
        }
        Ok(())
    }

    /// Each line of a pipe is a message. One may build on the last, so a failure ends them.
    async fn follow_script(&mut self) -> Result<(), Failure> {
        let script = read_all().await?;
        if script.trim().is_empty() {
            return Err(Failure::usage(
                "there is no message; give one, or run `chat` at a terminal",
            ));
        }
        for line in script.lines().filter(|line| !line.trim().is_empty()) {
            self.exchange(line).await?;
        }
        Ok(())
    }

    async fn exchange(&mut self, message: &str) -> Result<(), Failure> {
        if message.trim().is_empty() {
            return Err(Failure::usage(
                "the message is empty; write what to ask the model",
            ));
        }
        let mut transcript = Transcript::default();
        // An answer from the command line would be refused in the same way each time.
        let mut may_ask_again = false;
        self.chat.send(message);
        loop {
            match self.chat.next().await {
                Ok(None) => return transcript.finish(),
                Ok(Some(Event::Question(open))) => {
                    transcript.end_line()?;
                    let given = self.given.answer_to(open.question());
                    may_ask_again = given.is_none() && io::stdin().is_terminal();
                    let answer = match given {
                        Some(answer) => answer,
                        None => self.ask(&open).await?,
                    };
                    self.chat.answer(open.id(), answer)?;
                }
                Ok(Some(event)) => transcript.show(&event)?,
                Err(error) if error.kind() == ChatErrorKind::Answer && may_ask_again => {
                    show(&error.to_string())
                }
                Err(error) => return Err(error.into()),
            }
        }
    }

    async fn ask(&self, open: &OpenQuestion) -> Result<Answer, Failure> {
        self.keyboard
            .editor
            .iter()
            .for_each(Editor::forget_typed_ahead);
        let answer = ask(&self.keyboard, open.question()).await?;
        Ok(answer.unwrap_or_else(|| {
            let hint = how_to_answer(open.question());
            show(&format!(
                "{open}\nThere is no terminal to ask for an answer at, so this is declined.{hint}"
            ));
            Answer::Decline
        }))
    }
}
