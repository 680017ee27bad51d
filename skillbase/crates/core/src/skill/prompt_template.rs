//! Messages that a user can choose to start from.

use serde_json::Value;

use super::PartialArgument;
use super::completion::Completers;
use crate::session::Access;
use crate::tool::{CallContext, Tool, ToolError, ToolInfo};

/// A prompt that the user chooses and fills in. `#[prompt]` expands to this.
///
/// ```
/// use skillbase::{PromptTemplate, Tool};
///
/// #[derive(serde::Deserialize, schemars::JsonSchema)]
/// struct Review {
///     /// The file to review.
///     file: String,
/// }
///
/// let write = |review: Review| async move { format!("Review {} line by line.", review.file) };
/// let prompt = PromptTemplate::new(Tool::new("review", "Asks for a review.", write))
///     .complete("file", |partial, _| async move { Ok(vec![format!("{}.rs", partial.typed())]) });
/// ```
#[derive(Clone, Debug)]
pub struct PromptTemplate {
    writer: Tool,
    completers: Completers,
}

impl PromptTemplate {
    /// A template with the name, description, parameters, access level and questions of `writer`. That gives text or
    /// [`PromptMessage`](crate::PromptMessage)s, and is never offered to a model.
    pub fn new(writer: Tool) -> Self {
        Self {
            writer: writer.read_only(),
            completers: Completers::default(),
        }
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
}

/// What hosts and listings can read of a prompt template.
#[derive(Clone, Debug)]
pub struct PromptInfo {
    pub(crate) writer: ToolInfo,
    pub(crate) completer: ToolInfo,
}

impl PromptInfo {
    /// The read-only tool that fills it in, which has its parameters.
    pub fn as_tool(&self) -> &ToolInfo {
        &self.writer
    }
    pub(crate) fn new(
        PromptTemplate { writer, completers }: PromptTemplate,
    ) -> Result<Self, String> {
        let name = writer.name.clone();
        let writer = ToolInfo::new_as("prompt", writer)?;
        let completer = completers
            .into_tool(&writer)
            .map_err(|problem| format!("prompt `{name}`: {problem}"))?;
        Ok(Self { writer, completer })
    }

    /// The name that it is asked for by.
    pub fn name(&self) -> &str {
        self.writer.name()
    }

    /// The URL of its icon.
    pub fn icon(&self) -> Option<&str> {
        self.writer.icon()
    }

    /// Its name for people.
    pub fn title(&self) -> Option<&str> {
        self.writer.title()
    }

    /// What it is for.
    pub fn description(&self) -> &str {
        self.writer.description()
    }

    /// The normalized schema of its arguments.
    pub fn schema(&self) -> &Value {
        self.writer.schema()
    }

    /// The access level that a caller needs.
    pub fn access(&self) -> Access {
        self.writer.access()
    }
}
