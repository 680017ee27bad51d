//! Loads SKILL.md folders: leniently, and never silently.

mod bundle;
mod contained;
mod diagnostic;
mod files;
mod frontmatter;
mod interpreter;
mod manifest;
mod script;
mod walk;

pub use self::diagnostic::Diagnostic;
pub use self::files::SkillFiles;
pub use self::script::Scripts;
