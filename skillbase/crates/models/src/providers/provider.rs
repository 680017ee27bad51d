//! The choice of API and mode.

use serde_json::{Value, json};
use skillbase::schema::{SchemaError, rewrite};
use skillbase::{Catalog, DialectError, Session, ToolInfo};

use super::api::Api;
use super::wire::ModelTurn;
use super::{ReplyError, Turn, anthropic, gemini, local, openai_tools, order};

/// The most tools that Anthropic searches.
const MAX_DEFERRED: usize = 10_000;

/// A model provider's API, how its tools are written, and how their calls are run.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_models::*; }
/// use skillbase::prelude::*;
/// use skillbase::providers::Provider;
///
/// /// Answers at once.
/// #[skill(name = "pinger_strict", undocumented_params)]
/// fn ping() -> &'static str {
///     "pong"
/// }
///
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let agent = Agent::builder("helper").add_skill("pinger_strict").build().await?;
/// let tools = Provider::openai().strict().tools(&agent.catalog())?;
/// assert_eq!(tools[0]["function"]["name"], "ping");
/// # Ok(()) }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provider {
    api: Api,
    mode: Mode,
    is_deferred: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Plain,
    Strict,
    StrictWherePossible,
    Local,
}

impl Provider {
    pub(crate) const fn of(api: Api) -> Self {
        Self {
            api,
            mode: Mode::Plain,
            is_deferred: false,
        }
    }

    /// OpenAI's Chat Completions, and the servers that are compatible with it.
    pub const fn openai() -> Self {
        Self::of(Api::OpenaiChat)
    }

    /// OpenAI's Responses.
    pub const fn openai_responses() -> Self {
        Self::of(Api::OpenaiResponses)
    }

    /// Anthropic's Messages.
    pub const fn anthropic() -> Self {
        Self::of(Api::Anthropic)
    }

    /// Gemini's `generateContent`. It has no strict tools, so the strict modes change nothing.
    pub const fn gemini() -> Self {
        Self::of(Api::Gemini)
    }

    /// Makes every tool strict. One that strict mode cannot express is an error.
    ///
    /// OpenAI's strict mode sends null for what is left out. So there, a tool that tells the two apart,
    /// as `Option<Option<T>>` does, is sent as not strict.
    #[must_use]
    pub const fn strict(self) -> Self {
        Self {
            mode: Mode::Strict,
            ..self
        }
    }

    /// Makes each tool strict that can be, within the request's budget, and leaves the others as they are.
    #[must_use]
    pub const fn strict_where_possible(self) -> Self {
        Self {
            mode: Mode::StrictWherePossible,
            ..self
        }
    }

    /// Writes the tools for a server that imitates the API, such as llama.cpp, Ollama or vLLM, in place of a strict mode.
    ///
    /// Limits, patterns, formats and defaults go into the descriptions, since such servers refuse or drop them.
    /// Calls are checked against them all the same. For Gemini this changes nothing.
    #[must_use]
    pub const fn local(self) -> Self {
        Self {
            mode: Mode::Local,
            ..self
        }
    }

    /// Leaves the search for tools to the provider, on Anthropic's API and on Responses. [`tools`](Self::tools) then gives
    /// every tool, with all but the [pinned](skillbase::Tool::pinned) ones deferred, and the provider's own search tool.
    ///
    /// It changes nothing for the other APIs, or under a disclosure other than `Full` and `Search`.
    #[must_use]
    pub const fn deferred_loading(self) -> Self {
        Self {
            is_deferred: true,
            ..self
        }
    }

    const fn is_strict(self) -> bool {
        matches!(self.mode, Mode::Strict | Mode::StrictWherePossible)
    }

    /// The host's name: `openai`, `anthropic` or `gemini`. A tool's `meta` under it is added to its definition.
    pub const fn host(self) -> &'static str {
        self.api.host()
    }

    /// The request's `tools`, for what the caller is offered.
    ///
    /// # Errors
    ///
    /// With each tool and field that does not fit.
    pub fn tools(self, catalog: &Catalog) -> Result<Vec<Value>, DialectError> {
        let search = match self.api {
            Api::Anthropic if self.is_deferred => {
                json!({ "type": "tool_search_tool_bm25_20251119", "name": "tool_search_tool_bm25" })
            }
            Api::OpenaiResponses if self.is_deferred => json!({ "type": "tool_search" }),
            _ => return self.definitions(&catalog.tools(self.host())),
        };
        let (pinned, deferred) = catalog.pinned_and_deferred(self.host());
        let mut definitions =
            self.define(&[pinned.as_slice(), &deferred].concat(), MAX_DEFERRED)?;
        for definition in &mut definitions[pinned.len()..] {
            definition["defer_loading"] = true.into();
            // Anthropic refuses it on a deferred tool.
            if let Some(fields) = definition.as_object_mut() {
                rewrite::take(fields, "cache_control");
            }
        }
        definitions.extend((!deferred.is_empty()).then_some(search));
        Ok(definitions)
    }

    /// The request's `tools`, for any choice of tools.
    ///
    /// # Errors
    ///
    /// With each tool and field that does not fit.
    pub fn definitions(self, tools: &[ToolInfo]) -> Result<Vec<Value>, DialectError> {
        let limit = match self.api {
            Api::OpenaiChat | Api::OpenaiResponses if self.mode != Mode::Local => 128,
            Api::Gemini => 512,
            _ => usize::MAX,
        };
        self.define(tools, limit)
    }

    fn define(self, tools: &[ToolInfo], limit: usize) -> Result<Vec<Value>, DialectError> {
        if let Some(extra) = tools.get(limit) {
            return Err(DialectError::new(
                extra,
                format!(
                    "a request takes {limit} tools, and this is one more; offer fewer, or use `Disclosure::Search` or progressive disclosure"
                ),
            ));
        }
        let mut budget = anthropic::Budget::default();
        let definitions = DialectError::collect(tools, |tool| {
            match self.definition(tool, self.is_strict() && !tool.forwards(), &mut budget) {
                Err(_) if self.mode == Mode::StrictWherePossible => {
                    self.definition(tool, false, &mut budget)
                }
                definition => definition,
            }
        })?;
        Ok(if self.api == Api::Gemini && !tools.is_empty() {
            vec![json!({ "functionDeclarations": definitions })]
        } else {
            definitions
        })
    }

    fn definition(
        self,
        tool: &ToolInfo,
        is_strict: bool,
        budget: &mut anthropic::Budget,
    ) -> Result<Value, SchemaError> {
        let mut definition = match self.api {
            Api::OpenaiChat | Api::OpenaiResponses => openai_tools::function(tool, is_strict)?,
            Api::Anthropic => anthropic::definition(tool, is_strict.then_some(budget))?,
            Api::Gemini => gemini::declaration(tool)?,
        };
        match self.api {
            _ if self.mode != Mode::Local => {}
            Api::OpenaiChat | Api::OpenaiResponses => {
                local::simplify(&mut definition["parameters"])?
            }
            Api::Anthropic => local::simplify(&mut definition["input_schema"])?,
            Api::Gemini => {}
        }
        if let Some(meta) = tool.meta(self.host()) {
            let meta = meta.as_object().ok_or_else(|| {
                SchemaError::new(
                    "",
                    format!("`meta({} = ..)` must be an object", self.host()),
                )
            })?;
            meta.iter()
                .for_each(|(key, value)| definition[key] = value.clone());
        }
        match self.api {
            Api::OpenaiChat => definition = json!({ "type": "function", "function": definition }),
            Api::OpenaiResponses => definition["type"] = "function".into(),
            Api::Anthropic | Api::Gemini => {}
        }
        Ok(definition)
    }

    /// Runs the tool calls in a model's reply, in the order given. Only neighbours that are read-only run together, and
    /// the calls behind one that asks a question wait until it is answered or denied. `reply` is the response's JSON, or
    /// the message in it. Only the whole response says why the reply [ended](Turn::ending).
    ///
    /// # Errors
    ///
    /// If that is not a reply of this API, or if it was refused or failed and has no call to answer. A call that fails
    /// is no error: its result says so.
    pub async fn run(self, session: &Session, reply: &Value) -> Result<Turn, ReplyError> {
        let mut turn = self.plan(session, self.api.read(reply)?).await;
        turn.proceed(session).await;
        Ok(turn)
    }

    /// The turn of a reply, with none of its calls run yet.
    pub(crate) async fn plan(self, session: &Session, reply: ModelTurn) -> Turn {
        let batches = order::batches(session, &reply.calls).await;
        Turn::new(self.api, reply, &batches, self.is_strict())
    }
}
