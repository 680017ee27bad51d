//! `call`.

use std::io::{self, IsTerminal, Read};

use serde_json::{Value, json};

use super::command::Call;
use super::flags::Flags;
use super::list;
use super::output::{Failure, print, warn};
use crate::text::{DONE, excerpt, same_name, suggest};
use crate::tool::Cause;
use crate::{
    Abilities, AgentBuilder, CallError, Media, PendingCall, Reply, Session, ToolInfo, file,
};

/// Reading stops here. It is far above any limit on arguments, so that the agent's own is the one that is named.
const MAX_STDIN_BYTES: u64 = 256 << 20;

/// Answers `call TOOL --help` from the skills' definitions, with nothing set up.
pub(super) fn show_help(builder: &AgentBuilder, options: &Call) -> Result<bool, Failure> {
    let (name, words) = options.tool_and_words();
    if !words.iter().any(|word| word == "--help" || word == "-h") {
        return Ok(false);
    }
    let tools = builder.declared_tools();
    let tool = tools.iter().find(|tool| same_name(tool.name(), name));
    match tool {
        _ if !Flags::read(words, tool)?.wants_help => Ok(false),
        Some(tool) => {
            let usage = format!("Usage: call {name} [JSON | - | --param value ..]");
            print(format_args!(
                "{usage}\n\n{}",
                list::tool(tool, "--", 0).trim_end()
            ))?;
            for example in tool.examples() {
                let quoted = example.arguments().to_string().replace('\'', r"'\''");
                print(format_args!(
                    "\nExample: {}\n  call {name} '{quoted}'",
                    example.request()
                ))?;
            }
            Ok(true)
        }
        None => Err(Failure::failed(format!(
            "there is no tool `{}`; {} Others may need a higher `--access`, or be made at setup, which `list` shows.",
            excerpt(name),
            crate::text::sentence(&suggest(name, tools.iter().map(ToolInfo::name), "tools"))
        ))),
    }
}

pub(super) async fn call(session: &Session, options: &Call) -> Result<(), Failure> {
    let (name, words) = options.tool_and_words();
    let flags = Flags::read(words, session.tool(name).await?.as_ref())?;
    let arguments = match flags.whole.as_deref() {
        Some("-") => off_thread(read_stdin).await??,
        Some(json) => json.to_owned(),
        None => flags.object(),
    };
    let mut outcome = session.call(name, arguments).await;
    if let Some(pending) = outcome.as_ref().err().and_then(CallError::pending).cloned()
        && (options.yes || flags.approves || ask(&pending).await?)
    {
        outcome = session.resume(&pending).await;
    }
    match (outcome, options.json || flags.wants_json) {
        (Ok(reply), true) => print(reply_json(&reply)),
        (Ok(reply), false) => print_reply(&reply),
        (Err(error), true) => Err(Failure::plain(
            1,
            json!({ "ok": false, "kind": error.kind(), "error": error.to_string() }),
        )),
        (Err(error), false) if error.pending().is_some() => Err(Failure::plain(
            1,
            format!("{error} Pass `--yes` to give it."),
        )),
        // The cause itself is not printed, since a model may be what reads this.
        (Err(error), false) if error.cause() == Cause::Internal => Err(Failure::plain(
            1,
            format!("{error}\nSet SKILLBASE_LOG=warn to see the cause."),
        )),
        (Err(error), false) => Err(Failure::plain(1, error)),
    }
}

/// Reads on a thread that the runtime does not wait for, so that a signal still ends the process.
async fn off_thread<T: Send + 'static>(
    read: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    std::thread::Builder::new().spawn(move || sender.send(read()).is_ok())?;
    Ok(receiver.await?)
}

fn read_stdin() -> Result<String, Failure> {
    let mut bytes = Vec::new();
    io::stdin()
        .lock()
        .take(MAX_STDIN_BYTES)
        .read_to_end(&mut bytes)?;
    file::decode(&bytes)
        .map(|decoded| decoded.text)
        .map_err(|line| {
            Failure::failed(format!(
                "line {line} of the input is not UTF-8 text; send JSON as UTF-8"
            ))
        })
}

async fn ask(pending: &PendingCall) -> Result<bool, Failure> {
    if !io::stdin().is_terminal() {
        return Ok(false);
    }
    warn(format_args!(
        "Run `{}` with {}? [y/N]",
        pending.tool(),
        pending.arguments()
    ));
    let answer = off_thread(|| io::stdin().lines().next())
        .await?
        .transpose()?
        .unwrap_or_default();
    Ok(["y", "yes"].contains(&answer.trim().to_lowercase().as_str()))
}

fn print_reply(reply: &Reply) -> Result<(), Failure> {
    print(if *reply == Reply::new() {
        DONE
    } else {
        reply.text()
    })?;
    if let Some(words) = reply.as_verbatim().filter(|words| *words != reply.text()) {
        print(words)?;
    }
    reply
        .media()
        .iter()
        .filter_map(Media::as_text)
        .try_for_each(print)?;
    reply.undelivered(&Abilities::new()).for_each(warn);
    Ok(())
}

fn reply_json(reply: &Reply) -> Value {
    let media: Value = reply
        .media()
        .iter()
        .map(|media| {
            let mut entry = json!({ "mime": media.mime(), "base64": media.base64() });
            if let Some(name) = media.name() {
                entry["name"] = name.into();
            }
            entry
        })
        .collect();
    let actions = reply
        .actions()
        .iter()
        .map(|one| json!({ "host": one.host(), "name": one.name(), "payload": one.payload() }));
    json!({ "ok": true, "text": reply.text(), "verbatim": reply.as_verbatim(), "data": reply.data(), "media": media, "actions": Value::from_iter(actions) })
}
