//! Which skill to add, and how.

use std::fmt;
use std::sync::Arc;

use serde_json::Value;

use super::{Definition, Skill, SkillError, SkillInfo, State, registry};
use crate::session::Access;

/// A skill to add, with its configuration and any changes to its tools.
///
/// ```
/// use skillbase::{Access, SkillSpec, serde_json::json};
///
/// let spec = SkillSpec::new("weather").config(json!({ "units": "celsius" })).prefix("home").access(Access::Guest);
/// ```
#[derive(Clone)]
pub struct SkillSpec {
    pub(crate) source: Source,
    pub(crate) config: Value,
    pub(crate) prefix: Option<String>,
    pub(crate) renames: Vec<(String, String)>,
    pub(crate) only: Option<Vec<String>>,
    pub(crate) access: Option<Access>,
    /// The place in a configuration file that it came from, for errors.
    pub(crate) origin: Option<String>,
}

#[derive(Clone)]
pub(crate) enum Source {
    Name(String),
    Type(SkillInfo),
    Value(SkillInfo, State),
}

impl SkillSpec {
    /// The spec of a skill's value, or of its name in the [`registry`].
    pub fn new(skill: impl IntoSkillSpec) -> Self {
        skill.into_skill_spec()
    }

    /// The spec of a skill's type, to be set up when it is added.
    pub fn of<S: Skill>() -> Self {
        Self::from_source(Source::Type(SkillInfo::of::<S>()))
    }

    fn from_source(source: Source) -> Self {
        Self {
            source,
            config: Value::Null,
            prefix: None,
            renames: Vec::new(),
            only: None,
            access: None,
            origin: None,
        }
    }

    /// The configuration, an object.
    #[must_use]
    pub fn config(mut self, config: Value) -> Self {
        self.config = config;
        self
    }

    /// Names every tool `prefix_name`.
    #[must_use]
    pub fn prefix(mut self, prefix: impl Into<String>) -> Self {
        self.prefix = Some(prefix.into());
        self
    }

    /// Gives one tool exactly this name, whatever the prefix.
    #[must_use]
    pub fn rename(mut self, tool: impl Into<String>, to: impl Into<String>) -> Self {
        self.renames.push((tool.into(), to.into()));
        self
    }

    /// Keeps only these tools, by their original names.
    #[must_use]
    pub fn only(mut self, tools: impl IntoIterator<Item: Into<String>>) -> Self {
        self.only
            .get_or_insert_default()
            .extend(tools.into_iter().map(Into::into));
        self
    }

    /// Replaces the skill's access level. A tool that states a higher one of its own keeps that.
    #[must_use]
    pub fn access(mut self, access: Access) -> Self {
        self.access = Some(access);
        self
    }

    /// Names the place that it came from, such as a line of a file. Errors about it start with that.
    #[must_use]
    pub fn origin(mut self, place: impl Into<String>) -> Self {
        self.origin = Some(place.into());
        self
    }

    /// Takes over all that `other` sets, and keeps its own skill. Configurations are merged by their top-level keys.
    pub fn merge(&mut self, other: Self) {
        let mut config = self.config.as_object().cloned().unwrap_or_default();
        config.extend(other.config.as_object().cloned().unwrap_or_default());
        self.config = config.into();
        self.prefix = other.prefix.or(self.prefix.take());
        self.renames.extend(other.renames);
        self.only = other.only.or(self.only.take());
        self.access = other.access.or(self.access);
        self.origin = other.origin.or(self.origin.take());
    }

    /// The skill that this stands for.
    ///
    /// # Errors
    ///
    /// If it is a name that the registry does not have exactly once.
    pub fn info(&self) -> Result<SkillInfo, SkillError> {
        match &self.source {
            Source::Name(name) => registry::find(name),
            Source::Type(info) => Ok(info.clone()),
            Source::Value(info, _) => Ok(info.of_value()),
        }
    }
}

/// Shows no configuration, which may hold keys.
impl fmt::Debug for SkillSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match &self.source {
            Source::Name(name) => name,
            Source::Type(info) | Source::Value(info, _) => info.name(),
        };
        f.debug_struct("SkillSpec")
            .field("name", &name)
            .finish_non_exhaustive()
    }
}

/// What `add_skill` takes: a skill's value or an `Arc` of it, its name, a [`SkillSpec`], or a [`Definition`] without state.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a skill",
    label = "cannot be added",
    note = "put `#[skill(name = \"..\")]` on its type and `#[tool]` on the impl block, or pass a skill's name; a function with `#[skill]` is added by name",
    note = "a generic type with `#[skill]` is one only if it has a `#[tool]` block and each of its `groups`, and their bounds hold"
)]
pub trait IntoSkillSpec {
    /// Makes the spec.
    fn into_skill_spec(self) -> SkillSpec;
}

#[diagnostic::do_not_recommend]
impl<S: Skill> IntoSkillSpec for S {
    fn into_skill_spec(self) -> SkillSpec {
        let info = SkillInfo::of::<S>();
        match info.parts().share.and_then(|share| share(Box::new(self))) {
            Some(state) => SkillSpec::from_source(Source::Value(info, state)),
            None => unreachable!("`S::define` gives a definition of `S`"),
        }
    }
}

/// The agent shares the value with the application, which keeps its own handles.
#[diagnostic::do_not_recommend]
impl<S: Skill + Send + Sync> IntoSkillSpec for Arc<S> {
    fn into_skill_spec(self) -> SkillSpec {
        SkillSpec::from_source(Source::Value(SkillInfo::of::<S>(), self))
    }
}

impl IntoSkillSpec for SkillSpec {
    fn into_skill_spec(self) -> SkillSpec {
        self
    }
}

impl IntoSkillSpec for Definition<()> {
    fn into_skill_spec(self) -> SkillSpec {
        let is_set_up = self.parts.setup.is_some();
        let info = SkillInfo::new(self);
        SkillSpec::from_source(if is_set_up {
            Source::Type(info)
        } else {
            Source::Value(info, Arc::new(()))
        })
    }
}

macro_rules! names {
    ($($name:ty),*) => {$(
        impl IntoSkillSpec for $name {
            fn into_skill_spec(self) -> SkillSpec {
                SkillSpec::from_source(Source::Name(self.into()))
            }
        }
    )*};
}

names!(&str, &String, String);
