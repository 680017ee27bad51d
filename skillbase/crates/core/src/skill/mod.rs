//! A skill: its tools, configuration, resources and prompt, and the registry that finds it by name.

mod common;
mod completion;
mod config;
mod definition;
mod environment;
mod error;
mod fields;
mod folder;
mod info;
mod parameter_schema;
mod prompt;
mod prompt_template;
mod registrar;
pub mod registry;
mod resource;
mod setup;
mod spec;
mod uri_template;

pub(crate) use self::common::CommonSettings;
pub use self::completion::PartialArgument;
pub use self::config::{Config, ConfigLayout, ConfigValues, Field};
pub(crate) use self::definition::State;
pub use self::definition::{Definition, Skill};
pub use self::environment::Environment;
pub use self::error::SkillError;
pub(crate) use self::fields::Resolved;
pub use self::folder::SkillFolder;
pub use self::info::SkillInfo;
pub use self::prompt::{Prompt, Section};
pub use self::prompt_template::{PromptInfo, PromptTemplate};
pub use self::registrar::Registrar;
pub(crate) use self::registrar::{HealthCheck, PlannedName};
pub use self::resource::{Resource, ResourceInfo};
pub use self::setup::Setup;
pub(crate) use self::spec::Source;
pub use self::spec::{IntoSkillSpec, SkillSpec};
