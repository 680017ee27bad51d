//! Reads and writes lines on threads of their own. In the runtime's pool of threads, blocking tools
//! could crowd them out, and a read would keep the process from ending.

use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::sync::Arc;
use std::thread;

use tokio::sync::{mpsc, oneshot};

use super::open_requests::OpenRequest;

pub(super) const MAX_LINE_BYTES: usize = 16 << 20;
/// How much of each end of a longer line is kept, to find its ID in.
const END_BYTES: usize = 1024;
const WAITING_INPUT: usize = 8;
/// While this many lines wait for the client to read them, no more requests are taken.
const WAITING_OUTPUT: usize = 10_000;

pub(super) enum Line {
    Whole(Vec<u8>),
    /// The start and the end of a line that is over the limit.
    TooLong(Vec<u8>),
}

#[derive(Default)]
pub(super) struct Outgoing {
    pub(super) line: Vec<u8>,
    /// Whom to tell once it is written.
    pub(super) written: Option<oneshot::Sender<()>>,
    /// The request that it answers, which keeps its permit until then.
    pub(super) _request: Option<Arc<OpenRequest>>,
}

impl From<String> for Outgoing {
    fn from(line: String) -> Self {
        Self {
            line: line.into_bytes(),
            ..Self::default()
        }
    }
}

/// The lines that have come. Those that came together are handed over together, to spare the threads a wake-up each.
pub(super) struct Incoming {
    batches: mpsc::Receiver<Vec<Line>>,
    batch: std::vec::IntoIter<Line>,
}

impl Incoming {
    /// The next line. If the wait is dropped, no line is lost.
    pub(super) async fn next(&mut self) -> Option<Line> {
        if self.batch.len() == 0 {
            self.batch = self.batches.recv().await?.into_iter();
        }
        self.batch.next()
    }
}

pub(super) fn read_lines(input: Box<dyn Read + Send>) -> io::Result<Incoming> {
    let (sender, batches) = mpsc::channel(WAITING_INPUT);
    let mut input = BufReader::with_capacity(64 << 10, input);
    thread::Builder::new()
        .name("skillbase-stdin".into())
        .spawn(move || {
            loop {
                match read_batch(&mut input) {
                    Ok(batch) => {
                        if batch.is_empty() || sender.blocking_send(batch).is_err() {
                            return;
                        }
                    }
                    Err(error) => return tracing::error!(%error, "standard input cannot be read"),
                }
            }
        })?;
    Ok(Incoming {
        batches,
        batch: Vec::new().into_iter(),
    })
}

/// The next line, and any others that need no wait. It is empty at the end of the input.
fn read_batch(input: &mut BufReader<impl Read>) -> io::Result<Vec<Line>> {
    let mut batch = Vec::from_iter(read_line(input)?);
    while input.buffer().contains(&b'\n') {
        batch.extend(read_line(input)?);
    }
    Ok(batch)
}

fn read_line(input: &mut impl BufRead) -> io::Result<Option<Line>> {
    let mut read_up_to = |limit: usize, line: &mut Vec<u8>| {
        let count = input.take(limit as u64).read_until(b'\n', line)?;
        Ok::<_, io::Error>(count < limit || line.ends_with(b"\n"))
    };
    let mut line = Vec::new();
    if read_up_to(MAX_LINE_BYTES, &mut line)? {
        return Ok((!line.is_empty()).then_some(Line::Whole(line)));
    }
    let mut is_whole = false;
    while !is_whole {
        is_whole = read_up_to(1 << 20, &mut line)?;
        line.drain(END_BYTES..line.len() - END_BYTES);
    }
    Ok(Some(Line::TooLong(line)))
}

pub(super) fn write_lines(output: Box<dyn Write + Send>) -> io::Result<mpsc::Sender<Outgoing>> {
    let (sender, mut lines) = mpsc::channel::<Outgoing>(WAITING_OUTPUT);
    let mut output = BufWriter::new(output);
    thread::Builder::new()
        .name("skillbase-stdout".into())
        .spawn(move || {
            while let Some(outgoing) = lines.blocking_recv() {
                output.write_all(&outgoing.line)?;
                if lines.is_empty() {
                    output.flush()?;
                }
                if let Some(written) = outgoing.written {
                    _ = written.send(());
                }
            }
            Ok::<_, io::Error>(())
        })?;
    Ok(sender)
}
