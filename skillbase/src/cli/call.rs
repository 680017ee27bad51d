//! `call`.

use serde_json::{Value, json};

use super::command::Call;
use super::flags::Flags;
use super::list;
use super::output::{Failure, print, warn};
use super::questions::how_to_answer;
use crate::hosting::Cause;
use crate::hosting::text::{DONE, excerpt, one_line, same_name, suggest};
use crate::{Abilities, AgentBuilder, CallError, CallErrorKind, Media, Reply, Session, ToolInfo};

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
            crate::hosting::text::sentence(&suggest(
                name,
                tools.iter().map(ToolInfo::name),
                "tools"
            ))
        ))),
    }
}

pub(super) async fn call(session: &Session, options: &Call) -> Result<(), Failure> {
    let (name, words) = options.tool_and_words();
    let mut flags = Flags::read(words, session.tool(name).await?.as_ref())?;
    flags.given.approves |= options.yes;
    flags
        .given
        .answers
        .splice(0..0, options.answers.all.clone());
    let arguments = flags.arguments().await?;
    let outcome = flags
        .given
        .run(session, |options| {
            session.call_with(name, arguments, options)
        })
        .await;
    match (outcome, options.json || flags.wants_json) {
        (Ok(reply), true) => print(reply_json(&reply)),
        (Ok(reply), false) => print_reply(&reply),
        (Err(error), as_json) => Err(failure(&error, as_json)),
    }
}

pub(super) fn failure(error: &CallError, as_json: bool) -> Failure {
    if as_json {
        let mut json = json!({ "ok": false, "kind": error.kind(), "error": error.to_string() });
        if let Some(pending) = error.waiting_call() {
            json["questions"] = json!(pending.questions());
        }
        return Failure::plain(1, json);
    }
    match error.waiting_call() {
        Some(pending) => {
            let hints: String = pending.questions().iter().map(how_to_answer).collect();
            let told = format!("{error}{hints}");
            Failure::plain(1, told.lines().map(one_line).collect::<Vec<_>>().join("\n"))
        }
        // The cause itself is not printed, since a model may be what reads this.
        None if error.cause() == Cause::Internal => Failure::plain(
            1,
            format!("{error}\nSet SKILLBASE_LOG=warn to see the cause."),
        ),
        None if error.kind() == CallErrorKind::Forbidden => Failure::plain(
            1,
            format!("{error}\nIt needs a higher `--access`, given before the command."),
        ),
        None => Failure::plain(1, error),
    }
}

fn print_reply(reply: &Reply) -> Result<(), Failure> {
    print(if *reply == Reply::new() {
        DONE
    } else {
        reply.note_if_empty().unwrap_or(reply.text())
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
    reply.page().into_iter().for_each(warn);
    Ok(())
}

fn reply_json(reply: &Reply) -> Value {
    let actions = reply
        .actions()
        .iter()
        .map(|one| json!({ "host": one.host(), "name": one.name(), "payload": one.payload() }));
    let links = reply
        .links()
        .iter()
        .map(|(uri, name)| json!({ "uri": uri, "name": name }));
    let mut json = json!({ "ok": true, "text": reply.text(), "verbatim": reply.as_verbatim(), "data": reply.data(), "media": media_json(reply.media()), "actions": Value::from_iter(actions) });
    if links.len() > 0 {
        json["links"] = links.collect();
    }
    if let Some(page) = reply.page() {
        json["page"] = json!(page);
    }
    json
}

pub(super) fn media_json(media: &[Media]) -> Value {
    let entry = |media: &Media| {
        let mut entry = json!({ "mime": media.mime(), "base64": media.base64() });
        for (key, value) in [("name", media.name()), ("uri", media.uri())] {
            if let Some(value) = value {
                entry[key] = value.into();
            }
        }
        entry
    };
    media.iter().map(entry).collect()
}
