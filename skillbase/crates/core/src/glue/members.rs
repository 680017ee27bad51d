//! Putting a skill's members together.

use super::chain::chain;
use crate::{Config, Definition, Reply, Run, ToolError};

/// [`Run::new`], under a name that completes the compiler's error for a future that is not `Send`.
pub fn drop_what_is_not_send_before_each_await<'a>(
    future: impl Future<Output = Result<Reply, ToolError>> + Send + 'a,
) -> Run<'a> {
    Run::new(future)
}

chain!(ByConfig, ByDefault, ByValue);

pub fn construction<S>() -> ByConfig<S> {
    ByConfig::LINK
}

impl<S: Config + Send + Sync + 'static> ByConfig<S> {
    pub fn apply(&self, definition: Definition<S>) -> Definition<S> {
        definition
            .config::<S>()
            .setup(|setup| async move { setup.config() })
    }
}

impl<S: Default + Send + Sync + 'static> ByDefault<S> {
    pub fn apply(&self, definition: Definition<S>) -> Definition<S> {
        definition.setup(|_| async { Ok(S::default()) })
    }
}

impl<S> ByValue<S> {
    pub fn apply(&self, definition: Definition<S>) -> Definition<S> {
        definition
    }
}

/// The members of a `#[tool_group]` block.
pub struct Group<S>(pub fn(Definition<S>) -> Definition<S>);

/// Stands in for a group that a skill lists and no block defines.
pub struct NoSuchGroup;

#[diagnostic::on_unimplemented(
    message = "`{Skill}` has no tool group of this name",
    label = "not defined",
    note = "put `#[tool_group(the_name)]` on an impl block of `{Skill}`, or remove the name from `groups`"
)]
pub trait GroupOf<Skill> {
    fn add_to(self, definition: Definition<Skill>) -> Definition<Skill>;
}

#[diagnostic::do_not_recommend]
impl<S> GroupOf<S> for Group<S> {
    fn add_to(self, definition: Definition<S>) -> Definition<S> {
        self.0(definition)
    }
}

pub fn with_group<S>(definition: Definition<S>, group: impl GroupOf<S>) -> Definition<S> {
    group.add_to(definition)
}

/// The body of a stand-in impl, which is only emitted beside a compile error.
pub fn stub<T>() -> T {
    unreachable!("a program with a macro error was compiled")
}

chain!(IsSync, MaybeSync);

/// A type that is neither `Send` nor `Sync` is told only of one, since the same change fixes both.
pub fn sharing<S>() -> IsSync<S> {
    IsSync::LINK
}

impl<S: Sync> IsSync<S> {
    pub fn use_arc_and_mutex_in_a_skill<T: Send>(&self) {}
}

impl<S> MaybeSync<S> {
    pub fn use_arc_and_mutex_in_a_skill<T: Sync>(&self) {}
}
