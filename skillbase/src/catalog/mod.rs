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
#[allow(dead_code, reason = "only some hosts use it")]
mod unlocking;
mod view;

pub use self::disclosure::Disclosure;
pub(crate) use self::disclosure::{
    CALL_TOOL, LOAD_TOOL, LoadedSkills, META_SKILL, READ_TOOL, RUN_TOOL, SEARCH_TOOL, USUAL_MATCHES,
};
pub use self::instance::Instance;
pub(crate) use self::live::{LiveSkills, OwnedSkills};
pub(crate) use self::load::{LoadContext, validate_all};
pub use self::manifest::Manifest;
#[cfg(feature = "cli")]
pub(crate) use self::naming::declared_tools;
pub use self::search::search_terms;
pub use self::snapshot::Catalog;
pub(crate) use self::table::{SkillTable, instance_named};
pub(crate) use self::view::{Presentation, SessionOverlay, SkillView};
