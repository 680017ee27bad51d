//! The decode step: checks the arguments, and repairs them if it must.

use std::borrow::Cow;

use super::Call;
use crate::arguments::{Arguments, Mismatch};
use crate::tool::{CallContext, CallError, Invocation, Run};
use crate::util::panic::catch;

/// Arguments that have passed their check.
pub(super) struct Decoded<'a> {
    pub(super) text: Cow<'a, str>,
    /// The handler that the check decoded them for. Without it, the run step decodes `text` again.
    pub(super) handler: Option<Run<'a>>,
}

impl<'a> Decoded<'a> {
    pub(super) fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            text: text.into(),
            handler: None,
        }
    }
}

impl Call {
    pub(super) fn decode<'a>(&'a self, context: &'a CallContext) -> Result<Decoded<'a>, CallError> {
        let decoded = self.check(&self.arguments, context)?;
        if let Cow::Owned(repaired) = &decoded.text {
            self.rare().repaired = Some(repaired.as_str().into());
        }
        Ok(decoded)
    }

    pub(super) fn check<'a>(
        &'a self,
        text: &'a str,
        context: &'a CallContext,
    ) -> Result<Decoded<'a>, CallError> {
        if text.len() <= self.settings().arguments.max_bytes
            && let Ok(handler) = self.prepare(text, context)?
        {
            return Ok(Decoded {
                text: text.into(),
                handler: Some(handler),
            });
        }
        self.repair(text, context).map(Decoded::text)
    }

    fn repair(&self, text: &str, context: &CallContext) -> Result<String, CallError> {
        let repaired = self
            .to_arguments(text)
            .repair(|text| self.prepare(text, context).map(|run| run.map(drop)))?;
        repaired
            .map(|(text, ())| text)
            .map_err(|faults| CallError::invalid(self.tool.name(), faults))
    }

    fn to_arguments<'a>(&'a self, text: &'a str) -> Arguments<'a> {
        Arguments {
            text,
            signature: self.tool.signature(),
            policy: &self.settings().arguments,
            null_is_absent: self.options.get().null_is_absent,
        }
    }

    /// Decodes `text` for the handler, which does not run until it is polled. The outer error is a panic.
    pub(super) fn prepare<'a>(
        &'a self,
        text: &'a str,
        context: &'a CallContext,
    ) -> Result<Result<Run<'a>, Mismatch>, CallError> {
        let arguments = self.to_arguments(text);
        catch(|| self.tool.prepare(Invocation { arguments, context }))
            .map_err(|panic| CallError::panicked(self.tool.name(), &panic))
    }
}
