//! Shows an exchange: the model's words on stdout, and all else on stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use crate::chat::{Event, Usage};
use crate::cli::output::{Failure, print_bytes, warn};
use crate::hosting::text::{DONE, echo_up_to, one_line};
use crate::{Abilities, Reply};

/// The most characters that are shown of a call or a result. The model gets all of them.
const SHOWN_CHARS: usize = 500;

#[derive(Default)]
pub(super) struct Transcript {
    /// What the last line is made of, if it has not ended.
    open_line: Option<Stream>,
    usage: Usage,
}

#[derive(Clone, Copy, PartialEq)]
enum Stream {
    Words,
    Reasoning,
}

impl Transcript {
    pub(super) fn show(&mut self, event: &Event) -> Result<(), Failure> {
        match event {
            Event::Text(text) => self.write(Stream::Words, text),
            Event::Reasoning(text) if io::stderr().is_terminal() => {
                self.write(Stream::Reasoning, text)
            }
            Event::Call {
                tool, arguments, ..
            } => self.note(format_args!("-> {tool} {arguments}")),
            Event::Progress { progress, .. } => self.note(format_args!("   {progress}")),
            Event::Result { tool, outcome, .. } => match outcome {
                Ok(reply) if *reply == Reply::new() => self.note(format_args!("<- {tool}: {DONE}")),
                Ok(reply) => self.note(format_args!("<- {tool}: {}", summary(reply))),
                Err(error) => self.note(format_args!("<- {tool} failed: {error}")),
            },
            Event::Retry { wait, error, .. } => {
                self.note(format_args!("Trying again in {wait:.1?}: {error}"))
            }
            Event::Shortened { .. } => self.note(
                "The model's context is full, so it is sent less of the history from here on.",
            ),
            Event::Usage(usage) => {
                self.usage += *usage;
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub(super) fn finish(mut self) -> Result<(), Failure> {
        let Usage {
            input_tokens,
            output_tokens,
            ..
        } = self.usage;
        if self.usage != Usage::default() && io::stderr().is_terminal() {
            self.note(format_args!(
                "({input_tokens} tokens in, {output_tokens} out)"
            ))?;
        }
        self.end_line()
    }

    pub(super) fn end_line(&mut self) -> Result<(), Failure> {
        match self.open_line {
            Some(stream) => self.write(stream, "\n"),
            None => Ok(()),
        }
    }

    fn note(&mut self, line: impl Display) -> Result<(), Failure> {
        self.end_line()?;
        warn(one_line(&echo_up_to(&line.to_string(), SHOWN_CHARS)));
        Ok(())
    }

    fn write(&mut self, stream: Stream, text: &str) -> Result<(), Failure> {
        if self.open_line != Some(stream) {
            self.end_line()?;
        }
        self.open_line = (!text.ends_with('\n')).then_some(stream);
        match stream {
            Stream::Words if io::stdout().is_terminal() => print_bytes(harmless(text).as_bytes()),
            Stream::Words => print_bytes(text.as_bytes()),
            Stream::Reasoning => {
                let dim = clap::builder::styling::Style::new().dimmed();
                _ = write!(anstream::stderr(), "{dim}{}{dim:#}", harmless(text));
                Ok(())
            }
        }
    }
}

/// An exchange that fails or is stopped leaves no line half written.
impl Drop for Transcript {
    fn drop(&mut self) {
        _ = self.end_line();
    }
}

/// A model must not be able to drive the terminal.
fn harmless(text: &str) -> String {
    text.replace(|c: char| c.is_control() && !matches!(c, '\n' | '\t'), "")
}

/// What the model reads of a reply, and the type of each image that it is shown.
fn summary(reply: &Reply) -> String {
    let host = Abilities::new().media(&["image/"]);
    let images = reply.media().iter().filter(|media| host.shows(media));
    let mut line: String = images.map(|image| format!("[{}] ", image.mime())).collect();
    line.push_str(&reply.text_for(&host));
    line
}
