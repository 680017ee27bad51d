//! A skill: its tools, configuration, resources and prompt, and the registry that finds it by name.

mod common;
mod config;
mod definition;
mod environment;
mod error;
mod fields;
mod info;
mod original;
mod prompt;
mod registrar;
pub mod registry;
mod resource;
mod setup;
mod spec;

pub(crate) use self::common::{CommonSettings, HostFields};
pub use self::config::{Config, ConfigLayout, ConfigValues, Field};
pub(crate) use self::definition::State;
pub use self::definition::{Definition, Skill};
pub use self::environment::Environment;
pub use self::error::SkillError;
pub(crate) use self::fields::Resolved;
pub use self::info::SkillInfo;
pub(crate) use self::original::Original;
pub use self::prompt::{Prompt, Section};
pub(crate) use self::registrar::HealthCheck;
pub use self::registrar::Registrar;
pub use self::resource::{Content, Resource, ResourceInfo};
pub use self::setup::Setup;
pub(crate) use self::spec::Source;
pub use self::spec::{IntoSkillSpec, SkillSpec};
