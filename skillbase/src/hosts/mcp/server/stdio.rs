//! Standard input and output.

use std::{fmt, io};

use rmcp::service::ServerInitializeError;
use tokio::io::{AsyncRead, AsyncWrite};

use super::conversations::Conversations;
use super::handler::{Handler, Shared};
use super::verbatim::Lines;
use crate::Session;

/// The process's standard streams, taken for MCP.
///
/// Needs the feature `mcp`.
///
/// On Unix, all that is printed to stdout from then on, by a tool or a child process, goes to stderr and cannot
/// corrupt the protocol. Elsewhere that cannot be done safely, and tools must not print.
pub struct Stdio {
    input: Box<dyn AsyncRead + Send + Unpin>,
    output: Box<dyn AsyncWrite + Send + Unpin>,
}

impl Stdio {
    /// Takes the streams. Do it before building the agent, in case a setup prints.
    ///
    /// # Errors
    ///
    /// If the streams cannot be duplicated.
    #[cfg(unix)]
    pub fn claim() -> io::Result<Self> {
        use std::fs::File;
        use std::os::fd::AsFd;
        use std::os::unix::fs::FileTypeExt;

        use tokio::net::unix::pipe;

        let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        rustix::stdio::dup2_stdout(io::stderr())?;
        // A child process must not read the client's messages either.
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        let is_pipe = |file: &File| file.metadata().is_ok_and(|file| file.file_type().is_fifo());
        Ok(Self {
            input: if is_pipe(&input) {
                Box::new(pipe::Receiver::from_file(input)?)
            } else {
                Box::new(tokio::fs::File::from_std(input))
            },
            output: if is_pipe(&output) {
                Box::new(pipe::Sender::from_file(output)?)
            } else {
                Box::new(tokio::fs::File::from_std(output))
            },
        })
    }

    /// Takes the streams.
    ///
    /// # Errors
    ///
    /// Never on this system.
    #[cfg(not(unix))]
    pub fn claim() -> io::Result<Self> {
        Ok(Self {
            input: Box::new(tokio::io::stdin()),
            output: Box::new(tokio::io::stdout()),
        })
    }

    /// Serves one client, in `session`, until it closes the stream or `stop` ends.
    ///
    /// # Errors
    ///
    /// If a tool's `meta(mcp = ..)` is malformed, or the client does not open as MCP has it.
    pub async fn serve(self, session: Session, stop: impl Future<Output = ()>) -> io::Result<()> {
        let agent = session.agent();
        let shared = Shared::new(agent, Conversations::in_memory(agent))?;
        let handler = Handler::new(shared.clone(), Some(session));
        let serving = async {
            match rmcp::serve_server(handler, (Lines::new(self.input), self.output)).await {
                Ok(running) => running.waiting().await.map(drop).map_err(io::Error::other),
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(io::Error::other(error)),
            }
        };
        let stopped = async {
            stop.await;
            shared.drain().await;
        };
        tokio::select! {
            outcome = serving => outcome,
            () = stopped => Ok(()),
        }
    }
}

impl fmt::Debug for Stdio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stdio").finish_non_exhaustive()
    }
}
