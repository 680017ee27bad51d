//! Doc comments as descriptions, and the checks on them.

use crate::description::{Subject, plain_words, split_summary};

pub fn description(comment: &str) -> String {
    plain_words(comment, Subject::Member)
}

/// The description of a skill, which is its first paragraph.
pub fn summary(comment: &str) -> String {
    split_summary(&description(comment)).0
}

pub fn instructions(comment: &str) -> String {
    split_summary(&plain_words(comment, Subject::Instructions)).1
}

/// What a link in a description leads to is told by its type: this one leads to a tool.
pub struct ToolLink;

impl ToolLink {
    pub fn or<T>(self, _: T) -> Self {
        self
    }

    pub fn to_a_method_that_is_no_tool(self) {}
}

/// It may lead to a tool that the compiler cannot see from there.
pub struct UnknownLink;

impl UnknownLink {
    pub fn or<T>(self, other: T) -> T {
        other
    }

    pub fn to_a_method_that_is_no_tool(self) {}
}

/// It leads to no tool. Deprecation is the only warning that a macro can give in stable Rust.
pub struct Link;

impl Link {
    #[deprecated(
        note = "a model reads this description, and cannot call that method; make it a tool, or remove the link"
    )]
    pub fn to_a_method_that_is_no_tool(self) {}
}

/// `#[skill(undocumented_params)]` on a type implements it, since the type's impl block cannot see that key.
#[diagnostic::on_unimplemented(
    message = "this parameter has no description",
    label = "a model would have to guess what it is for",
    note = "put a `///` comment on it, list it under `# Arguments`, or waive that with `undocumented_params`"
)]
pub trait WaivesDescriptions {}

pub fn waived<S: WaivesDescriptions>() {}
