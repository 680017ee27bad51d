//! Text or bytes that a skill offers for reading.

use std::sync::Arc;

use crate::text::excerpt;
use crate::tool::{CallContext, Invocation, Reply, Run, Tool, ToolError, ToolInfo, error_of};

const BINARY: &str = "application/octet-stream";

/// What a resource holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// UTF-8 text.
    Text(String),
    /// Anything else.
    Bytes(Vec<u8>),
}

impl Content {
    /// The text, if that is what it is.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self {
            Some(text)
        } else {
            None
        }
    }

    /// The bytes of either kind.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
        }
    }

    /// A resource is read through the same path as a tool is called, so its content travels as a reply.
    pub(crate) fn into_reply(self) -> Reply {
        match self {
            Self::Text(text) => Reply::llm_output(text),
            Self::Bytes(bytes) => Reply::new().with_media(BINARY, bytes),
        }
    }

    pub(crate) fn of_reply(reply: &Reply) -> Self {
        reply.media().first().map_or_else(
            || Self::Text(reply.text().to_owned()),
            |media| Self::Bytes(media.bytes().to_vec()),
        )
    }
}

macro_rules! content_from {
    ($($variant:ident: $($source:ty),*;)*) => {$($(
        impl From<$source> for Content {
            fn from(content: $source) -> Self {
                Self::$variant(content.into())
            }
        }
    )*)*};
}

content_from! {
    Text: String, &String, &str, std::borrow::Cow<'_, str>;
    Bytes: Vec<u8>, &[u8], std::borrow::Cow<'_, [u8]>;
}

impl<const N: usize> From<&[u8; N]> for Content {
    fn from(bytes: &[u8; N]) -> Self {
        Self::Bytes(bytes.to_vec())
    }
}

/// A resource made at run time. `#[resource]` expands to this.
///
/// ```
/// use skillbase::Resource;
///
/// let guide = Resource::fixed("style-guide", "How we write.", "# Style\nBe brief.").mime("text/markdown");
/// ```
#[derive(Clone, Debug)]
pub struct Resource {
    name: String,
    description: String,
    mime: Option<String>,
    uri: Option<String>,
    reader: Tool,
}

impl Resource {
    /// A resource that is always the same.
    pub fn fixed(
        name: impl Into<String>,
        description: impl Into<String>,
        content: impl Into<Content>,
    ) -> Self {
        let reply = Arc::new(content.into().into_reply());
        Self::declared(name, description, move |_| {
            let reply = reply.clone();
            Run::new(async move { Ok(Reply::clone(&reply)) })
        })
    }

    /// A resource that is computed each time it is read.
    pub fn computed<Read, C, E>(
        name: impl Into<String>,
        description: impl Into<String>,
        read: impl Fn(CallContext) -> Read + Send + Sync + 'static,
    ) -> Self
    where
        Read: Future<Output = Result<C, E>> + Send,
        C: Into<Content>,
        E: std::fmt::Display + 'static,
    {
        let read = Arc::new(read);
        Self::declared(name, description, move |call| {
            let read = read.clone();
            Run::new(async move {
                let content: Result<Content, ToolError> = read(call.context().clone())
                    .await
                    .map(Into::into)
                    .map_err(error_of);
                content.map(Content::into_reply)
            })
        })
    }

    pub(crate) fn declared(
        name: impl Into<String>,
        description: impl Into<String>,
        read: impl for<'a> Fn(Invocation<'a>) -> Run<'a> + Send + Sync + 'static,
    ) -> Self {
        let reader =
            Tool::declared("read", "Reads a resource.", [], move |call| Ok(read(call))).read_only();
        Self {
            name: name.into(),
            description: description.into(),
            mime: None,
            uri: None,
            reader,
        }
    }

    /// The MIME type. Without it, text is `text/plain` and bytes are `application/octet-stream`.
    #[must_use]
    pub fn mime(mut self, mime: impl Into<String>) -> Self {
        self.mime = Some(mime.into());
        self
    }

    /// An address for hosts that list resources by one. It can always be read at `skill://<skill>/<name>` too.
    #[must_use]
    pub fn uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = Some(uri.into());
        self
    }

    /// Declares a service that reading takes, so that its absence is reported when the skill is added.
    #[must_use]
    pub fn needs<T: ?Sized + 'static>(mut self) -> Self {
        self.reader = self.reader.needs::<T>();
        self
    }
}

/// What hosts and listings can read of a resource.
#[derive(Clone, Debug)]
pub struct ResourceInfo {
    description: String,
    mime: Option<String>,
    uri: Option<String>,
    /// It bears the resource's name.
    pub(crate) reader: ToolInfo,
}

impl ResourceInfo {
    pub(crate) fn new(resource: Resource) -> Result<Self, String> {
        let Resource {
            name,
            description,
            mime,
            uri,
            reader,
        } = resource;
        let is_segment = |part: &str| {
            !["", ".", ".."].contains(&part)
                && !part.contains(|c: char| c == '\\' || c.is_control())
        };
        if !name.split('/').all(is_segment) || name.eq_ignore_ascii_case("SKILL.md") {
            let name = excerpt(&name);
            return Err(format!(
                "`{name}` is not a valid resource name; use a relative path such as `references/guide.md`"
            ));
        }
        let mut reader = ToolInfo::new(reader)?;
        reader.name = name.into();
        Ok(Self {
            description,
            mime,
            uri,
            reader,
        })
    }

    /// Its name within its skill, which may be a relative path.
    pub fn name(&self) -> &str {
        self.reader.name()
    }

    /// What the model is told of it.
    pub fn description(&self) -> &str {
        &self.description
    }

    /// The MIME type that its author gave it.
    pub fn mime(&self) -> Option<&str> {
        self.mime.as_deref()
    }

    /// The address that its author gave it.
    pub fn uri(&self) -> Option<&str> {
        self.uri.as_deref()
    }

    /// The MIME type of `content` read from it.
    pub fn mime_of(&self, content: &Content) -> &str {
        self.mime().unwrap_or(if content.as_text().is_some() {
            "text/plain"
        } else {
            BINARY
        })
    }
}
