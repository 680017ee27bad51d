//! A server on stdio.
//!
//! rmcp's own transport queues without limit for a server that hangs, passes over an answer that is not JSON, does not see a
//! server die while its child holds the pipe, and waits for seconds before it ends one.

mod incoming;
mod outbox;

use std::io;
use std::pin::pin;
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::child_process::process_wrap::tokio::{
    self as wrap, ChildWrapper, CommandWrap,
};
use skillbase::Cancellation;
use tokio::process::Command;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use self::outbox::Outbox;

/// How long the last words of a server that has died are waited for.
const LAST_WORDS: Duration = Duration::from_millis(200);
/// How long a server has to exit when its stdin closes. Our own client may kill us half a second after it has asked us to stop.
const AFTER_STDIN: Duration = Duration::from_millis(300);
const AFTER_SIGTERM: Duration = Duration::from_secs(2);
/// How many messages are read ahead. A server that sends more must wait.
const READ_AHEAD: usize = 16;

/// Dropping it ends the server, and whatever that has started.
pub(super) struct Process {
    outbox: Arc<Outbox>,
    incoming: mpsc::Receiver<ServerJsonRpcMessage>,
    stop: Cancellation,
    supervisor: Option<JoinHandle<()>>,
}

impl Process {
    /// Starts a server, which is sent at most `max_calls` requests while it answers none.
    pub(super) fn start(mut command: Command, max_calls: usize) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject).wrap(wrap::KillOnDrop);
        let child = command.spawn()?;
        let group = Group {
            #[cfg(unix)]
            _watchdog: child.id().and_then(skillbase::hosting::Watchdog::of_group),
            child,
        };
        let (outbox, stop) = (Arc::new(Outbox::new(max_calls)), Cancellation::new());
        let (heard, incoming) = mpsc::channel(READ_AHEAD);
        Ok(Self {
            supervisor: Some(tokio::spawn(group.supervise(
                outbox.clone(),
                heard,
                stop.clone(),
            ))),
            outbox,
            incoming,
            stop,
        })
    }
}

impl Transport<RoleClient> for Process {
    type Error = io::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        std::future::ready(self.outbox.add(&message))
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.incoming.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        self.stop.cancel();
        if let Some(supervisor) = self.supervisor.take() {
            supervisor.await?;
        }
        Ok(())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop.cancel();
    }
}

/// A server with all that it has started. Dropping it kills them.
struct Group {
    child: Box<dyn ChildWrapper>,
    #[cfg(unix)]
    _watchdog: Option<skillbase::hosting::Watchdog>,
}

impl Group {
    async fn supervise(
        mut self,
        outbox: Arc<Outbox>,
        heard: mpsc::Sender<ServerJsonRpcMessage>,
        stop: Cancellation,
    ) {
        if let (Some(stdin), Some(stdout)) = (self.child.stdin().take(), self.child.stdout().take())
        {
            let mut reading = pin!(incoming::read(stdout, &outbox, heard));
            let has_died = tokio::select! {
                _ = &mut reading => false,
                () = stop.cancelled() => false,
                _ = outbox.write_to(stdin) => true,
                _ = self.child.inner_mut().wait() => true,
            };
            if has_died {
                _ = timeout(LAST_WORDS, reading).await;
            }
        }
        _ = timeout(AFTER_STDIN, self.child.inner_mut().wait()).await;
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            _ = self.child.signal(SIGTERM);
        }
        _ = timeout(AFTER_SIGTERM, self.child.inner_mut().wait()).await;
        _ = self.child.start_kill();
        _ = timeout(AFTER_SIGTERM, self.child.inner_mut().wait()).await;
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        _ = self.child.start_kill();
    }
}
