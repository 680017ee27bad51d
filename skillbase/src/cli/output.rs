//! What a command prints, and how it ends.

use std::fmt::Display;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::Style;

/// Why a command did not succeed.
pub(super) struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// The call or the check failed.
    pub(super) fn failed(message: impl Display) -> Self {
        Self {
            status: 1,
            message: format!("error: {message}"),
        }
    }

    /// The command line was wrong.
    pub(super) fn usage(message: impl Display) -> Self {
        Self {
            status: 2,
            message: format!("error: {message}"),
        }
    }

    /// A failure whose words are exactly `message`, which may be empty if all has been said.
    pub(super) fn plain(status: u8, message: impl Display) -> Self {
        Self {
            status,
            message: message.to_string(),
        }
    }

    /// A signal cut the command short.
    pub(super) fn stopped(status: u8) -> Self {
        Self::plain(status, "Stopped.")
    }

    /// What went wrong, unless it was a signal.
    #[cfg(feature = "mcp")]
    pub(super) fn reason(&self) -> Option<&str> {
        self.message.strip_prefix("error: ")
    }

    #[cfg(feature = "chat")]
    pub(super) fn status(&self) -> u8 {
        self.status
    }

    /// Prints any failure, and gives the exit status.
    pub(super) fn report(outcome: Result<(), Self>) -> u8 {
        let Err(Self { status, message }) = outcome else {
            return 0;
        };
        if !message.is_empty() {
            warn(message);
        }
        status
    }
}

impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::failed(error)
    }
}

pub(super) fn print(text: impl Display) -> Result<(), Failure> {
    print_bytes(format!("{text}\n").as_bytes())
}

/// A reader that has stopped reading, as `head` does, is no error.
pub(super) fn print_bytes(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot print: {error}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn print_json(value: &serde_json::Value) -> Result<(), Failure> {
    print(format_args!("{value:#}"))
}

pub(super) fn warn(text: impl Display) {
    _ = writeln!(io::stderr().lock(), "{text}");
}

/// `text` in a style, if a person is reading.
pub(super) fn styled(style: Style, text: impl Display) -> String {
    match AutoStream::choice(&io::stdout()) {
        ColorChoice::Never => text.to_string(),
        _ => format!("{style}{text}{style:#}"),
    }
}

/// `text` in lines of at most 100 columns, each after `indent` spaces.
pub(super) fn wrapped(text: &str, indent: usize) -> String {
    let margin = " ".repeat(indent);
    let options = textwrap::Options::new(100)
        .initial_indent(&margin)
        .subsequent_indent(&margin)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    let paragraphs = text.lines().filter(|line| !line.trim().is_empty());
    paragraphs
        .map(|line| textwrap::fill(line.replace(char::is_control, " ").trim(), &options) + "\n")
        .collect()
}
