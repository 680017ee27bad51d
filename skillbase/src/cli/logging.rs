//! Sends logs and panics to stderr, without secrets and without ever waiting for a reader.
//!
//! tracing-appender would not do. It can flush only by stopping, and it prints to stdout if its queue is full then.

use std::io::{self, Write};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use super::log_fields::LogFields;
use super::log_filter::LogFilter;
use crate::hosting::report_panics_to;
use crate::{Environment, Secret};

/// While this much waits for stderr's reader, further lines are dropped and counted.
const MAX_WAITING_BYTES: usize = 4 << 20;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

static WAITING_BYTES: AtomicUsize = AtomicUsize::new(0);
static DROPPED_LINES: AtomicUsize = AtomicUsize::new(0);
static QUEUE: LazyLock<Sender<Entry>> = LazyLock::new(|| {
    let (queue, entries) = channel();
    let thread = std::thread::Builder::new().name("skillbase-log".into());
    _ = thread.spawn(move || entries.into_iter().for_each(write_entry));
    queue
});

enum Entry {
    Line(String),
    /// This sender is dropped once all the lines before it are written.
    Flush(#[expect(dead_code, reason = "only its drop counts")] Sender<()>),
}

fn write_entry(entry: Entry) {
    if let Entry::Line(line) = &entry {
        _ = io::stderr().write_all(line.as_bytes());
        WAITING_BYTES.fetch_sub(line.len(), Ordering::Relaxed);
    }
    let dropped = DROPPED_LINES.swap(0, Ordering::Relaxed);
    if dropped > 0 {
        _ = writeln!(
            io::stderr(),
            "{dropped} log lines were dropped: stderr was not read fast enough"
        );
    }
}

fn log(line: &str) {
    if WAITING_BYTES.load(Ordering::Relaxed) >= MAX_WAITING_BYTES {
        DROPPED_LINES.fetch_add(1, Ordering::Relaxed);
        return;
    }
    let line = Secret::redact(line).into_owned();
    WAITING_BYTES.fetch_add(line.len(), Ordering::Relaxed);
    _ = QUEUE.send(Entry::Line(line));
}

/// Waits a moment for the lines that are not written yet.
pub(super) fn flush() {
    if WAITING_BYTES.load(Ordering::Relaxed) > 0 {
        let (sender, written) = channel();
        _ = QUEUE.send(Entry::Flush(sender));
        _ = written.recv_timeout(FLUSH_TIMEOUT);
    }
}

/// The subscriber writes each event in one piece.
struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        log(&String::from_utf8_lossy(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A directive that cannot be read is named and left out, so that the others still hold.
fn read_filter(filter: &str) -> Option<Targets> {
    let filter = filter.replace(char::is_whitespace, "");
    let directives = filter.split(',').filter(|directive| !directive.is_empty());
    let (sound, faulty): (Vec<&str>, Vec<&str>) =
        directives.partition(|directive| directive.parse::<Targets>().is_ok());
    for directive in faulty {
        log(&format!(
            "SKILLBASE_LOG: `{directive}` is ignored; write a level (off, error, warn, info, debug or trace) or NAME=LEVEL\n"
        ));
    }
    if sound.is_empty() {
        return None;
    }
    sound.join(",").parse().ok()
}

/// Leaves a subscriber that the program has set up itself in place.
pub(super) fn start(environment: &Environment, is_quiet: bool) {
    let level = if is_quiet {
        LevelFilter::OFF
    } else {
        LevelFilter::WARN
    };
    let asked = environment
        .var("SKILLBASE_LOG")
        .and_then(|filter| read_filter(&filter));
    _ = tracing_subscriber::registry()
        .with(
            tracing_subscriber::fmt::layer()
                .fmt_fields(LogFields)
                .with_writer(|| LogWriter),
        )
        .with(LogFilter(
            asked.unwrap_or_else(|| Targets::new().with_default(level)),
        ))
        .try_init();

    report_panics_to(|line| {
        log(line);
        flush();
    });
}
