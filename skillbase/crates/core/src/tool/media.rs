//! Images, sounds and files in a reply.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::Content;

/// An image, a sound or a file in a [`Reply`](super::Reply).
#[derive(Clone, PartialEq, Eq)]
pub struct Media {
    name: Option<String>,
    uri: Option<String>,
    pub(super) mime: String,
    content: Content,
}

impl Media {
    pub(super) fn new(name: Option<String>, mime: String, bytes: Vec<u8>) -> Self {
        Self {
            name,
            uri: None,
            mime,
            content: Content::Bytes(bytes),
        }
    }

    pub(super) fn of_resource(uri: String, mime: String, content: Content) -> Self {
        Self {
            name: None,
            uri: Some(uri),
            mime,
            content,
        }
    }

    /// The URI of the resource that it is the content of.
    pub fn uri(&self) -> Option<&str> {
        self.uri.as_deref()
    }

    /// The name of a file.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The content, if it was given as text, or if its type is one of text, such as `text/csv`, and it is UTF-8.
    pub fn as_text(&self) -> Option<&str> {
        if self.uri.is_some() {
            return self.content.as_text();
        }
        let mime = self.mime.split(';').next()?.trim();
        let is_text = mime.starts_with("text/")
            || ["json", "xml", "yaml"]
                .iter()
                .any(|end| mime.ends_with(end));
        std::str::from_utf8(self.bytes())
            .ok()
            .filter(|_| is_text && !mime.starts_with("image/"))
    }

    pub(super) fn set_text(&mut self, text: String) {
        self.content = Content::Text(text);
    }

    /// The content, as text if it [is that](Self::as_text).
    pub fn content(&self) -> Content {
        self.as_text()
            .map_or_else(|| self.bytes().into(), Content::from)
    }

    /// How to speak of it in a message, as in ``text/csv file `sales.csv` ``.
    pub fn label(&self) -> String {
        match &self.name {
            Some(name) => format!(
                "{} file `{}`",
                self.mime,
                name.replace(char::is_control, " ")
            ),
            None => self.mime.clone(),
        }
    }

    /// The MIME type.
    pub fn mime(&self) -> &str {
        &self.mime
    }

    /// The content.
    pub fn bytes(&self) -> &[u8] {
        self.content.as_bytes()
    }

    /// The content in standard Base64, as every host sends it.
    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(self.bytes())
    }
}

impl fmt::Debug for Media {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Media({}, {} bytes)", self.mime, self.bytes().len())
    }
}
