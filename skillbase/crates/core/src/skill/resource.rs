//! Text or bytes that a skill offers for reading.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::PartialArgument;
use super::completion::Completers;
use super::uri_template::UriTemplate;
use crate::description::Links;
use crate::session::Access;
use crate::tool::{
    BINARY, CallContext, Content, Invocation, Reply, Run, Tool, ToolError, ToolInfo, error_of,
};
use crate::util::text::excerpt;

/// A resource made at run time. `#[resource]` expands to this.
///
/// ```
/// use skillbase::Resource;
///
/// let guide = Resource::fixed("style-guide", "How we write.", "# Style\nBe brief.").mime("text/markdown");
/// ```
#[derive(Clone, Debug)]
pub struct Resource {
    description: String,
    mime: Option<String>,
    uri: Option<String>,
    /// Whether braces in its URI are variables.
    may_be_template: bool,
    is_constant: bool,
    reader: Tool,
    completers: Completers,
}

impl Resource {
    /// A resource with the name, description, access level and questions of `reader`, whose reply is its content. The
    /// tool's parameters are the variables of the resource's [`uri`](Self::uri), and it is never offered to a model.
    ///
    /// ```
    /// use skillbase::{Resource, Tool};
    ///
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Day {
    ///     number: u16,
    /// }
    ///
    /// let read = |day: Day| async move { format!("Day {} was calm.", day.number) };
    /// let log = Resource::new(Tool::new("log", "One day of the log.", read)).uri("log://days/{number}");
    /// ```
    pub fn new(reader: Tool) -> Self {
        Self {
            description: reader.description.clone(),
            mime: None,
            uri: None,
            may_be_template: true,
            is_constant: false,
            reader: reader.read_only(),
            completers: Completers::default(),
        }
    }

    /// A resource that is always the same.
    pub fn fixed(
        name: impl Into<String>,
        description: impl Into<String>,
        content: impl Into<Content>,
    ) -> Self {
        let reply = Arc::new(Reply::of_content(content.into()));
        Self::declared(name, description, move |_| {
            let reply = reply.clone();
            Run::new(async move { Ok(Reply::clone(&reply)) })
        })
        .constant()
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
        E: std::fmt::Display + std::fmt::Debug + 'static,
    {
        let read = Arc::new(read);
        Self::declared(name, description, move |call| {
            let read = read.clone();
            Run::new(async move {
                let content: Result<Content, ToolError> = read(call.context().clone())
                    .await
                    .map(Into::into)
                    .map_err(error_of);
                content.map(Reply::of_content)
            })
        })
    }

    fn declared(
        name: impl Into<String>,
        description: impl Into<String>,
        read: impl for<'a> Fn(Invocation<'a>) -> Run<'a> + Send + Sync + 'static,
    ) -> Self {
        // A file needs no description, where a tool does.
        let reader = Tool::declared(name, "Reads a resource.", [], move |call| Ok(read(call)));
        Self {
            description: description.into(),
            may_be_template: false,
            ..Self::new(reader)
        }
    }

    /// The MIME type. Without it, text is `text/plain` and bytes are `application/octet-stream`.
    #[must_use]
    pub fn mime(mut self, mime: impl Into<String>) -> Self {
        self.mime = Some(mime.into());
        self
    }

    /// An address for hosts that list resources by one. Unless it is a template, it can be read at
    /// `skill://<skill>/<name>` too.
    ///
    /// For a resource from [`new`](Self::new), `{name}` matches one part of a path, `{+name}` any text, and a last
    /// `{?a,b}` a query. The items of a list are parted by commas, or each has the key again.
    #[must_use]
    pub fn uri(mut self, uri: impl Into<String>) -> Self {
        self.uri = Some(uri.into());
        self
    }

    /// Says that the content never changes, so that a host may publish its digest.
    #[must_use]
    pub fn constant(mut self) -> Self {
        self.is_constant = true;
        self
    }

    /// Suggests values for `argument` as the user types it. An enum or a boolean is completed without this.
    #[must_use]
    pub fn complete<Found>(
        mut self,
        argument: impl Into<String>,
        complete: impl Fn(PartialArgument, CallContext) -> Found + Send + Sync + 'static,
    ) -> Self
    where
        Found: Future<Output = Result<Vec<String>, ToolError>> + Send + 'static,
    {
        self.completers.add(argument.into(), complete);
        self
    }

    /// Makes the checks that adding the resource would, for leaving out a faulty one that came from elsewhere.
    ///
    /// # Errors
    ///
    /// If its name, URI or parameters would be refused.
    pub fn check(&self) -> Result<(), ToolError> {
        ResourceInfo::new(self.clone())
            .map(drop)
            .map_err(ToolError::new)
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
    /// With its links as they were written.
    written_description: String,
    description: String,
    mime: Option<String>,
    uri: Option<String>,
    template: Option<UriTemplate>,
    is_constant: bool,
    /// The tool that reads the resource, under the resource's name.
    pub(crate) reader: ToolInfo,
    /// Only a template has one.
    pub(crate) completer: Option<ToolInfo>,
}

impl ResourceInfo {
    pub(crate) fn new(resource: Resource) -> Result<Self, String> {
        let Resource {
            description,
            mime,
            uri,
            may_be_template,
            is_constant,
            reader,
            completers,
        } = resource;
        check_name(&reader.name)?;
        let reader = ToolInfo::new_as("resource", reader)?;
        let fail = |problem: String| format!("resource `{}`: {problem}", reader.name());
        let template = uri
            .as_deref()
            .filter(|uri| may_be_template && uri.contains(['{', '}']));
        let template = template.map(UriTemplate::new).transpose().map_err(fail)?;
        check_variables(template.as_ref(), &reader).map_err(fail)?;
        let completer = template.as_ref().map(|_| completers.into_tool(&reader));
        let completer = completer.transpose().map_err(fail)?;
        Ok(Self {
            description: Links::default().resolve(&description, |_| false),
            written_description: description,
            mime,
            uri,
            template,
            is_constant,
            reader,
            completer,
        })
    }

    /// Gives the tools that its descriptions mention their names in `links`.
    pub(crate) fn relink(&mut self, links: &Links<'_>) {
        self.description = links.resolve(&self.written_description, |_| false);
        self.reader.relink("resource", links);
    }

    /// How closely `uri` fits its own URI or template, if it does. The closest is the one that is meant.
    pub(crate) fn fit(&self, uri: &str) -> Option<usize> {
        match &self.template {
            Some(template) => template.matches(uri).then_some(template.fixed_len),
            None => (self.uri() == Some(uri)).then_some(usize::MAX),
        }
    }

    /// The reader's arguments for a `uri` that fits.
    pub(crate) fn arguments_in(&self, uri: &str) -> Result<String, String> {
        let Some(template) = &self.template else {
            return Ok("{}".to_owned());
        };
        let item_type = |name: &str, index| self.reader.parameter(name)?.item(index);
        let is_list = |name: &str| item_type(name, 0).is_some();
        // RFC 6570 has no form for a list of lists or of objects, so a whole list may be given as JSON. `[1]` is one text.
        let is_whole_list = |name: &str, text: &str| {
            let is_of_texts = item_type(name, 0)
                .is_some_and(|kind| kind.read("1").is_string() && kind.read("{}").is_string());
            serde_json::from_str::<Vec<Value>>(text)
                .is_ok_and(|items| !is_of_texts || items.first().is_some_and(Value::is_string))
        };
        let mut by_name = BTreeMap::<String, Vec<String>>::new();
        for (name, text) in template.values(uri, is_list, is_whole_list)? {
            by_name.entry(name).or_default().push(text);
        }
        let mut arguments = Map::new();
        for (name, texts) in by_name {
            let value = match &texts[..] {
                [whole] if !is_list(&name) || whole.is_empty() || is_whole_list(&name, whole) => {
                    self.reader
                        .read_arguments([(name.clone(), whole.clone())])
                        .get_mut(&name)
                        .map(Value::take)
                }
                items => {
                    let read = |(index, item): (usize, &String)| {
                        item_type(&name, index)
                            .map_or_else(|| item.as_str().into(), |kind| kind.read(item))
                    };
                    Some(items.iter().enumerate().map(read).collect())
                }
            };
            arguments.extend(value.map(|value| (name, value)));
        }
        Ok(Value::Object(arguments).to_string())
    }

    /// The tool that reads it, whose parameters are the variables of its URI.
    pub fn as_tool(&self) -> &ToolInfo {
        &self.reader
    }

    /// Whether its URI has variables.
    pub fn is_template(&self) -> bool {
        self.template.is_some()
    }

    /// Whether its content is known never to change.
    pub fn is_constant(&self) -> bool {
        self.is_constant
    }

    /// The URL of its icon.
    pub fn icon(&self) -> Option<&str> {
        self.reader.icon()
    }

    /// Its name for people.
    pub fn title(&self) -> Option<&str> {
        self.reader.title()
    }

    /// The access level that a caller needs.
    pub fn access(&self) -> Access {
        self.reader.access()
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

fn check_name(name: &str) -> Result<(), String> {
    let is_segment = |part: &str| {
        !["", ".", ".."].contains(&part) && !part.contains(|c: char| c == '\\' || c.is_control())
    };
    if name.split('/').all(is_segment) && !name.eq_ignore_ascii_case("SKILL.md") {
        return Ok(());
    }
    let name = excerpt(name);
    Err(format!(
        "`{name}` is not a valid resource name; use a relative path such as `references/guide.md`"
    ))
}

/// The variables and the parameters must be the same.
fn check_variables(template: Option<&UriTemplate>, reader: &ToolInfo) -> Result<(), String> {
    let variables: Vec<&String> = template
        .into_iter()
        .flat_map(UriTemplate::variables)
        .collect();
    for (index, variable) in variables.iter().enumerate() {
        if reader.signature().rule_of(variable).is_none() {
            return Err(format!(
                "its URI has `{{{variable}}}`, which is not a parameter; add one of that name"
            ));
        }
        if variables[..index].contains(variable) {
            return Err(format!("its URI has `{{{variable}}}` twice; keep one"));
        }
    }
    let mut parameters = reader
        .signature()
        .properties()
        .into_iter()
        .flat_map(|all| all.keys());
    match parameters.find(|name| !variables.contains(name)) {
        Some(name) => Err(format!(
            "nothing fills its parameter `{name}`; put `{{{name}}}` in its URI"
        )),
        None => Ok(()),
    }
}
