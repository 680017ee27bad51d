//! Suggests values for an argument of a prompt or a resource template, as the user types it.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::rules::Rule;
use crate::tool::{CallContext, Reply, Tool, ToolError, ToolInfo};
use crate::util::sync::BoxFuture;
use crate::util::text::suggest;

/// An argument that the user has begun to type.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PartialArgument {
    name: String,
    typed: String,
    others: BTreeMap<String, String>,
}

impl PartialArgument {
    /// The argument `name`, of which the user has `typed` the start.
    pub fn new(name: impl Into<String>, typed: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            typed: typed.into(),
            others: BTreeMap::new(),
        }
    }

    /// Adds an argument that the user has filled in already, unless it is the one that they are typing.
    #[must_use]
    pub fn with_other(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        let name = name.into();
        if name != self.name {
            self.others.insert(name, value.into());
        }
        self
    }

    /// The argument's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What the user has typed so far.
    pub fn typed(&self) -> &str {
        &self.typed
    }

    /// The arguments that the user has filled in already. Nothing has checked them.
    pub fn others(&self) -> &BTreeMap<String, String> {
        &self.others
    }
}

type Complete = dyn Fn(PartialArgument, CallContext) -> BoxFuture<'static, Result<Vec<String>, ToolError>>
    + Send
    + Sync;

/// The functions that an author has given, by the argument that each completes.
#[derive(Clone, Default)]
pub(super) struct Completers(BTreeMap<String, Arc<Complete>>);

impl Completers {
    pub(super) fn add<Found>(
        &mut self,
        argument: String,
        complete: impl Fn(PartialArgument, CallContext) -> Found + Send + Sync + 'static,
    ) where
        Found: Future<Output = Result<Vec<String>, ToolError>> + Send + 'static,
    {
        self.0.insert(
            argument,
            Arc::new(move |partial, call| Box::pin(complete(partial, call))),
        );
    }

    /// A tool that completes any argument of `template`, so that completion takes the pipeline too.
    pub(super) fn into_tool(self, template: &ToolInfo) -> Result<ToolInfo, String> {
        let signature = template.signature();
        if let Some(unknown) = self.0.keys().find(|name| signature.rule_of(name).is_none()) {
            let known = signature
                .properties()
                .into_iter()
                .flat_map(|all| all.keys())
                .map(String::as_str);
            return Err(format!(
                "it completes `{unknown}`, which is not a parameter; {}",
                suggest(unknown, known, "parameters")
            ));
        }
        let template = template.clone();
        let has_own = !self.0.is_empty();
        let complete = move |partial: PartialArgument, call: CallContext| {
            let (own, template) = (self.0.get(&partial.name).cloned(), template.clone());
            async move {
                Reply::json(&match own {
                    Some(complete) => complete(partial, call).await?,
                    None => choices(&template, &partial),
                })
            }
        };
        let tool = Tool::new("complete", "Completes an argument.", complete).read_only();
        // An author's completer may be a plain function.
        ToolInfo::new(if has_own { tool.blocking() } else { tool })
    }
}

/// The values of an enum or a boolean that start as the user has.
fn choices(template: &ToolInfo, partial: &PartialArgument) -> Vec<String> {
    let (signature, typed) = (template.signature(), partial.typed.to_lowercase());
    let forms = signature
        .rules_of(&partial.name)
        .into_iter()
        .flat_map(|rule| signature.schema.rules.forms(rule));
    let values = forms.flat_map(|form| match form {
        Rule::String(text) => text.choices.clone().unwrap_or_default(),
        Rule::Boolean => [true, false]
            .map(|value| Value::from(value).to_string())
            .into(),
        _ => Vec::new(),
    });
    values
        .filter(|value| value.to_lowercase().starts_with(&typed))
        .collect()
}

impl fmt::Debug for Completers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.keys()).finish()
    }
}
