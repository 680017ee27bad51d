//! Standard input.

use std::io::{self, Read};

use super::output::Failure;
use crate::file;

/// Reading stops here. It is far above any limit on arguments, so that the agent's own is the one that is named.
const MAX_STDIN_BYTES: u64 = 256 << 20;

pub(super) async fn read_all() -> Result<String, Failure> {
    let bytes = off_thread(|| {
        let mut bytes = Vec::new();
        io::stdin()
            .lock()
            .take(MAX_STDIN_BYTES)
            .read_to_end(&mut bytes)
            .map(|_| bytes)
    });
    file::decode(&bytes.await??)
        .map(|decoded| decoded.text)
        .map_err(|line| {
            Failure::failed(format!(
                "line {line} of the input is not UTF-8 text; send JSON as UTF-8"
            ))
        })
}

/// Reads on a thread that the runtime does not wait for, so that a signal still ends the process.
pub(super) async fn off_thread<T: Send + 'static>(
    read: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || sender.send(read()).is_ok())?;
    Ok(receiver.await?)
}
