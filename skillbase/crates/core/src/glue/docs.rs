//! Doc comments as descriptions, and the check that a parameter has one.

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

/// `#[skill(undocumented_params)]` on a type implements it, since the type's impl block cannot see that key.
#[diagnostic::on_unimplemented(
    message = "this parameter has no description",
    label = "a model would have to guess what it is for",
    note = "put a `///` comment on it, list it under `# Arguments`, or waive that with `undocumented_params`"
)]
pub trait WaivesDescriptions {}

pub fn waived<S: WaivesDescriptions>() {}
