//! Line editing, and the state of the terminal around it.

use std::io::{self, IsTerminal};
use std::sync::Arc;

use parking_lot::Mutex;
#[cfg(unix)]
use rustix::termios::{OptionalActions, QueueSelector, Termios, tcflush, tcgetattr, tcsetattr};
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};

use super::input::off_thread;
use super::output::Failure;
use super::signals::INTERRUPTED;

pub(super) struct Editor {
    lines: Arc<Mutex<DefaultEditor>>,
    #[cfg(unix)]
    found: Option<Termios>,
}

impl Editor {
    /// There is none unless the input is a terminal.
    pub(super) fn open() -> Result<Option<Self>, Failure> {
        if !io::stdin().is_terminal() {
            return Ok(None);
        }
        // The prompt then stays out of a redirected stdout.
        let config = Config::builder().behavior(Behavior::PreferTerm).build();
        Ok(Some(Self {
            lines: Arc::new(Mutex::new(DefaultEditor::with_config(config)?)),
            #[cfg(unix)]
            found: tcgetattr(io::stdin()).ok(),
        }))
    }

    /// A line that joins the history, or `None` at the end of the input.
    pub(super) async fn read_message(&self) -> Result<Option<String>, Failure> {
        let line = self.read("> ").await?;
        if let Some(line) = &line {
            self.lines.lock().add_history_entry(line)?;
        }
        Ok(line)
    }

    pub(super) async fn read(&self, prompt: &'static str) -> Result<Option<String>, Failure> {
        let lines = self.lines.clone();
        match off_thread(move || lines.lock().readline(prompt)).await? {
            Ok(line) => Ok(Some(line)),
            Err(ReadlineError::Eof) => Ok(None),
            // The terminal sends no signal for Ctrl-C while a line is edited.
            Err(ReadlineError::Interrupted) => Err(Failure::plain(INTERRUPTED, "")),
            Err(error) => Err(error.into()),
        }
    }

    /// What was typed before a question was shown is no answer to it.
    pub(super) fn forget_typed_ahead(&self) {
        #[cfg(unix)]
        if self.found.is_some() {
            _ = tcflush(io::stdin(), QueueSelector::IFlush);
        }
    }
}

/// A signal can end the program while a line is edited, with the terminal in raw mode.
#[cfg(unix)]
impl Drop for Editor {
    fn drop(&mut self) {
        const END_BRACKETED_PASTE: &[u8] = b"\x1b[?2004l\n";
        if let Some(found) = self.found.as_ref().filter(|_| self.lines.is_locked()) {
            _ = tcsetattr(io::stdin(), OptionalActions::Now, found);
            _ = rustix::io::write(io::stdin(), END_BRACKETED_PASTE);
        }
    }
}
