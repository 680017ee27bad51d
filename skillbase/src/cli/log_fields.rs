//! The fields of a log line. Those that a span has for OpenTelemetry repeat its others, and are left out.

use std::fmt;
use std::mem::take;

use tracing::field::{Field, Visit};
use tracing_subscriber::field::{RecordFields, VisitOutput};
use tracing_subscriber::fmt::format::{DefaultVisitor, Writer};
use tracing_subscriber::fmt::{FormatFields, FormattedFields};

const LEFT_OUT: [&str; 7] = [
    "otel.",
    "gen_ai.",
    "mcp.",
    "jsonrpc.",
    "network.",
    "server.",
    "error.type",
];

pub(super) struct LogFields;

impl FormatFields<'_> for LogFields {
    fn format_fields<R: RecordFields>(&self, line: Writer<'_>, fields: R) -> fmt::Result {
        Shown::new(line, true, false).write(fields)
    }

    /// The default formatter adds a space even if no field follows it.
    fn add_fields(
        &self,
        line: &mut FormattedFields<Self>,
        fields: &tracing::span::Record<'_>,
    ) -> fmt::Result {
        let is_empty = line.is_empty();
        Shown::new(line.as_writer(), is_empty, true).write(fields)
    }
}

struct Shown<'a> {
    line: Writer<'a>,
    is_empty: bool,
    /// An event's own `server.address` must stay. A span is known by a field `otel.*`, which comes before the others.
    is_of_span: bool,
    result: fmt::Result,
}

impl<'a> Shown<'a> {
    fn new(line: Writer<'a>, is_empty: bool, is_of_span: bool) -> Self {
        Self {
            line,
            is_empty,
            is_of_span,
            result: Ok(()),
        }
    }

    fn write(mut self, fields: impl RecordFields) -> fmt::Result {
        fields.record(&mut self);
        self.result
    }

    fn write_by_default(&mut self, field: &Field, record: impl FnOnce(&mut DefaultVisitor<'_>)) {
        let name = field.name();
        self.is_of_span |= name.starts_with("otel.");
        if self.is_of_span && LEFT_OUT.iter().any(|prefix| name.starts_with(prefix)) {
            return;
        }
        let mut default = DefaultVisitor::new(self.line.by_ref(), take(&mut self.is_empty));
        record(&mut default);
        self.result = self.result.and(default.finish());
    }
}

impl Visit for Shown<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        // Every call's span has these two, whether or not anything is logged in it, and the default formatter is slow.
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-';
        if matches!(field.name(), "skill" | "tool") && value.bytes().all(is_plain) {
            let space = if take(&mut self.is_empty) { "" } else { " " };
            let parts = [space, field.name(), "=\"", value, "\""];
            self.result = self
                .result
                .and(parts.iter().try_for_each(|part| self.line.write_str(part)));
        } else {
            self.write_by_default(field, |default| default.record_str(field, value));
        }
    }

    fn record_error(&mut self, field: &Field, value: &(dyn std::error::Error + 'static)) {
        self.write_by_default(field, |default| default.record_error(field, value));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.write_by_default(field, |default| default.record_debug(field, value));
    }
}
