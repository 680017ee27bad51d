//! Agent Skills: folders with a SKILL.md. [`export`] needs no feature; loading needs `skill-files`.

mod export;
mod file_mode;
#[cfg(feature = "skill-files")]
mod load;

pub use self::export::export;
#[cfg(feature = "install")]
pub(crate) use self::export::export_with_options;
#[cfg(feature = "skill-files")]
pub use self::load::{Diagnostic, Scripts, SkillFiles};
