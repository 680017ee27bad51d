//! Tells logs, traces, metrics and `after_call` how a call ended.

use tracing::Level;

use super::{Call, CallInfo, CallKind};
use crate::secret::redact;
use crate::tool::{CallError, CallErrorKind, Outcome};
use crate::util::panic::{Panic, catch};
use crate::util::telemetry::{HAS_METRICS, record_failure};
use crate::util::text::cut;

/// How much of a call's arguments, and of its result, a span holds.
const CONTENT_CHARS: usize = 16_384;

pub(super) fn report(call: &Call, outcome: &Outcome) {
    let kind = outcome.as_ref().err().map(CallError::kind);
    if tracing::enabled!(Level::INFO) {
        match kind {
            None => call.span.record("outcome", "Ok"),
            Some(kind) => call.span.record("outcome", tracing::field::debug(kind)),
        };
        call.span.record(
            "duration_us",
            i64::try_from(call.limits.elapsed().as_micros()).ok(),
        );
    }
    tracing::info!("answered");

    // A call that waits for its user has not failed.
    let is_waiting = outcome
        .as_ref()
        .is_err_and(|error| error.waiting_call().is_some());
    let failure = kind.filter(|_| !is_waiting).map(|kind| format!("{kind:?}"));
    if let Some(failure) = &failure {
        record_failure(&call.span, failure);
    }
    let (settings, is_tool) = (call.settings(), call.kind == CallKind::Tool);
    if is_tool && settings.traces_content {
        record_content(call, outcome);
    }
    if is_tool && HAS_METRICS {
        let attributes = [
            ("gen_ai.tool.name", Some(call.tool.name())),
            ("error.type", failure.as_deref()),
        ];
        call.session
            .agent
            .inner
            .tool_durations
            .record(call.limits.elapsed().as_secs_f64(), &attributes);
    }
    // A call that waits for an answer is reported in its last round.
    if !settings.hooks.after_call.is_empty() && kind != Some(CallErrorKind::NeedsAnswer) {
        tell_observers(call, outcome);
    }
}

fn record_content(call: &Call, outcome: &Outcome) {
    // The text is redacted before it is cut, since a cut could leave part of a secret.
    let record =
        |field: &str, text: &str| _ = call.span.record(field, &*cut(&redact(text), CONTENT_CHARS));
    // The arguments are printed afresh, since an escape in the caller's text could hide a secret from the redaction.
    let info = final_info(call);
    record("gen_ai.tool.call.arguments", &info.arguments().to_string());
    match outcome {
        Ok(reply) => record("gen_ai.tool.call.result", reply.text()),
        Err(error) if error.waiting_call().is_some() => {}
        // An error may quote the arguments, and so counts as content.
        Err(error) => record("otel.status_description", &error.to_string()),
    }
}

fn tell_observers(call: &Call, outcome: &Outcome) {
    let info = final_info(call);
    for observer in &call.settings().hooks.after_call {
        if let Err(Panic(text)) = catch(|| observer(&info, outcome)) {
            tracing::error!(panic = %text, "an `after_call` hook panicked");
        }
    }
}

fn final_info(call: &Call) -> CallInfo {
    let changed = call.rare().changed.clone();
    call.info(changed.unwrap_or_else(|| call.checked_arguments()))
}
