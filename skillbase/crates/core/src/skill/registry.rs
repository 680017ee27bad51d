//! Every skill that is linked into the program, found by name.
//!
//! `#[skill]` registers a skill by itself, and [`register_skill!`](crate::register_skill) does so for one that is
//! written by hand. A crate that no code mentions is not linked, so name it with `use that_crate as _;`.

use super::{SkillError, SkillInfo};
use crate::util::text::{excerpt, same_name, suggest};

/// A linked skill, and where it was defined.
#[doc(hidden)]
#[derive(Debug)]
pub struct Registration {
    pub info: fn() -> SkillInfo,
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
}

inventory::collect!(Registration);

impl Registration {
    fn is_built_in(&self) -> bool {
        self.module.split("::").next() == Some("skillbase_builtin")
    }
}

/// Puts a type that implements [`Skill`](crate::Skill) by hand in the [`registry`](crate::registry).
#[macro_export]
macro_rules! register_skill {
    ($skill:ty) => {
        $crate::__private::register!($crate::SkillInfo::of::<$skill>);
    };
}

/// Registers the skill that the function `$info` gives.
#[doc(hidden)]
#[macro_export]
macro_rules! __register {
    ($info:expr) => {
        #[allow(deprecated)]
        const _: () = {
            $crate::__private::submit! {
                $crate::registry::Registration {
                    info: $info,
                    module: ::core::module_path!(),
                    file: ::core::file!(),
                    line: ::core::line!(),
                }
            }
        };
    };
}

/// The registrations that are not shadowed, by name.
fn visible() -> Vec<(SkillInfo, &'static Registration)> {
    let all: Vec<_> = inventory::iter::<Registration>
        .into_iter()
        .map(|entry| ((entry.info)(), entry))
        .collect();
    let is_shadowed = |(info, entry): &&(SkillInfo, &Registration)| {
        entry.is_built_in()
            && all
                .iter()
                .any(|(other, by)| !by.is_built_in() && same_name(other.name(), info.name()))
    };
    let mut visible: Vec<_> = all
        .iter()
        .filter(|entry| !is_shadowed(entry))
        .cloned()
        .collect();
    visible.sort_by(|(a, first), (b, second)| {
        (a.name(), first.file, first.line).cmp(&(b.name(), second.file, second.line))
    });
    visible
}

/// Every linked skill, by name. A skill of yours hides a built-in one of its name.
pub fn skills() -> Vec<SkillInfo> {
    visible().into_iter().map(|(info, _)| info).collect()
}

/// The linked skill of a name, in which `_` and `-` count as equal.
///
/// # Errors
///
/// If there is none, or more than one.
pub fn find(name: &str) -> Result<SkillInfo, SkillError> {
    let visible = visible();
    let found: Vec<_> = visible
        .iter()
        .filter(|(info, _)| same_name(info.name(), name))
        .collect();
    let problem = match found[..] {
        [(only, _)] => return Ok(only.clone()),
        [] => format!(
            "there is no skill named `{}`; {} A built-in skill needs its feature, a generic one needs the key `register`, and one \
             from another crate needs `use that_crate as _;` to be linked",
            excerpt(name),
            crate::util::text::sentence(&suggest(
                name,
                visible.iter().map(|(info, _)| info.name()),
                "linked skills"
            )),
        ),
        _ => {
            let places: Vec<String> = found
                .iter()
                .map(|(_, at)| format!("`{}` ({}:{})", at.module, at.file, at.line))
                .collect();
            format!(
                "the name `{name}` is taken by skills in {}; add one by type, with `SkillSpec::of`",
                places.join(" and ")
            )
        }
    };
    Err(SkillError::new([problem]))
}
