//! Why skills could not be added or removed.

use std::fmt;

use crate::secret::Secret;

/// Why skills could not be added or removed. It lists every problem that was found, each with its fix.
#[derive(Clone, PartialEq, Eq)]
pub struct SkillError {
    problems: Vec<String>,
}

impl SkillError {
    pub(crate) fn new(problems: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self {
            problems: problems
                .into_iter()
                .map(|problem| Secret::redact(problem.as_ref()).into_owned())
                .collect(),
        }
    }

    /// The problems of one skill.
    pub(crate) fn of(skill: &str, problems: impl IntoIterator<Item: fmt::Display>) -> Self {
        Self::new(
            problems
                .into_iter()
                .map(|problem| format!("skill `{skill}`: {problem}")),
        )
    }

    /// These problems, each after the place in a file that it comes from.
    pub(crate) fn at(self, origin: Option<&str>) -> Self {
        let Some(origin) = origin else { return self };
        Self::new(
            self.problems
                .iter()
                .map(|problem| format!("{origin}: {problem}")),
        )
    }

    /// The problems, one an entry.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }
}

impl fmt::Display for SkillError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.problems[..] {
            [only] => f.write_str(only),
            all => {
                write!(f, "{} problems:", all.len())?;
                all.iter()
                    .try_for_each(|problem| write!(f, "\n- {problem}"))
            }
        }
    }
}

/// Shows the same as `Display`, since `unwrap` and a `main` that returns an error use `Debug`.
impl fmt::Debug for SkillError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for SkillError {}
