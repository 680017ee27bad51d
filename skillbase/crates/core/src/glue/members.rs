//! Putting a skill's members together.

use std::any::TypeId;

use super::chain::chain;
use crate::{Config, Definition, Reply, Run, Skill, SkillInfo, ToolError};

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
        if definition.parts.setup.is_some() {
            return definition;
        }
        definition
            .config::<S>()
            .setup(|setup| async move { setup.config() })
    }
}

impl<S: Default + Send + Sync + 'static> ByDefault<S> {
    pub fn apply(&self, definition: Definition<S>) -> Definition<S> {
        match (&definition.parts.setup, definition.parts.has_unmarked_new) {
            (Some(_), _) => definition,
            (None, false) => definition.setup(|_| async { Ok(S::default()) }),
            (None, true) => definition.setup(|_| async {
                Err(ToolError::new(
                    "it could be made by `new` or by `Default`; put `#[setup]` on `new`, or on a function that returns \
                     `Self::default()`",
                ))
            }),
        }
    }
}

impl<S> ByValue<S> {
    pub fn apply(&self, definition: Definition<S>) -> Definition<S> {
        definition
    }
}

pub fn with_unmarked_new<S>(mut definition: Definition<S>) -> Definition<S> {
    definition.parts.has_unmarked_new = true;
    definition
}

/// The skill that the name of a generic one stands for. Only here is it known whether its type has a `Default`.
pub fn registered<S: Skill>(construct: fn(Definition<S>) -> Definition<S>) -> SkillInfo {
    SkillInfo::cached(TypeId::of::<Definition<S>>(), || {
        SkillInfo::new(construct(S::define()))
    })
}

/// `#[skill]` on a struct or an enum implements it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has a `#[tool]` block, and no `#[skill]` on its definition",
    label = "not a skill",
    note = "put `#[skill(name = \"..\")]` on the struct or the enum, or on this block",
    note = "if `#[skill]` is on another impl block, make this one a `#[tool_group(..)]`"
)]
pub trait SkillType {}

/// `#[tool]` on an impl block implements it. Its name completes the compiler's error for a second such block.
#[diagnostic::on_unimplemented(
    message = "the skill `{Self}` has no `#[tool]` block",
    label = "has no members",
    note = "put `#[tool(all)]` on its impl block to offer each `pub` method, or `#[tool]` on the block and on each method to offer"
)]
#[allow(non_camel_case_types)]
pub trait a_skill_has_one_tool_block_so_make_the_other_a_tool_group: SkillType + Sized {
    fn add_members(definition: Definition<Self>) -> Definition<Self>;
}

/// A group of a generic type implements it, with a hash of its name. The type's `#[skill]` can require that, which it cannot
/// say of a function.
#[diagnostic::on_unimplemented(
    message = "`{Self}` lacks a tool group that its skill lists",
    note = "put `#[tool_group(the_name)]` on an impl block of `{Self}`, or remove the name from `groups`"
)]
pub trait HasGroup<const NAME: u64>: Sized {
    fn group() -> Group<Self>;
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
