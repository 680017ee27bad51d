//! What a tool gives back.

use std::borrow::Cow;
use std::fmt::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Content, Media, Page, PromptMessage, ToolError, ToolInfo, data};

/// The MIME type of bytes that are of no known kind.
pub(crate) const BINARY: &str = "application/octet-stream";

/// A tool's result: text for the model to reword, words to say verbatim, data, media and host actions.
///
/// ```
/// use skillbase::prelude::*;
///
/// let reply = Reply::llm_output("Booked for Friday.").with_verbatim("Your code is 4 7 1.").with_data(json!({ "id": 471 }));
/// assert_eq!(reply.text(), "Booked for Friday.");
/// assert_eq!(reply.as_verbatim(), Some("Your code is 4 7 1."));
/// assert_eq!(reply.data(), Some(json!({ "id": 471 })));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Reply {
    pub(crate) output: Option<String>,
    /// Compact JSON. Most hosts want the text, so a `Value` is only made on request.
    pub(crate) data: Option<String>,
    /// These parts are boxed, since most replies have none and every reply is moved several times.
    pub(super) extra: Option<Box<Extra>>,
    pub(crate) tool: Option<ToolInfo>,
}

/// Two replies are equal if they say the same, whichever tools gave them.
impl PartialEq for Reply {
    fn eq(&self, other: &Self) -> bool {
        (&self.output, &self.data, &self.extra) == (&other.output, &other.data, &other.extra)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Extra {
    verbatim: Option<String>,
    pub(super) media: Vec<Media>,
    /// Whether the text says all that the data does.
    has_text_for_data: bool,
    /// The URI and the name of each.
    links: Vec<(String, String)>,
    page: Option<Page>,
    task: Option<String>,
    actions: Vec<Action>,
    messages: Option<Vec<PromptMessage>>,
}

impl Reply {
    /// A reply with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Text for the model to put in its own words. A tool that returns a string gives this.
    pub fn llm_output(text: impl Into<String>) -> Self {
        Self {
            output: Some(text.into()),
            ..Self::default()
        }
    }

    /// Words for the user to hear or read exactly as they are.
    pub fn verbatim(words: impl Into<String>) -> Self {
        Self::new().with_verbatim(words)
    }

    /// Structured data. A tool that returns a `Serialize` type gives this.
    ///
    /// # Errors
    ///
    /// If the value has no JSON form: it holds NaN or an infinity, or a map with tuples for keys.
    pub fn json<T: Serialize + ?Sized>(value: &T) -> Result<Self, ToolError> {
        Ok(Self {
            data: Some(data::to_text(value)?),
            ..Self::default()
        })
    }

    /// Sets the words to say verbatim.
    #[must_use]
    pub fn with_verbatim(mut self, words: impl Into<String>) -> Self {
        self.extra.get_or_insert_default().verbatim = Some(words.into());
        self
    }

    /// Sets the structured data.
    #[must_use]
    pub fn with_data(mut self, data: impl Into<Value>) -> Self {
        self.data = Some(data.into().to_string());
        self
    }

    /// Sets the text that a model reads in place of the data. An MCP client gets both, the data as structured content.
    ///
    /// ```
    /// use skillbase::prelude::*;
    ///
    /// #[derive(serde::Serialize, schemars::JsonSchema)]
    /// struct Note {
    ///     content: String,
    /// }
    ///
    /// /// Reads the note.
    /// #[skill(name = "notes")]
    /// #[tool(output = Note)]
    /// fn read() -> Result<Reply, ToolError> {
    ///     let note = Note { content: "Buy \"rye\" flour.".into() };
    ///     Ok(Reply::json(&note)?.with_text(note.content))
    /// }
    /// ```
    #[must_use]
    pub fn with_text(mut self, text: impl Into<String>) -> Self {
        self.output = Some(text.into());
        self.extra.get_or_insert_default().has_text_for_data = true;
        self
    }

    /// Whether a model reads the text in place of the data. A blank text stands for nothing.
    pub(crate) fn has_text_for_data(&self) -> bool {
        self.extra
            .as_ref()
            .is_some_and(|extra| extra.has_text_for_data)
            && !self.text().trim().is_empty()
    }

    /// Adds a link to a resource, which an MCP client can read when it wants to. Other hosts give it as text.
    #[must_use]
    pub fn with_link(mut self, uri: impl Into<String>, name: impl Into<String>) -> Self {
        self.extra
            .get_or_insert_default()
            .links
            .push((uri.into(), name.into()));
        self
    }

    /// The URI and the name of each link.
    pub fn links(&self) -> &[(String, String)] {
        self.extra.as_ref().map_or(&[], |extra| &extra.links)
    }

    /// Adds an image, audio or other content, told apart by a MIME type such as `image/png` or `text/csv`.
    #[must_use]
    pub fn with_media(self, mime: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Self {
        self.attach(Media::new(None, mime.into(), bytes.into()))
    }

    /// As [`with_media`](Self::with_media), for content that has a name, such as `sales.csv`.
    #[must_use]
    pub fn with_file(
        self,
        name: impl Into<String>,
        mime: impl Into<String>,
        bytes: impl Into<Vec<u8>>,
    ) -> Self {
        self.attach(Media::new(Some(name.into()), mime.into(), bytes.into()))
    }

    /// As [`with_media`](Self::with_media), for the content of a resource.
    #[must_use]
    pub fn with_resource(
        self,
        uri: impl Into<String>,
        mime: impl Into<String>,
        content: impl Into<Content>,
    ) -> Self {
        self.attach(Media::of_resource(uri.into(), mime.into(), content.into()))
    }

    fn attach(mut self, media: Media) -> Self {
        self.extra.get_or_insert_default().media.push(media);
        self
    }

    /// A resource is read through the same path as a tool is called, so its content travels as a reply.
    pub(crate) fn of_content(content: Content) -> Self {
        match content {
            Content::Text(text) => Self::llm_output(text),
            Content::Bytes(bytes) => Self::new().with_media(BINARY, bytes),
        }
    }

    /// The content of a resource that was read: the first of the media, or else the text.
    pub fn content(&self) -> Content {
        self.media()
            .first()
            .map_or_else(|| self.text().into(), Media::content)
    }

    /// A reply whose text is the transcript of `messages`, for a host that has no messages.
    pub(super) fn of_messages(messages: Vec<PromptMessage>) -> Self {
        let transcript: Vec<String> = messages.iter().map(PromptMessage::to_string).collect();
        let mut reply = Self::llm_output(transcript.join("\n\n"));
        reply.extra.get_or_insert_default().messages = Some(messages);
        reply
    }

    /// The reply of a prompt template as messages. One that is not made of messages is one from the user.
    pub fn messages(&self) -> Vec<PromptMessage> {
        self.extra
            .as_ref()
            .and_then(|extra| extra.messages.clone())
            .unwrap_or_else(|| {
                let mut message = PromptMessage::user(self.text());
                message.media = self.media().to_vec();
                vec![message]
            })
    }

    /// Adds something for a host to do, such as transferring a phone call.
    #[must_use]
    pub fn with_action(mut self, action: impl Into<Action>) -> Self {
        self.extra
            .get_or_insert_default()
            .actions
            .push(action.into());
        self
    }

    /// The tool that gave it, once it has come back from a call. That may not be the one that was named, as
    /// [`Session::resolve`](crate::Session::resolve) explains.
    pub fn tool(&self) -> Option<&ToolInfo> {
        self.tool.as_ref()
    }

    /// What a model reads: the text, or else the compact JSON of the data, or else the verbatim words.
    pub fn text(&self) -> &str {
        self.output
            .as_deref()
            .or(self.data.as_deref())
            .or_else(|| self.as_verbatim())
            .unwrap_or_default()
    }

    /// The text for the model to put in its own words.
    pub fn as_llm_output(&self) -> Option<&str> {
        self.output.as_deref()
    }

    /// The words to say verbatim.
    pub fn as_verbatim(&self) -> Option<&str> {
        self.extra.as_ref()?.verbatim.as_deref()
    }

    /// The structured data. An integer beyond 64 bits, which a `Value` cannot hold, is a string of its digits.
    pub fn data(&self) -> Option<Value> {
        data::to_value(self.data.as_ref()?)
    }

    /// The structured data as a `T`, or else the text as one, such as a `String`.
    ///
    /// ```
    /// let reply = skillbase::Reply::json(&[1, 2])?;
    /// assert_eq!(reply.parse::<Vec<u8>>()?, [1, 2]);
    /// # Ok::<(), skillbase::ToolError>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If it is not a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T, ToolError> {
        Ok(match &self.data {
            Some(data) => serde_json::from_str(data)?,
            None => serde_json::from_value(self.text().into())?,
        })
    }

    /// Which part of the result this is, if that was over a [limit](crate::AgentBuilder::max_result_bytes).
    pub fn page(&self) -> Option<&Page> {
        self.extra.as_ref()?.page.as_ref()
    }

    pub(crate) fn with_page(mut self, page: Page) -> Self {
        self.extra.get_or_insert_default().page = Some(page);
        self
    }

    /// The handle of a [task](crate::Tool::task), if this is no result and only says that the work goes on. Only a call with
    /// a [`task_wait`](crate::CallOptions::task_wait) gives one.
    pub fn task(&self) -> Option<&str> {
        self.extra.as_ref()?.task.as_deref()
    }

    pub(crate) fn with_task(mut self, handle: &str) -> Self {
        self.extra.get_or_insert_default().task = Some(handle.to_owned());
        self
    }

    /// `json` must be valid.
    pub(crate) fn of_json_text(json: String) -> Self {
        Self {
            data: Some(json),
            ..Self::default()
        }
    }

    /// The images, audio and files.
    pub fn media(&self) -> &[Media] {
        self.extra.as_ref().map_or(&[], |extra| &extra.media)
    }

    /// The host actions.
    pub fn actions(&self) -> &[Action] {
        self.extra.as_ref().map_or(&[], |extra| &extra.actions)
    }

    /// The whole reply as text for a host's model, with the content of each text file that the host has no
    /// other way to show, and a note on each part that it cannot deliver. A blank text becomes a note that the result is empty.
    pub fn text_for(&self, host: &Abilities) -> Cow<'_, str> {
        let content = self.content_for(host);
        match self.page() {
            Some(page) => format!("{content}\n{page}").into(),
            None => content,
        }
    }

    /// As [`text_for`](Self::text_for), without the note of a page.
    pub fn content_for(&self, host: &Abilities) -> Cow<'_, str> {
        if let Some(note) = self.note_if_empty() {
            return note.into();
        }
        let mut text = Cow::from(
            self.output
                .as_deref()
                .or(self.data.as_deref())
                .unwrap_or_default(),
        );
        let mut add = |line: fmt::Arguments<'_>| {
            let separator = if text.is_empty() { "" } else { "\n" };
            _ = write!(text.to_mut(), "{separator}{line}");
        };
        if let (Some(_), Some(data), false) = (&self.output, &self.data, self.has_text_for_data()) {
            add(format_args!("{data}"));
        }
        for (uri, name) in self.links().iter().filter(|_| !host.links) {
            add(format_args!("[Link to {name}: {uri}]"));
        }
        if let Some(words) = self.as_verbatim().filter(|_| !host.speaks) {
            add(format_args!("Tell the user this, word for word: {words}"));
        }
        for media in self.media().iter().filter(|media| !host.shows(media)) {
            if let Some(content) = media.as_text() {
                add(format_args!(
                    "[The {} that the tool returned:]\n{content}",
                    media.label()
                ));
            }
        }
        for note in self.undelivered(host) {
            add(format_args!("{note}"));
        }
        text
    }

    /// What a model reads if the reply is only a blank text. Hosts would report that as they do `()`, as work done.
    pub fn note_if_empty(&self) -> Option<&'static str> {
        let is_blank = self.output.as_ref()?.trim().is_empty();
        (is_blank && self.data.is_none() && self.extra.is_none()).then_some("The result is empty.")
    }

    /// A note on each piece of media and each action that the host cannot deliver.
    pub fn undelivered(&self, host: &Abilities) -> impl Iterator<Item = String> {
        let media = self
            .media()
            .iter()
            .filter(|media| !host.shows(media) && media.as_text().is_none())
            .map(|media| {
                format!(
                    "[Not delivered: this host cannot take the {} that the tool returned.]",
                    media.label()
                )
            });
        let actions = self
            .actions()
            .iter()
            .filter(|action| host.actions != Some(action.host()));
        media.chain(actions.map(|Action { host, name, .. }| {
            format!("[Not done: this host cannot perform the {host} action `{name}`.]")
        }))
    }
}

/// What a host can do with a [`Reply`] besides passing on text.
#[derive(Clone, Copy, Debug, Default)]
#[doc(alias = "HostCapabilities")]
pub struct Abilities {
    speaks: bool,
    links: bool,
    media: &'static [&'static str],
    actions: Option<&'static str>,
}

impl Abilities {
    /// Those of a host that takes only text.
    pub const fn new() -> Self {
        Self {
            speaks: false,
            links: false,
            media: &[],
            actions: None,
        }
    }

    /// The host says verbatim words itself.
    #[must_use]
    pub const fn speech(mut self) -> Self {
        self.speaks = true;
        self
    }

    /// The host has its own form for links.
    #[must_use]
    pub const fn links(mut self) -> Self {
        self.links = true;
        self
    }

    /// The host delivers media whose MIME type starts with one of `prefixes`.
    #[must_use]
    pub const fn media(mut self, prefixes: &'static [&'static str]) -> Self {
        self.media = prefixes;
        self
    }

    /// The host performs the actions that are addressed to `host`.
    #[must_use]
    pub const fn actions(mut self, host: &'static str) -> Self {
        self.actions = Some(host);
        self
    }

    /// Whether the host delivers `media`.
    pub fn shows(&self, media: &Media) -> bool {
        self.media
            .iter()
            .any(|prefix| media.mime.starts_with(prefix))
    }
}

/// Something for one host to do. The core carries it without looking inside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    host: Cow<'static, str>,
    name: Cow<'static, str>,
    payload: Value,
}

impl Action {
    /// An action for `host`. Other hosts report it by `name` as not done.
    pub fn new(
        host: impl Into<Cow<'static, str>>,
        name: impl Into<Cow<'static, str>>,
        payload: Value,
    ) -> Self {
        Self {
            host: host.into(),
            name: name.into(),
            payload,
        }
    }

    /// The host that can perform it.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// What it does.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The action in its host's own form.
    pub fn payload(&self) -> &Value {
        &self.payload
    }
}
