//! Which terms each tool of one instance has, and in which of its fields.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::terms::{for_each_compound, for_each_term, search_terms};
use crate::skill::SkillInfo;
use crate::tool::ToolInfo;

/// A count for each field of a tool: its names, its description, its parameters, and what people say to ask for it.
pub(super) type Counts = [u32; FIELDS];
pub(super) const FIELDS: usize = 4;
const MIN_JOINED_LETTERS: usize = 7;

#[derive(Default)]
pub(in crate::catalog) struct Index {
    /// The tools that have a term, by their index in the instance.
    pub(super) postings: HashMap<String, Vec<(usize, Counts)>>,
    /// How many terms each tool has.
    pub(super) lengths: Vec<Counts>,
    /// The terms of the skill itself, which all its tools share.
    pub(super) shared: HashSet<String>,
    /// The words of names that may be several run together, such as `getweather`, each with its tool.
    pub(super) joined: Vec<(usize, String)>,
}

impl Index {
    pub(in crate::catalog) fn new(key: &str, skill: &SkillInfo, tools: &[ToolInfo]) -> Self {
        let mut index = Self::default();
        let phrases = skill
            .parts()
            .phrases
            .to_expect(None)
            .into_iter()
            .map(String::as_str);
        for text in [key, skill.description()].into_iter().chain(phrases) {
            for_each_term(text, |term| _ = index.shared.insert(term));
        }
        tools.iter().for_each(|tool| index.add(tool));
        index
    }

    fn add(&mut self, tool: &ToolInfo) {
        let (mut counts, mut length) = (HashMap::<String, Counts>::new(), Counts::default());
        for (field, texts) in fields(tool).into_iter().enumerate() {
            for text in texts {
                for_each_term(text, |term| {
                    counts.entry(term).or_default()[field] += 1;
                    length[field] += 1;
                });
            }
        }
        let name = tool.name().replace('_', " ");
        for_each_compound(&name, |term| counts.entry(term).or_default()[0] = 1);
        // A word that the tool's description has too is a real one.
        let is_unknown = |word: &&str| {
            search_terms(word)
                .iter()
                .all(|term| counts.get(term).is_none_or(|counts| counts[1] == 0))
        };
        let words = name
            .split([' ', '-'])
            .filter(|word| word.len() >= MIN_JOINED_LETTERS)
            .filter(is_unknown);
        self.joined
            .extend(words.map(|word| (self.lengths.len(), word.to_lowercase())));
        for (term, counts) in counts {
            self.postings
                .entry(term)
                .or_default()
                .push((self.lengths.len(), counts));
        }
        self.lengths.push(length);
    }
}

fn fields(tool: &ToolInfo) -> [Vec<&str>; FIELDS] {
    let mut parameters = Vec::new();
    words_of_schema(tool.schema(), &mut parameters);
    let phrases = tool
        .phrases_by_language()
        .to_expect(None)
        .into_iter()
        .map(String::as_str);
    let requests = tool.examples().iter().map(|example| example.request());
    [
        [tool.name()].into_iter().chain(tool.title()).collect(),
        vec![tool.description()],
        parameters,
        phrases.chain(requests).collect(),
    ]
}

/// The names, descriptions and values in a normalized schema, whose depth is limited.
fn words_of_schema<'a>(schema: &'a Value, words: &mut Vec<&'a str>) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        match (keyword.as_str(), value) {
            ("description" | "title" | "const", Value::String(text)) => words.push(text),
            ("enum", Value::Array(values)) => words.extend(values.iter().filter_map(Value::as_str)),
            ("properties" | "$defs", Value::Object(children)) => {
                for (name, child) in children {
                    words.push(name);
                    words_of_schema(child, words);
                }
            }
            ("anyOf" | "oneOf" | "prefixItems", Value::Array(children)) => {
                children
                    .iter()
                    .for_each(|child| words_of_schema(child, words));
            }
            ("items" | "additionalProperties", child) => words_of_schema(child, words),
            _ => {}
        }
    }
}
