//! A message of a prompt template or a chat.

use std::fmt;

use super::{Content, Media};

/// One message of a chat, or one that a [`PromptTemplate`](crate::PromptTemplate) gives. A `#[prompt]` method may return a `Vec` of them.
///
/// ```
/// use skillbase::PromptMessage;
///
/// let messages = vec![
///     PromptMessage::user("Why does this fail?").with_resource("file:///build.log", "text/plain", "error: no space"),
///     PromptMessage::assistant("I will read the log first."),
/// ];
/// assert_eq!(messages[0].media()[0].as_text(), Some("error: no space"));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PromptMessage {
    is_assistant: bool,
    text: String,
    pub(super) media: Vec<Media>,
}

impl PromptMessage {
    /// A message from the user. Its text may be empty if it has media.
    pub fn user(text: impl Into<String>) -> Self {
        Self {
            is_assistant: false,
            text: text.into(),
            media: Vec::new(),
        }
    }

    /// A message from the model.
    pub fn assistant(text: impl Into<String>) -> Self {
        Self {
            is_assistant: true,
            ..Self::user(text)
        }
    }

    /// Adds an image, audio or other content, told apart by its MIME type.
    #[must_use]
    pub fn with_media(mut self, mime: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.media.push(Media::new(None, mime.into(), bytes.into()));
        self
    }

    /// Adds a file that has a name.
    #[must_use]
    pub fn with_file(
        mut self,
        name: impl Into<String>,
        mime: impl Into<String>,
        bytes: impl Into<Vec<u8>>,
    ) -> Self {
        self.media
            .push(Media::new(Some(name.into()), mime.into(), bytes.into()));
        self
    }

    /// Adds the content of a resource.
    #[must_use]
    pub fn with_resource(
        mut self,
        uri: impl Into<String>,
        mime: impl Into<String>,
        content: impl Into<Content>,
    ) -> Self {
        self.media
            .push(Media::of_resource(uri.into(), mime.into(), content.into()));
        self
    }

    /// `user` or `assistant`.
    pub fn role(&self) -> &'static str {
        if self.is_assistant {
            "assistant"
        } else {
            "user"
        }
    }

    /// Its text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What follows its text.
    pub fn media(&self) -> &[Media] {
        &self.media
    }
}

/// Text is a message from the user.
impl<Text: AsRef<str>> From<Text> for PromptMessage {
    fn from(text: Text) -> Self {
        Self::user(text.as_ref())
    }
}

/// Shows the role and all the text, with a note for each piece of other content.
impl fmt::Display for PromptMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let attached = self.media.iter().map(|media| {
            media
                .as_text()
                .map_or_else(|| format!("[{}]", media.label()), str::to_owned)
        });
        let parts: Vec<String> = [self.text.clone()]
            .into_iter()
            .chain(attached)
            .filter(|part| !part.is_empty())
            .collect();
        write!(f, "{}: {}", self.role(), parts.join("\n"))
    }
}
