//! The span of a call. Its dotted fields are those of OpenTelemetry's conventions.

use tracing::field::Empty;
use tracing::{Span, error_span};

use super::CallKind;
use crate::tool::CallOptions;

/// Opens the span at the highest level, so that whatever is logged inside it names the skill.
pub(super) fn open(kind: CallKind, skill: &str, name: &str, options: &CallOptions) -> Span {
    macro_rules! span {
        ($name:literal, $($fields:tt)*) => {
            error_span!($name, skill, $($fields)*, outcome = Empty, duration_us = Empty, "error.type" = Empty, otel.status_code = Empty)
        };
    }
    match kind {
        CallKind::Tool => span!(
            "call",
            tool = name,
            otel.name = format_args!("execute_tool {name}"),
            gen_ai.operation.name = "execute_tool",
            gen_ai.tool.name = name,
            "gen_ai.tool.type" = "function",
            gen_ai.tool.call.id = options.get().call_id.as_deref(),
            gen_ai.tool.call.arguments = Empty,
            gen_ai.tool.call.result = Empty,
            otel.status_description = Empty
        ),
        CallKind::Prompt => span!("prompt", prompt = name),
        CallKind::Completion => span!("complete", template = name),
        CallKind::Resource => span!("read", resource = name),
    }
}
