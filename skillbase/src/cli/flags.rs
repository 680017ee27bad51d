//! The words after `call TOOL` or `prompt NAME`, read by the types of its parameters.

use serde_json::Value;

use super::command::Options;
use super::input::read_all;
use super::output::Failure;
use super::questions::{Given, parse_answer};
use crate::ToolInfo;
use crate::arguments::read_as_declared;
use crate::schema::rules::{Rule, Rules};
use crate::text::{excerpt, same_name};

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
            let Some((name, rule, rules)) = declared else {
                // The agent names the parameter that was meant.
                flags.pairs.push((
                    name.to_owned(),
                    attached
                        .or_else(|| words.next_if(|next| !next.starts_with("--")))
                        .into(),
                ));
                continue;
            };
            let text = match rules.without_null(rule) {
                Rule::Boolean => attached
                    .or_else(|| words.next_if(|next| !next.starts_with('-')))
                    .or(Some("true")),
                _ => attached.or_else(|| words.next()),
            };
            flags.add(
                name,
                text.ok_or_else(|| Failure::usage(format!("`{word}` needs a value")))?,
                rule,
                rules,
            );
        }
        match &flags.whole {
            Some(word) if !flags.pairs.is_empty() => Err(mixed(word)),
            _ => Ok(flags),
        }
    }

    /// An array is given as JSON, or an item at a time.
    fn add(&mut self, name: String, text: &str, rule: &Rule, rules: &Rules) {
        let array = match rules.without_null(rule) {
            Rule::Array(_) if text == "null" && matches!(rule, Rule::Union(_)) => {
                return self.pairs.push((name, Value::Null));
            }
            Rule::Array(array) if !text.trim_start().starts_with('[') => array,
            _ => return self.pairs.push((name, read_as_declared(text, rule, rules))),
        };
        match self.pairs.iter_mut().find(|(known, _)| *known == name) {
            Some((_, Value::Array(items))) => items.push(read_as_declared(
                text,
                &rules[array.item(items.len())],
                rules,
            )),
            _ => self.pairs.push((
                name,
                vec![read_as_declared(text, &rules[array.item(0)], rules)].into(),
            )),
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

fn declared<'a>(tool: &'a ToolInfo, flag: &str) -> Option<(String, &'a Rule, &'a Rules)> {
    let signature = tool.signature();
    let names = || {
        signature
            .properties()
            .into_iter()
            .flat_map(|properties| properties.keys())
            .map(String::as_str)
    };
    let name = names()
        .find(|name| *name == flag)
        .or_else(|| names().find(|name| same_name(name, flag)));
    let name = name.or((!["help", "json", "yes", "answer"].contains(&flag)).then_some(flag))?;
    Some((
        name.to_owned(),
        signature.rule_of(name)?,
        &signature.schema.rules,
    ))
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
