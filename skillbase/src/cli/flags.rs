//! The words after `call TOOL` or `prompt NAME`, read by the types of its parameters.

use serde_json::Value;

use super::command::Options;
use super::input::read_all;
use super::output::Failure;
use super::questions::{Given, parse_answer};
use crate::ToolInfo;
use crate::hosting::ValueType;
use crate::hosting::text::{excerpt, same_name};

#[derive(Default)]
pub(super) struct Flags {
    /// The arguments as one word: JSON, or `-`.
    whole: Option<String>,
    /// A list, so that a parameter that is given twice reaches the agent, which refuses it.
    pairs: Vec<(String, Value)>,
    pub(super) wants_help: bool,
    pub(super) wants_json: bool,
    pub(super) given: Given,
}

impl Flags {
    pub(super) fn read(words: &[String], tool: Option<&ToolInfo>) -> Result<Self, Failure> {
        let mut flags = Self::default();
        let mut words = words.iter().map(String::as_str).peekable();
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or((word == "-h").then_some("help")) else {
                if flags.whole.replace(word.to_owned()).is_some() {
                    return Err(mixed(word));
                }
                continue;
            };
            let (name, attached) = flag
                .split_once('=')
                .map_or((flag, None), |(name, value)| (name, Some(value)));
            let declared = tool.and_then(|tool| declared(tool, name));
            let switch = [
                ("help", &mut flags.wants_help),
                ("json", &mut flags.wants_json),
                ("yes", &mut flags.given.approves),
            ];
            if let Some((_, switch)) = switch
                .into_iter()
                .find(|(known, _)| *known == flag && (declared.is_none() || word == "-h"))
            {
                *switch = true;
                continue;
            }
            if name == "answer" && declared.is_none() {
                let answer = parse_answer(attached.or_else(|| words.next()).unwrap_or_default());
                flags
                    .given
                    .answers
                    .push(answer.map_err(|fix| Failure::usage(format!("`--answer`: {fix}")))?);
                continue;
            }
            if declared.is_none() && tool.is_some_and(is_closed) && Options::has(name) {
                return Err(Failure::usage(format!(
                    "`--{name}` is not a parameter of the tool; put it before the command, or see the tool's `--help`"
                )));
            }
            let Some((name, kind)) = declared else {
                // The agent names the parameter that was meant.
                flags.pairs.push((
                    name.to_owned(),
                    attached
                        .or_else(|| words.next_if(|next| !next.starts_with("--")))
                        .into(),
                ));
                continue;
            };
            let text = if kind.is_boolean() {
                attached
                    .or_else(|| words.next_if(|next| !next.starts_with('-')))
                    .or(Some("true"))
            } else {
                attached.or_else(|| words.next())
            };
            let text = text.ok_or_else(|| Failure::usage(format!("`{word}` needs a value")))?;
            flags.add(name, text, &kind);
        }
        match &flags.whole {
            Some(word) if !flags.pairs.is_empty() => Err(mixed(word)),
            _ => Ok(flags),
        }
    }

    /// An array is given as JSON, or an item at a time.
    fn add(&mut self, name: String, text: &str, kind: &ValueType<'_>) {
        let Some(first) = kind.item(0).filter(|_| !text.trim_start().starts_with('[')) else {
            return self.pairs.push((name, kind.read(text)));
        };
        if text == "null" && kind.is_union() {
            return self.pairs.push((name, Value::Null));
        }
        match self.pairs.iter_mut().find(|(known, _)| *known == name) {
            Some((_, Value::Array(items))) => {
                items.push(kind.item(items.len()).unwrap_or(first).read(text))
            }
            _ => self.pairs.push((name, vec![first.read(text)].into())),
        }
    }

    /// The arguments as JSON text, however they were given.
    pub(super) async fn arguments(&self) -> Result<String, Failure> {
        match self.whole.as_deref() {
            Some("-") => read_all().await,
            Some(json) => Ok(json.to_owned()),
            None => Ok(self.object()),
        }
    }

    fn object(&self) -> String {
        let entries: Vec<String> = self
            .pairs
            .iter()
            .map(|(name, value)| format!("{}:{value}", Value::from(name.as_str())))
            .collect();
        format!("{{{}}}", entries.join(","))
    }
}

fn declared<'a>(tool: &'a ToolInfo, flag: &str) -> Option<(String, ValueType<'a>)> {
    let properties = tool.schema()["properties"].as_object();
    let names = || {
        properties
            .into_iter()
            .flat_map(|all| all.keys())
            .map(String::as_str)
    };
    let name = names()
        .find(|name| *name == flag)
        .or_else(|| names().find(|name| same_name(name, flag)));
    let name = name.or((!["help", "json", "yes", "answer"].contains(&flag)).then_some(flag))?;
    Some((name.to_owned(), tool.parameter(name)?))
}

fn mixed(word: &str) -> Failure {
    Failure::usage(format!(
        "unexpected `{}`; give one JSON object in quotes, or `--param value` pairs",
        excerpt(word)
    ))
}

/// Whether it takes no key besides its parameters.
fn is_closed(tool: &ToolInfo) -> bool {
    tool.schema()["additionalProperties"] == false
}
