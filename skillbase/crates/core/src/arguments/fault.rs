//! What is wrong with a set of arguments, and where.

use std::fmt;

use crate::secret::redact;
use crate::util::text::{cut, echo, echo_up_to};

/// The most faults that a message lists. The rest are only counted.
const LISTED: usize = 20;
const MAX_PATH_CHARS: usize = 200;

/// One thing that is wrong with a call's arguments.
#[derive(Clone, Debug, PartialEq, Eq)]
#[doc(alias = "ValidationError")]
pub struct Fault {
    path: String,
    problem: String,
    /// What came, kept apart so that it can be withheld.
    found: Option<String>,
    is_missing: bool,
}

impl Fault {
    pub(crate) fn new(path: impl fmt::Display, problem: impl Into<String>) -> Self {
        Self {
            path: cut(&path.to_string(), MAX_PATH_CHARS).into_owned(),
            problem: problem.into(),
            found: None,
            is_missing: false,
        }
    }

    /// The fault of a required value that was left out.
    pub(crate) fn missing(path: impl fmt::Display, expected: &str) -> Self {
        Self {
            is_missing: true,
            ..Self::new(path, format!("missing; expected {expected}"))
        }
    }

    pub(crate) fn is_missing(&self) -> bool {
        self.is_missing
    }

    pub(crate) fn found(mut self, found: String) -> Self {
        self.found = Some(found);
        self
    }

    /// Where the fault is, such as `items[1].quantity`; empty for the arguments as a whole.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether the fault is in the value at `key`.
    pub(crate) fn is_under(&self, key: &str) -> bool {
        self.path
            .strip_prefix(key)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
    }

    pub(crate) fn withhold_value(&mut self) {
        self.found = None;
    }

    pub(crate) fn set_problem(&mut self, problem: String) {
        self.problem = problem;
    }

    pub(crate) fn extend_problem(&mut self, more: &str) {
        self.problem.push_str(more);
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.problem)?;
        self.found
            .iter()
            .try_for_each(|found| write!(f, ", got {found}"))
    }
}

/// The faults of one set of arguments.
#[derive(Debug, Default)]
pub(crate) struct Faults {
    pub(crate) listed: Vec<Fault>,
    unlisted: usize,
    /// Whether one of them is of a value that has the right type, and is outside a limit.
    pub(super) breaks_a_limit: bool,
}

impl Faults {
    /// Takes a closure so that faults past the cap cost nothing to word.
    pub(crate) fn add(&mut self, fault: impl FnOnce() -> Fault) {
        if self.listed.len() < LISTED {
            self.listed.push(fault());
        } else {
            self.unlisted += 1;
        }
    }

    pub(crate) fn extend(&mut self, more: Self) {
        self.unlisted += more.unlisted;
        self.breaks_a_limit |= more.breaks_a_limit;
        more.listed.into_iter().for_each(|fault| self.add(|| fault));
    }

    pub(crate) fn count(&self) -> usize {
        self.listed.len() + self.unlisted
    }
}

impl From<Fault> for Faults {
    fn from(fault: Fault) -> Self {
        Self {
            listed: vec![fault],
            ..Self::default()
        }
    }
}

impl fmt::Display for Faults {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.listed
            .iter()
            .try_for_each(|fault| write!(f, "\n- {fault}"))?;
        match self.unlisted {
            0 => Ok(()),
            more => write!(f, "\n- and {more} more"),
        }
    }
}

/// A place in the arguments, as a list on the stack that is only worded when something is wrong there.
#[derive(Clone, Copy)]
pub(crate) enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root => Ok(()),
            Self::Key(parent, "") => write!(f, "{parent}[\"\"]"),
            Self::Key(Self::Root, key) => f.write_str(&echo(key)),
            Self::Key(parent, key) => write!(f, "{parent}.{}", echo(key)),
            Self::Index(parent, index) => write!(f, "{parent}[{index}]"),
        }
    }
}

/// Arguments did not decode as they were sent.
///
/// Hand it back with `?`: the agent then repairs the arguments and tries again, or explains them to the model.
pub struct Mismatch {
    path: String,
    problem: String,
}

impl Mismatch {
    pub(crate) fn new(path: String, error: &serde_json::Error) -> Self {
        Self {
            path,
            problem: without_position(error),
        }
    }

    /// The better explanation: `faults`, if one of them is where the type refused a value, or else its own.
    pub(crate) fn explained_by(&self, faults: Faults) -> Faults {
        let own = self.to_fault();
        let is_cause = |fault: &Fault| own.path.is_empty() || fault.is_under(&own.path);
        if faults.listed.iter().any(is_cause) {
            faults
        } else {
            own.into()
        }
    }

    /// Worded only on demand, since most mismatches are repaired and never read.
    pub(crate) fn to_fault(&self) -> Fault {
        let path = echo_up_to(self.path.trim_start_matches('.'), MAX_PATH_CHARS);
        Fault::new(
            path.replace(char::is_control, " "),
            echo_up_to(&self.problem, 300),
        )
    }
}

impl fmt::Display for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&redact(&self.to_fault().to_string()))
    }
}

impl fmt::Debug for Mismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Mismatch").field(&self.to_string()).finish()
    }
}

impl std::error::Error for Mismatch {}

/// A position in repaired text would only mislead.
fn without_position(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let position = format!(" at line {} column {}", error.line(), error.column());
    message
        .strip_suffix(&position)
        .unwrap_or(&message)
        .to_owned()
}
