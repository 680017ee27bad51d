//! Gives each tool that a description mentions the name that a model calls it by.

use serde_json::Value;

use super::inline::{Link, code_span, method_in};
use super::rewrite_in_schema;

/// The tools of one skill, as descriptions may refer to them.
#[derive(Default)]
pub(crate) struct Links<'a> {
    /// The name of the skill's type, without its module or its arguments.
    pub(crate) skill_type: &'a str,
    pub(crate) tools: Vec<LinkedTool<'a>>,
}

pub(crate) struct LinkedTool<'a> {
    pub(crate) method: &'a str,
    pub(crate) from_trait: Option<&'a str>,
    /// The name that its author gave it.
    pub(crate) own_name: &'a str,
    pub(crate) name: &'a str,
}

impl Links<'_> {
    /// Makes each link to a tool that tool's name, and any other link to a method its label. A tool's own name in backticks
    /// becomes its final name too, unless `is_other` says that the word means something else here.
    pub(crate) fn resolve(&self, description: &str, is_other: impl Fn(&str) -> bool) -> String {
        let (mut text, mut rest) = (String::new(), description);
        while let Some(at) = rest.find(['`', '[']) {
            text.push_str(&rest[..at]);
            rest = &rest[at..];
            let (tool, written, length) = match Link::at(rest, &Vec::new()) {
                Some(link)
                    if rest[..link.length].ends_with(')') && method_in(link.target).is_some() =>
                {
                    (self.linked(link.target), link.label, link.length)
                }
                _ if rest.starts_with('[') => (None, "[".to_owned(), 1),
                _ => {
                    let span = code_span(rest);
                    let word = span.trim_matches('`');
                    let named = self
                        .tools
                        .iter()
                        .find(|tool| tool.own_name == word.trim_end_matches("()"));
                    (
                        named
                            .filter(|_| !is_other(word))
                            .or_else(|| self.linked(word)),
                        span.to_owned(),
                        span.len(),
                    )
                }
            };
            text += &tool.map_or(written, |tool| format!("`{}`", tool.name));
            rest = &rest[length..];
        }
        text + rest
    }

    /// Resolves the links in a schema. A word in backticks there is likelier to be a key or a value than a tool.
    pub(crate) fn resolve_in_schema(&self, schema: &mut Value) {
        rewrite_in_schema(schema, &|text| self.resolve(text, |_| true));
    }

    fn linked(&self, target: &str) -> Option<&LinkedTool<'_>> {
        let (owner, method) = method_in(target)?;
        let is_of_skill = owner == "Self" || owner == self.skill_type;
        let mut tools = self.tools.iter();
        tools.find(|tool| tool.method == method && (is_of_skill || tool.from_trait == Some(owner)))
    }
}
