//! Keeps a child process from outliving this one, however this one ends.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

/// The shell reads until the pipe closes, which the system does even if this process is killed.
const SCRIPT: &str = r#"read _; kill -TERM "-$0" && sleep 1 && kill -KILL "-$0""#;

/// A shell that ends a process group when this process dies. Drop it once the group has ended.
#[derive(Debug)]
pub struct Watchdog(Child);

impl Watchdog {
    /// Watches the group that the process `leader` leads. There is none on a system without `/bin/sh`.
    pub fn of_group(leader: u32) -> Option<Self> {
        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", SCRIPT, &leader.to_string()])
            .env_clear()
            .env("PATH", "/usr/bin:/bin");
        // In a group of its own, it gets no signal that is meant for ours.
        shell
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        shell.spawn().ok().map(Self)
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
