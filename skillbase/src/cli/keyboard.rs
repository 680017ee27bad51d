//! Reads the lines with which the user answers a question.

use std::io;

#[cfg(feature = "chat")]
use super::editor::Editor;
use super::input::off_thread;
use super::output::Failure;

/// Standard input, a line at a time.
#[derive(Default)]
pub(super) struct Keyboard {
    #[cfg(feature = "chat")]
    pub(super) editor: Option<Editor>,
}

impl Keyboard {
    /// The next line, or `None` at the end of the input.
    pub(super) async fn read_line(&self) -> Result<Option<String>, Failure> {
        #[cfg(feature = "chat")]
        if let Some(editor) = &self.editor {
            return editor.read("? ").await;
        }
        let line = off_thread(|| io::stdin().lines().next()).await?.transpose();
        line.map_err(|error| Failure::failed(format!("cannot read a line of the input: {error}")))
    }
}
