//! A skill: its tools, configuration, resources and prompt, and the registry that finds it by name.

mod config;
mod definition;
mod environment;
mod error;
mod info;
mod prompt;
mod registrar;
pub mod registry;
mod resource;
mod setup;
mod spec;

pub(crate) use self::config::{CommonSettings, Resolved};
pub use self::config::{Config, ConfigLayout, ConfigValues, Field};
pub use self::definition::{Definition, Skill};
pub use self::environment::Environment;
pub use self::error::SkillError;
pub use self::info::SkillInfo;
pub use self::prompt::{Prompt, Section};
pub use self::registrar::Registrar;
pub use self::resource::{Content, Resource, ResourceInfo};
pub use self::setup::Setup;
pub(crate) use self::spec::Source;
pub use self::spec::{IntoSkillSpec, SkillSpec};

/// A skill's own value, with its type erased.
pub(crate) type State = std::sync::Arc<dyn std::any::Any + Send + Sync>;
