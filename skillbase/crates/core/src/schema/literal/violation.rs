//! Where a value breaks a schema, and how.

use serde_json::Value;

use crate::schema::keywords::type_of_value;
use crate::util::text::{cut, echo};

#[derive(Debug)]
pub(crate) struct Violation<'a> {
    /// The path from the inside out, since it is built as the violation travels up.
    steps: Vec<Step<'a>>,
    problem: Problem<'a>,
    pub(crate) found: &'a Value,
}

#[derive(Debug)]
pub(super) enum Step<'a> {
    Key(&'a str),
    Index(usize),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Problem<'a> {
    /// A keyword and its value.
    Breaks(&'a str, &'a Value),
    Missing,
    Forbidden,
    BadKey(&'a Value),
    FitsSeveral,
    TooIntricate,
}

impl<'a> Violation<'a> {
    pub(super) fn new(problem: Problem<'a>, found: &'a Value) -> Self {
        Self {
            steps: Vec::new(),
            problem,
            found,
        }
    }

    pub(super) fn under(mut self, step: Step<'a>) -> Self {
        self.steps.push(step);
        self
    }

    /// Of several forms, the one that a value gets furthest into is the likeliest to have been meant.
    pub(super) fn progress(&self) -> (usize, bool) {
        let is_other_form = matches!(self.problem, Problem::Breaks("type" | "const" | "enum", _));
        (self.steps.len(), !is_other_form)
    }

    /// The path to the value, such as `items[1].quantity`.
    pub(crate) fn path(&self) -> String {
        let steps = self.steps.iter().rev().map(|step| match step {
            Step::Key(key) => format!(".{}", echo(key)),
            Step::Index(index) => format!("[{index}]"),
        });
        let path: String = steps.collect();
        path.strip_prefix('.').unwrap_or(&path).to_owned()
    }

    /// Whether it is [`found`](Self::found) that is wrong, rather than its key or its absence.
    pub(crate) fn is_of_value(&self) -> bool {
        matches!(self.problem, Problem::Breaks(..))
    }

    /// What is wrong, without quoting the value.
    pub(crate) fn problem(&self) -> String {
        let short = |schema: &Value| cut(&schema.to_string(), 200).into_owned();
        match self.problem {
            Problem::Breaks("type", types) => {
                let found = type_of_value(self.found);
                format!("expected the type {}, not \"{found}\"", short(types))
            }
            Problem::Breaks(keyword, limit) => {
                format!("expected a value that fits \"{keyword}\": {}", short(limit))
            }
            Problem::Missing => "missing".to_owned(),
            Problem::Forbidden => "no value is taken here; leave it out".to_owned(),
            Problem::BadKey(names) => format!("unknown key; keys must fit {}", short(names)),
            Problem::FitsSeveral => {
                "fits more than one of the allowed forms; it must fit only one".to_owned()
            }
            Problem::TooIntricate => "too intricate to check; send less at once".to_owned(),
        }
    }
}
