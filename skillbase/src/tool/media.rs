//! Images, sounds and files in a reply.

use std::fmt;

use base64::prelude::{BASE64_STANDARD, Engine};

/// An image, a sound or a file in a [`Reply`](super::Reply).
#[derive(Clone, PartialEq, Eq)]
pub struct Media {
    pub(super) name: Option<String>,
    pub(super) mime: String,
    pub(super) bytes: Vec<u8>,
}

impl Media {
    /// The name of a file.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The content, if its type is one of text, such as `text/csv`, and it is UTF-8.
    pub fn as_text(&self) -> Option<&str> {
        let mime = self.mime.split(';').next()?.trim();
        let is_text = mime.starts_with("text/")
            || ["json", "xml", "yaml"]
                .iter()
                .any(|end| mime.ends_with(end));
        std::str::from_utf8(&self.bytes)
            .ok()
            .filter(|_| is_text && !mime.starts_with("image/"))
    }

    /// What a model is told that it is.
    pub(crate) fn label(&self) -> String {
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
        &self.bytes
    }

    /// The content in standard Base64, as every host sends it.
    pub fn base64(&self) -> String {
        BASE64_STANDARD.encode(&self.bytes)
    }
}

impl fmt::Debug for Media {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Media({}, {} bytes)", self.mime, self.bytes.len())
    }
}
