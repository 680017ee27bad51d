//! A skill's bundled scripts as tools.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::pin::pin;
use std::process::Stdio;
use std::time::Duration;

use process_wrap::tokio::{ChildWrapper, CommandWrap};
use schemars::JsonSchema;
use serde::Deserialize;
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::Command;

use super::contained::contained;
use super::interpreter::Interpreter;
use crate::{CallContext, Cancellation, Tool, ToolError};

const MAX_OUTPUT_BYTES: u64 = 64 << 10;
const OUTPUT_GRACE: Duration = Duration::from_millis(200);

/// Whether the scripts that come with SKILL.md folders can be run.
///
/// Needs the feature `skill-files`.
///
/// A script runs as this program's user, with no sandbox, under the agent's timeout.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scripts {
    /// Scripts can only be read.
    #[default]
    Off,
    /// Each run must be approved.
    WithApproval,
    /// Scripts run whenever a model asks.
    WithoutApproval,
}

#[derive(Deserialize, JsonSchema)]
struct CommandLine {
    /// The script's arguments, one an item. No shell reads them.
    #[serde(default)]
    args: Vec<String>,
}

/// The tool for the file `name`, if that is a script that may run. `taken` has the names of the other scripts.
pub(super) fn tool(
    skill: &str,
    folder: &Path,
    name: &str,
    scripts: Scripts,
    taken: &mut HashSet<String>,
) -> Option<Tool> {
    let (stem, ending) = name
        .strip_prefix("scripts/")
        .filter(|_| scripts != Scripts::Off)?
        .rsplit_once('.')?;
    let interpreter = Interpreter::for_ending(ending)?;
    let mut base = format!("run_{skill}_{stem}").replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    base.truncate(58);
    let tool_name = (1..)
        .map(|n| {
            if n == 1 {
                base.clone()
            } else {
                format!("{base}_{n}")
            }
        })
        .find(|name| !taken.contains(name))?;
    taken.insert(tool_name.clone());

    let (folder, path) = (folder.to_owned(), folder.join(name));
    let handler = move |line: CommandLine, call: CallContext| {
        run(interpreter, folder.clone(), path.clone(), line.args, call)
    };
    let tool = Tool::new(
        tool_name,
        format!("Runs `{name}`, a script of the skill `{skill}`."),
        handler,
    )
    .title(name)
    .open_world();
    Some(if scripts == Scripts::WithApproval {
        tool.approval()
    } else {
        tool
    })
}

async fn run(
    interpreter: Interpreter,
    folder: PathBuf,
    path: PathBuf,
    args: Vec<String>,
    call: CallContext,
) -> Result<String, ToolError> {
    let cannot =
        |why: &dyn std::fmt::Display| ToolError::new(format!("The script cannot be run: {why}."));
    let environment = call.agent().environment();
    let script = contained(&folder, &path).map_err(|error| cannot(&error))?;
    let (program, options) = interpreter
        .find(&script, environment)
        .map_err(|missing| cannot(&missing))?;

    // Node cannot read the `\\?\` that Windows puts before a real path.
    let mut command = Command::new(program);
    command
        .args(options)
        .arg(dunce::simplified(&script))
        .args(args)
        .current_dir(dunce::simplified(&folder))
        .env_clear()
        .envs(environment.for_child());
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true);
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::tokio::ProcessGroup::leader());
    #[cfg(windows)]
    command
        .wrap(process_wrap::tokio::JobObject)
        .wrap(process_wrap::tokio::KillOnDrop);
    let mut group = Group(command.spawn().map_err(|error| cannot(&error))?);
    #[cfg(unix)]
    let _watchdog = group.0.id().and_then(crate::hosting::Watchdog::of_group);

    let ended = Cancellation::new();
    let (out, err) = (
        output(group.0.stdout().take(), &ended),
        output(group.0.stderr().take(), &ended),
    );
    let mut reading = pin!(async { tokio::try_join!(out, err) });
    let mut exit = pin!(async {
        // This waits for the script alone. What it left running would hold the pipes open, and is ended.
        let status = group.0.inner_mut().wait().await;
        drop(group);
        status
    });
    let ((out, err), status) = tokio::select! {
        read = &mut reading => (read?, exit.await?),
        status = &mut exit => {
            ended.cancel();
            (reading.await?, status?)
        }
    };
    let said = if err.is_empty() {
        out
    } else {
        format!("{out}\nOn stderr:\n{err}").trim_start().to_owned()
    };
    if status.success() {
        Ok(said)
    } else {
        Err(ToolError::new(
            format!("The script failed ({status}).\n{said}").trim_end(),
        ))
    }
}

/// Reads to the end. A process that has left the script's group may hold the pipe open, so once the
/// script has `ended`, a moment more is all that it gets.
async fn output(
    stream: Option<impl AsyncRead + Unpin>,
    ended: &Cancellation,
) -> Result<String, ToolError> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        let mut stream = stream.take(MAX_OUTPUT_BYTES + 1);
        let too_late = async {
            ended.cancelled().await;
            tokio::time::sleep(OUTPUT_GRACE).await;
        };
        tokio::select! {
            biased;
            read = stream.read_to_end(&mut bytes) => { read?; }
            () = too_late => {}
        }
    }
    let text = String::from_utf8_lossy(&bytes);
    if bytes.len() as u64 > MAX_OUTPUT_BYTES {
        return Err(ToolError::new(format!(
            "The script was stopped: its output is over {} KiB. It began:\n{text}",
            MAX_OUTPUT_BYTES >> 10
        )));
    }
    Ok(text.trim_end().to_owned())
}

/// A script and what it has started. They are ended when this is dropped, however the call ends.
struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        _ = self.0.start_kill();
    }
}
