//! `read URI` and `prompt NAME`.

use serde_json::{Value, json};

use super::call::{failure, media_json};
use super::command::Answers;
use super::flags::Flags;
use super::list;
use super::output::{Failure, print, print_bytes, warn};
use super::questions::Given;
use crate::hosting::Target;
use crate::hosting::text::{same_name, suggest};
use crate::{CallErrorKind, Catalog, Content, Media, PromptMessage, Session};

pub(super) async fn read(session: &Session, uri: &str, answers: &Answers) -> Result<(), Failure> {
    let given = Given {
        approves: false,
        answers: answers.all.clone(),
    };
    let reply = match given
        .run(session, |options| {
            session.send(Target::Uri(uri.into()), "{}", options)
        })
        .await
    {
        Err(error) if error.kind() == CallErrorKind::Unknown => {
            let known = uris(&session.catalog().await?);
            let fix = suggest(uri, known.iter().map(String::as_str), "resources");
            return Err(Failure::plain(
                1,
                format!("{}; {fix}", error.to_string().trim_end_matches('.')),
            ));
        }
        outcome => outcome.map_err(|error| failure(&error, false))?,
    };
    let later_parts = reply.media().iter().skip(1).map(Media::content);
    [reply.content()]
        .into_iter()
        .chain(later_parts)
        .try_for_each(|content| match content {
            Content::Text(text) => print(text.strip_suffix('\n').unwrap_or(&text)),
            other => print_bytes(other.as_bytes()),
        })
}

fn uris(catalog: &Catalog) -> Vec<String> {
    let of_skills = catalog.skills().flat_map(|instance| {
        let resources = catalog
            .resources_of(instance)
            .iter()
            .chain(catalog.resource_templates_of(instance));
        resources.map(|resource| instance.uri_of(resource))
    });
    of_skills.collect()
}

pub(super) async fn prompt(
    session: &Session,
    name: &str,
    words: &[String],
    answers: &Answers,
) -> Result<(), Failure> {
    let catalog = session.catalog().await?;
    let mut prompts = catalog
        .skills()
        .flat_map(|instance| catalog.prompts_of(instance));
    let prompt = prompts.find(|prompt| same_name(prompt.name(), name));
    let mut flags = Flags::read(words, prompt.map(|prompt| prompt.as_tool()))?;
    if let Some(prompt) = prompt.filter(|_| flags.wants_help) {
        let listed = list::prompt(prompt, "--", 0);
        return print(format_args!(
            "Usage: prompt {name} [JSON | - | --param value ..]\n\n{}",
            listed.trim_end()
        ));
    }
    flags.given.answers.splice(0..0, answers.all.clone());
    let arguments = flags.arguments().await?;
    let outcome = flags
        .given
        .run(session, |options| {
            session.send(Target::Prompt(name.into()), &arguments, options)
        })
        .await;
    let messages = outcome
        .map_err(|error| failure(&error, flags.wants_json))?
        .messages();
    if flags.wants_json {
        return print(
            json!({ "ok": true, "messages": Value::from_iter(messages.iter().map(message_json)) }),
        );
    }
    for media in messages
        .iter()
        .flat_map(PromptMessage::media)
        .filter(|media| media.as_text().is_none())
    {
        warn(format_args!(
            "The {} is not printed; pass `--json` to have it.",
            media.label()
        ));
    }
    match &messages[..] {
        [only] if only.role() == "user" && only.media().is_empty() => print(only.text()),
        all => print(
            all.iter()
                .map(PromptMessage::to_string)
                .collect::<Vec<_>>()
                .join("\n\n"),
        ),
    }
}

fn message_json(message: &PromptMessage) -> Value {
    json!({ "role": message.role(), "text": message.text(), "media": media_json(message.media()) })
}
