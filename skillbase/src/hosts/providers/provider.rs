//! The choice of API and mode.

use serde_json::{Value, json};

use super::api::Api;
use super::{ReplyError, Turn, anthropic, gemini, openai};
use crate::schema::SchemaError;
use crate::{Catalog, DialectError, Session, ToolInfo};

/// A model provider's API, and whether its tools are strict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Provider {
    api: Api,
    mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Mode {
    Plain,
    Strict,
    StrictWherePossible,
}

impl Provider {
    /// OpenAI's Chat Completions, and the servers that are compatible with it.
    pub const fn openai() -> Self {
        Self {
            api: Api::OpenaiChat,
            mode: Mode::Plain,
        }
    }

    /// OpenAI's Responses.
    pub const fn openai_responses() -> Self {
        Self {
            api: Api::OpenaiResponses,
            mode: Mode::Plain,
        }
    }

    /// Anthropic's Messages.
    pub const fn anthropic() -> Self {
        Self {
            api: Api::Anthropic,
            mode: Mode::Plain,
        }
    }

    /// Gemini's `generateContent`. It has no strict tools, so the strict modes change nothing.
    pub const fn gemini() -> Self {
        Self {
            api: Api::Gemini,
            mode: Mode::Plain,
        }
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
        self.definitions(&catalog.tools(self.host()))
    }

    /// The request's `tools`, for any choice of tools.
    ///
    /// # Errors
    ///
    /// With each tool and field that does not fit.
    pub fn definitions(self, tools: &[ToolInfo]) -> Result<Vec<Value>, DialectError> {
        let limit = match self.api {
            Api::OpenaiChat | Api::OpenaiResponses => 128,
            Api::Gemini => 512,
            Api::Anthropic => usize::MAX,
        };
        if let Some(extra) = tools.get(limit) {
            return Err(DialectError::new(
                extra,
                format!(
                    "a request takes {limit} tools, and this is one more; offer fewer, or use progressive disclosure"
                ),
            ));
        }
        let mut budget = anthropic::Budget::default();
        let definitions = DialectError::collect(tools, |tool| {
            match self.definition(tool, self.mode != Mode::Plain, &mut budget) {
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
            Api::OpenaiChat | Api::OpenaiResponses => openai::function(tool, is_strict)?,
            Api::Anthropic => anthropic::definition(tool, is_strict.then_some(budget))?,
            Api::Gemini => gemini::declaration(tool)?,
        };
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

    /// Runs the tool calls in a model's reply, all at once. `reply` is the response's JSON, or the message in it.
    ///
    /// # Errors
    ///
    /// If that is not a reply of this API. A call that fails is no error: its result says so.
    pub async fn run(self, session: &Session, reply: &Value) -> Result<Turn, ReplyError> {
        let turn = self
            .api
            .read(reply)
            .ok_or_else(|| ReplyError::new(self.host(), reply))?;
        Ok(Turn::run(self.api, turn, session, self.mode != Mode::Plain).await)
    }
}
