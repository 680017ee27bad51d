//! The skills that an agent has, and what one caller sees of them.

mod by_uri;
mod disclosure;
mod finding;
mod instance;
mod live;
mod load;
mod manifest;
mod naming;
mod search;
mod snapshot;
mod table;
mod unlocking;
mod view;
mod yaml;

pub use self::disclosure::{CALL_TOOL, DEFAULT_MATCHES, Disclosure, RUN_TOOL};
pub(crate) use self::disclosure::{LOAD_TOOL, LoadedSkills, META_SKILL, READ_TOOL, SEARCH_TOOL};
pub use self::instance::Instance;
pub(crate) use self::live::{LiveSkills, OwnedSkills};
pub(crate) use self::load::{LoadContext, validate_all};
pub use self::manifest::Manifest;
pub use self::naming::Declared;
pub use self::search::{bm25, search_terms};
pub use self::snapshot::Catalog;
pub(crate) use self::table::{SkillTable, instance_named};
pub(crate) use self::view::{Presentation, SessionOverlay, SkillView};
