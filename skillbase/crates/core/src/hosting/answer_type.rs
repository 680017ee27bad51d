//! A type that a model is asked to answer with.

use std::convert::Infallible;
use std::fmt;

use serde_json::Value;

use crate::arguments::{ArgumentPolicy, Arguments, Faults, Param, Parameter, Signature};
use crate::tool::{Reply, Tool, ToolInfo};

/// Holds a type that is not a struct, since providers take only an object.
#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Wrapped<T> {
    answer: T,
}

/// A type that a model is to answer with. It has the form of a tool's arguments, so that it takes each provider's dialect,
/// and is checked and repaired in the same way.
#[derive(Clone)]
pub struct AnswerType {
    tool: ToolInfo,
    is_wrapped: bool,
    check: fn(&Self, &str, &ArgumentPolicy) -> Result<(), String>,
}

impl AnswerType {
    /// The type `T`, as the arguments of a tool with this name and description.
    ///
    /// # Errors
    ///
    /// If no tool could take a `T`.
    pub fn of<T: Parameter>(name: &str, description: &str) -> Result<Self, String> {
        let alone = Signature::of_params(&[Param::new::<T>("answer")])
            .map_err(|error| error.to_string())?;
        let schema = &alone.schema.json["properties"]["answer"];
        let is_required = alone.schema.json["required"][0] == "answer";
        let is_wrapped =
            !is_required || schema["type"] != "object" || !schema["properties"].is_object();
        let param = if is_wrapped {
            Param::new::<Wrapped<T>>("answer")
        } else {
            Param::new::<T>("answer")
        };
        // The tool only lends its schema, and is never added to an agent.
        let tool = Tool::declared(name, description, [param.flatten()], |_| {
            Ok(crate::tool::Run::new(async { Ok(Reply::new()) }))
        });
        Ok(Self {
            tool: ToolInfo::new(tool)?,
            is_wrapped,
            check: |this, text, policy| this.read::<T>(text, policy).map(drop),
        })
    }

    /// The tool whose arguments an answer is.
    pub fn tool(&self) -> &ToolInfo {
        &self.tool
    }

    /// Checks an answer against the type.
    ///
    /// # Errors
    ///
    /// As [`read`](Self::read).
    pub fn check(&self, text: &str, policy: &ArgumentPolicy) -> Result<(), String> {
        (self.check)(self, text, policy)
    }

    /// Reads an answer as `T`, which must be the type that this was made [`of`](Self::of).
    ///
    /// # Errors
    ///
    /// With all that is wrong with it, in lines that a model can read. Each line begins with a line break.
    pub fn read<T: Parameter>(&self, text: &str, policy: &ArgumentPolicy) -> Result<T, String> {
        // Empty arguments mean `{}`, but a model that says nothing has not answered.
        if text.trim().is_empty() || (!self.is_wrapped && ["null", "\"\""].contains(&text.trim())) {
            return Err("\n- the answer is empty".to_owned());
        }
        if !self.is_wrapped {
            return self
                .decode(text, policy)
                .map_err(|faults| faults.to_string());
        }
        let unwrap = |text: &str| {
            self.decode::<Wrapped<T>>(text, policy)
                .map(|wrapped| wrapped.answer)
                .map_err(|faults| faults.to_string())
        };
        // A model that answers in text may leave the wrapper out.
        let bare = text.trim().trim_start_matches("```json").trim_matches('`');
        let json = (bare.len() <= policy.max_bytes)
            .then(|| serde_json::from_str::<Value>(bare).ok())
            .flatten();
        let wrapped = || unwrap(&format!("{{\"answer\":{bare}}}"));
        match json.map(|json| json.get("answer").is_some()) {
            Some(false) => wrapped(),
            Some(true) => unwrap(text).or_else(|faults| wrapped().map_err(|_| faults)),
            None => unwrap(text),
        }
    }

    fn decode<T: Parameter>(&self, text: &str, policy: &ArgumentPolicy) -> Result<T, Faults> {
        let sent = Arguments {
            text,
            signature: self.tool.signature(),
            policy,
            null_is_absent: true,
        };
        let decode = |text: &str| Arguments { text, ..sent }.decode::<T>();
        if text.len() <= policy.max_bytes
            && let Ok(answer) = decode(text)
        {
            return Ok(answer);
        }
        let Ok(repaired) = sent.repair(|text| Ok::<_, Infallible>(decode(text)));
        repaired.map(|(_, answer)| answer)
    }
}

impl fmt::Debug for AnswerType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AnswerType")
            .field(self.tool.schema())
            .finish()
    }
}
