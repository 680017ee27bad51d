//! Sends logs, and the panics of tools, to stderr in a form that keeps secrets out.

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::Environment;

/// Leaves a subscriber that the program has set up itself in place.
pub(super) fn start(environment: &Environment, command: &str) {
    // A model may be what runs `call` and reads its stderr, so the detail of a failure is kept from it there too.
    let level = if command == "call" {
        LevelFilter::OFF
    } else {
        LevelFilter::WARN
    };
    let asked = environment
        .var("SKILLBASE_LOG")
        .and_then(|filter| filter.parse::<Targets>().ok());
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr);
    _ = tracing_subscriber::registry()
        .with(asked.unwrap_or_else(|| Targets::new().with_default(level)))
        .with(lines)
        .try_init();

    let others = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| match panic.location() {
        // The guard that catches this panic logs its text, with secrets redacted.
        Some(place) if crate::agent::is_inside_guard() => tracing::error!("a panic at {place}"),
        _ => others(panic),
    }));
}
