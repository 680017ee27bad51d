//! Standard input and output.

use std::fmt;
use std::io::{self, Read, Write};
use std::pin::pin;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::service::ServerInitializeError;
use serde_json::json;
use skillbase::{Cancellation, Secret, Session};

use super::Mcp;
use super::convert::internal;
use super::direct::{Opening, StdioCalls};
use super::handler::Handler;
use super::message::Message;
use super::open_requests::OpenRequests;
use super::shared::Server;
use super::stdio_lines::{Line, read_lines, write_lines};
use super::stdio_reader::Reader;
use super::stdio_transport::{StdioTransport, write};

const FIRST_REQUEST_TIMEOUT: Duration = Duration::from_secs(3);
const LAST_ANSWERS_TIMEOUT: Duration = Duration::from_millis(100);

/// The process's standard streams, taken for MCP.
///
/// Needs the feature `mcp`.
///
/// All that is printed to stdout from then on, by a tool or a child process, goes to stderr and cannot corrupt the protocol.
pub struct Stdio {
    pub(super) input: Box<dyn Read + Send>,
    pub(super) output: Box<dyn Write + Send>,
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

        let input = File::from(io::stdin().as_fd().try_clone_to_owned()?);
        let output = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        rustix::stdio::dup2_stdout(io::stderr())?;
        // A child process must not read the client's messages either.
        rustix::stdio::dup2_stdin(File::open("/dev/null")?)?;
        // A parent may have handed over streams that do not block, and our threads wait on them.
        for stream in [&input, &output] {
            _ = rustix::io::ioctl_fionbio(stream, false);
        }
        Ok(Self {
            input: Box::new(input),
            output: Box::new(output),
        })
    }

    /// Takes the streams. Do it before building the agent, in case a setup prints.
    ///
    /// # Errors
    ///
    /// If the streams cannot be duplicated.
    #[cfg(windows)]
    pub fn claim() -> io::Result<Self> {
        use filedescriptor::{FileDescriptor, StdioDescriptor};

        // A child process inherits the handles that a client gave us, but not their duplicates.
        let take = |original: filedescriptor::Result<FileDescriptor>| {
            original
                .and_then(|original| original.as_file())
                .map_err(io::Error::other)
        };
        let nothing = std::fs::File::open("NUL")?;
        Ok(Self {
            input: Box::new(take(FileDescriptor::redirect_stdio(
                &nothing,
                StdioDescriptor::Stdin,
            ))?),
            output: Box::new(take(FileDescriptor::redirect_stdio(
                &io::stderr(),
                StdioDescriptor::Stdout,
            ))?),
        })
    }

    /// Tells the client why the server cannot start, as the error of its first requests. It waits a few seconds for them.
    ///
    /// # Errors
    ///
    /// If no thread can be started for the streams.
    pub async fn refuse(self, reason: &str) -> io::Result<()> {
        let (mut input, output) = (read_lines(self.input)?, write_lines(self.output)?);
        let error = internal(format_args!(
            "The server cannot start: {}",
            Secret::redact(reason)
        ));
        let answering = async {
            while let Some(Line::Whole(line)) = input.next().await {
                let request = Message::read(&line, |_| false);
                if let Some(id) = request.id {
                    write(
                        output.clone(),
                        format!(
                            "{}\n",
                            json!({ "jsonrpc": "2.0", "id": id, "error": error })
                        )
                        .into(),
                    )
                    .await?;
                    // A client whose probe for a newer protocol fails goes on to the older handshake.
                    if request.method != "server/discover" {
                        break;
                    }
                }
            }
            Ok(())
        };
        tokio::time::timeout(FIRST_REQUEST_TIMEOUT, answering)
            .await
            .unwrap_or(Ok(()))
    }

    /// Serves one client, in `session`, until it closes the stream or `stop` ends. Calls that are
    /// running then are answered, within the agent's shutdown deadline. A client that sends a signal may kill the process
    /// half a second later, so `stop` puts the agent in a [hurry](skillbase::Agent::hurry).
    ///
    /// # Errors
    ///
    /// If a tool's `meta(mcp = ..)` is malformed, the MCP handshake fails, or the last answers do not reach the client in time.
    pub async fn serve(self, session: Session, stop: impl Future<Output = ()>) -> io::Result<()> {
        let server = match Server::new(session.agent(), &Mcp::of(session.agent()), true, None) {
            Ok(server) => server,
            Err(error) => return self.refuse(&error.to_string()).await.and(Err(error)),
        };
        let stopped = Cancellation::new();
        let (agent, cut_short) = (session.agent().clone(), Cancellation::new());
        let (output, opening) = (write_lines(self.output)?, Arc::new(OnceLock::new()));
        let requests = OpenRequests::new();
        let reader = Reader {
            plain_calls: StdioCalls::new(
                server.clone(),
                session.clone(),
                output.clone(),
                opening.clone(),
                requests.clone(),
            ),
            requests,
            server: server.clone(),
            session,
            batches: Default::default(),
        };
        let transport = StdioTransport {
            reader,
            input: read_lines(self.input)?,
            output,
            stop: stopped.clone(),
            cut_short: cut_short.clone(),
            draining: None,
        };
        let mut serving = pin!(async {
            match rmcp::serve_server(Handler::new(server.clone()), transport).await {
                Ok(running) => {
                    opening.get_or_init(|| Opening::of(running.peer()));
                    running.waiting().await.map_err(io::Error::other)?;
                    if cut_short.is_cancelled() {
                        return Err(io::Error::other(
                            "the last answers did not reach the client by the shutdown deadline",
                        ));
                    }
                    Ok(())
                }
                Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
                Err(error) => Err(io::Error::other(error)),
            }
        });
        tokio::select! {
            outcome = &mut serving => return outcome,
            () = stop => stopped.cancel(),
        }
        agent.hurry();
        // A client that has stopped reading must not keep the cleanups from running.
        let last_answers = async {
            server.drain().await;
            tokio::time::sleep(LAST_ANSWERS_TIMEOUT).await;
        };
        tokio::select! {
            outcome = serving => outcome,
            () = last_answers => Ok(()),
        }
    }
}

impl fmt::Debug for Stdio {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stdio").finish_non_exhaustive()
    }
}
