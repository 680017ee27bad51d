//! Reads the lines that the user types.

use std::io;
#[cfg(feature = "chat")]
use std::sync::{Arc, Mutex, PoisonError};

#[cfg(feature = "chat")]
use rustyline::{Behavior, Config, DefaultEditor, error::ReadlineError};

use super::input::off_thread;
use super::output::Failure;

/// Standard input, a line at a time.
#[derive(Default)]
pub(super) struct Keyboard {
    #[cfg(feature = "chat")]
    editor: Option<Arc<Mutex<DefaultEditor>>>,
}

impl Keyboard {
    /// One with line editing and history, if the input is a terminal.
    #[cfg(feature = "chat")]
    pub(super) fn with_editing() -> Result<Self, Failure> {
        if !io::IsTerminal::is_terminal(&io::stdin()) {
            return Ok(Self::default());
        }
        // The prompt then stays out of a redirected stdout.
        let config = Config::builder()
            .behavior(Behavior::PreferTerm)
            .auto_add_history(true)
            .build();
        let editor = DefaultEditor::with_config(config)?;
        Ok(Self {
            editor: Some(Arc::new(Mutex::new(editor))),
        })
    }

    /// The next line, or `None` at the end of the input. Only the editor shows `prompt`.
    #[cfg_attr(
        not(feature = "chat"),
        expect(unused_variables, reason = "there is no editor")
    )]
    pub(super) async fn read_line(&self, prompt: &'static str) -> Result<Option<String>, Failure> {
        #[cfg(feature = "chat")]
        if let Some(editor) = self.editor.clone() {
            let edit = move || {
                editor
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .readline(prompt)
            };
            return match off_thread(edit).await? {
                Ok(line) => Ok(Some(line)),
                Err(ReadlineError::Eof) => Ok(None),
                // The terminal sends no signal for Ctrl-C while a line is edited.
                Err(ReadlineError::Interrupted) => {
                    Err(Failure::plain(super::signals::INTERRUPTED, ""))
                }
                Err(error) => Err(error.into()),
            };
        }
        let line = off_thread(|| io::stdin().lines().next()).await?.transpose();
        line.map_err(|error| Failure::failed(format!("cannot read a line of the input: {error}")))
    }
}
