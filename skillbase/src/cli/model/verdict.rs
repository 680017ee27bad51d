//! Judges a model's reply to an example.

use serde::Serialize;
use serde_json::Value;

use crate::hosting::bare_tool_name;
use crate::hosting::text::same_name;
use crate::{ArgumentPolicy, Example, ToolInfo};

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verdict {
    Passed,
    WrongArguments,
    WrongTool,
    /// The right call came with others, which would be run too.
    ExtraCall,
    NoCall,
    /// The server gave no reply to judge.
    Error,
}

impl Verdict {
    /// Arguments count as the tool would get them: repaired, and with their defaults.
    pub(super) fn of(
        tool: &ToolInfo,
        example: &Example,
        calls: &[(String, String)],
        policy: &ArgumentPolicy,
    ) -> Self {
        let is_to_tool =
            |(name, _): &(String, String)| same_name(bare_tool_name(name), tool.name());
        let is_right = |call @ (_, arguments): &(String, String)| {
            let repaired = tool.check_arguments(arguments, policy);
            is_to_tool(call)
                && repaired.is_ok_and(|sent| is_same(tool.schema(), example.arguments(), &sent))
        };
        match calls {
            [] => Self::NoCall,
            [call] if is_right(call) => Self::Passed,
            _ if calls.iter().any(is_right) => Self::ExtraCall,
            _ if calls.iter().any(is_to_tool) => Self::WrongArguments,
            _ => Self::WrongTool,
        }
    }

    pub(super) fn words(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::WrongArguments => "wrong arguments",
            Self::WrongTool => "wrong tool",
            Self::ExtraCall => "extra call",
            Self::NoCall => "no call",
            Self::Error => "error",
        }
    }
}

fn is_same(schema: &Value, expected: &Value, sent: &Value) -> bool {
    match (expected, sent) {
        (Value::Object(expected), Value::Object(sent)) => {
            expected.keys().chain(sent.keys()).all(|key| {
                let field = &schema["properties"][key];
                let default = &field["default"];
                is_same(
                    field,
                    expected.get(key).unwrap_or(default),
                    sent.get(key).unwrap_or(default),
                )
            })
        }
        (Value::Array(expected), Value::Array(sent)) => {
            let mut pairs = expected.iter().zip(sent);
            expected.len() == sent.len()
                && pairs.all(|(expected, sent)| is_same(&schema["items"], expected, sent))
        }
        (Value::Number(expected), Value::Number(sent)) if expected.is_f64() || sent.is_f64() => {
            expected.as_f64() == sent.as_f64()
        }
        _ => expected == sent,
    }
}
