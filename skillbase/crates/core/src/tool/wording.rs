//! The words of a question, in which `{name}` stands for one of the tool's arguments.

use serde_json::Value;

use crate::arguments::Signature;
use crate::util::text::{one_line, suggest};

pub(crate) struct Wording(Vec<Part>);

enum Part {
    Text(String),
    /// A parameter's name, and its default.
    Argument(String, Value),
}

impl Wording {
    pub(super) fn new(text: &str, signature: &Signature) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("a question has no words; write what the user is to be asked".to_owned());
        }
        let (mut parts, mut rest) = (Vec::new(), text);
        while let Some(at) = rest.find(['{', '}']) {
            let (before, brace) = rest.split_at(at);
            parts.push(Part::Text(before.to_owned()));
            rest = if brace.starts_with("{{") || brace.starts_with("}}") {
                parts.push(Part::Text(brace[..1].to_owned()));
                &brace[2..]
            } else {
                let (name, after) = brace
                    .strip_prefix('{')
                    .and_then(|inside| inside.split_once('}'))
                    .ok_or("a question has a lone brace; write `{{` or `}}` to show one")?;
                parts.push(argument(name, signature)?);
                after
            };
        }
        parts.push(Part::Text(rest.to_owned()));
        Ok(Self(parts))
    }

    /// An argument is kept on its line, so that a model cannot write what seems to be the rest of the question.
    pub(crate) fn fill(&self, arguments: &Value) -> String {
        let show = |part: &Part| match part {
            Part::Text(text) => text.clone(),
            Part::Argument(name, default) => match arguments.get(name).unwrap_or(default) {
                Value::Null => "(none)".to_owned(),
                Value::String(text) => one_line(text),
                other => one_line(&other.to_string()),
            },
        };
        self.0.iter().map(show).collect()
    }
}

fn argument(name: &str, signature: &Signature) -> Result<Part, String> {
    let properties = signature.properties();
    if signature.rule_of(name).is_none() {
        let known = properties
            .into_iter()
            .flat_map(|all| all.keys())
            .map(String::as_str);
        return Err(format!(
            "a question names `{{{name}}}`, which is not a parameter; {}",
            suggest(name, known, "parameters")
        ));
    }
    let default = properties
        .and_then(|all| all.get(name)?.get("default"))
        .cloned();
    Ok(Part::Argument(name.to_owned(), default.unwrap_or_default()))
}
