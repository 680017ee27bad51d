//! The fields of a log line. Those that are there for OpenTelemetry repeat the others, and are left out.

use std::fmt;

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
        write(line, true, fields)
    }

    /// The usual way adds a space even if no field follows it.
    fn add_fields(
        &self,
        line: &mut FormattedFields<Self>,
        fields: &tracing::span::Record<'_>,
    ) -> fmt::Result {
        let is_empty = line.is_empty();
        write(line.as_writer(), is_empty, fields)
    }
}

fn write(line: Writer<'_>, is_empty: bool, fields: impl RecordFields) -> fmt::Result {
    let mut shown = Shown(DefaultVisitor::new(line, is_empty));
    fields.record(&mut shown);
    shown.0.finish()
}

fn is_shown(field: &Field) -> bool {
    !LEFT_OUT
        .iter()
        .any(|prefix| field.name().starts_with(prefix))
}

struct Shown<'a>(DefaultVisitor<'a>);

impl Visit for Shown<'_> {
    fn record_str(&mut self, field: &Field, value: &str) {
        if is_shown(field) {
            self.0.record_str(field, value);
        }
    }

    fn record_error(&mut self, field: &Field, value: &(dyn std::error::Error + 'static)) {
        self.0.record_error(field, value);
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        if is_shown(field) {
            self.0.record_debug(field, value);
        }
    }
}
