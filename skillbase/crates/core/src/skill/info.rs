//! What can be read of a skill with no instance of it.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, OnceLock};

use serde_json::Value;

use super::definition::Parts;
use super::fields::Fields;
use super::{
    Definition, Environment, Field, PromptInfo, Resolved, ResourceInfo, Skill, SkillError,
    SkillFolder,
};
use crate::arguments::{Signature, ValueType};
use crate::description::Links;
use crate::session::Access;
use crate::tool::{Tool, ToolInfo};
use crate::util::sync::lock;
use crate::util::text::{excerpt, is_name_letter, same_name};

/// A skill's metadata, tools and configuration schema. It is cheap to clone.
#[derive(Clone)]
pub struct SkillInfo {
    shared: Arc<(Parts, OnceLock<Result<Validated, SkillError>>)>,
    words: Arc<Words>,
    /// Whether it describes a value that the application has built.
    is_value: bool,
}

/// Its description and instructions with their links resolved. An instance that renames its tools has its own.
struct Words {
    description: String,
    instructions: String,
}

impl Words {
    fn new(parts: &Parts, links: &Links<'_>) -> Arc<Self> {
        Arc::new(Self {
            description: links.resolve(&parts.description, |_| false),
            instructions: links.resolve(&parts.instructions, |_| false),
        })
    }
}

/// The tools of a skill under their own names.
fn own_links(parts: &Parts) -> Links<'_> {
    Links {
        skill_type: parts.type_name,
        tools: parts
            .tools
            .iter()
            .map(|tool| tool.linked_as(&tool.name))
            .collect(),
    }
}

/// What is checked and built once for a skill, on first use.
struct Validated {
    tools: Vec<ToolInfo>,
    resources: Vec<ResourceInfo>,
    prompts: Vec<PromptInfo>,
    fields: Fields,
}

impl SkillInfo {
    /// Returns the metadata of skill `S`.
    pub fn of<S: Skill>() -> Self {
        Self::cached(TypeId::of::<S>(), || Self::new(S::define()))
    }

    pub(crate) fn cached(id: TypeId, define: impl FnOnce() -> Self) -> Self {
        static KNOWN: Mutex<BTreeMap<TypeId, SkillInfo>> = Mutex::new(BTreeMap::new());
        let known = lock(&KNOWN).get(&id).cloned();
        known.unwrap_or_else(|| {
            let info = define();
            lock(&KNOWN).entry(id).or_insert(info).clone()
        })
    }

    pub(crate) fn new<S>(definition: Definition<S>) -> Self {
        Self {
            words: Words::new(&definition.parts, &own_links(&definition.parts)),
            shared: Arc::new((definition.parts, OnceLock::new())),
            is_value: false,
        }
    }

    pub(super) fn of_value(&self) -> Self {
        Self {
            is_value: true,
            ..self.clone()
        }
    }

    /// How descriptions refer to the `tools` of one of its instances.
    pub(crate) fn links<'a>(&self, tools: &'a [ToolInfo]) -> Links<'a> {
        Links {
            skill_type: self.parts().type_name,
            tools: tools.iter().map(ToolInfo::linked).collect(),
        }
    }

    pub(crate) fn relink(&mut self, links: &Links<'_>) {
        self.words = Words::new(self.parts(), links);
    }

    pub(crate) fn parts(&self) -> &Parts {
        &self.shared.0
    }

    fn checked(&self) -> Result<&Validated, SkillError> {
        self.shared
            .1
            .get_or_init(|| check(self.parts()))
            .as_ref()
            .map_err(Clone::clone)
    }

    /// Its name, as its author spelt it.
    pub fn name(&self) -> &str {
        &self.parts().name
    }

    /// What it is for.
    pub fn description(&self) -> &str {
        &self.words.description
    }

    /// How the model should use it; empty if it says nothing.
    pub fn instructions(&self) -> &str {
        &self.words.instructions
    }

    /// Its version.
    pub fn version(&self) -> &str {
        &self.parts().version
    }

    /// The environment variables that it needs.
    pub fn env(&self) -> &[String] {
        &self.parts().env
    }

    /// The programs that it needs.
    pub fn programs(&self) -> &[String] {
        &self.parts().programs
    }

    /// Whether an agent can have several instances of it.
    pub fn is_multiple(&self) -> bool {
        self.parts().multiple
    }

    /// The words that speech recognition should expect.
    pub fn hints(&self) -> &[String] {
        &self.parts().hints
    }

    /// The access level needed for each tool, resource and prompt template that states none.
    pub fn access(&self) -> Access {
        self.parts().access
    }

    /// Its phrases in a language. `fr-CA` falls back to `fr`, and no language to the one written first.
    pub fn phrases(&self, language: Option<&str>) -> &[String] {
        self.parts().phrases.of(language)
    }

    /// Its licence.
    pub fn license(&self) -> Option<&str> {
        self.parts().license.as_deref()
    }

    /// What it needs of the place where it runs.
    pub fn compatibility(&self) -> Option<&str> {
        self.parts().compatibility.as_deref()
    }

    /// Its free-form metadata.
    pub fn metadata(&self) -> &BTreeMap<String, String> {
        &self.parts().metadata
    }

    /// Whether only a person may choose it, as `disable-model-invocation` in its SKILL.md says.
    /// It is then in no prompt, and none of its tools is offered.
    pub fn is_hidden_from_model(&self) -> bool {
        self.parts()
            .folder
            .as_ref()
            .is_some_and(|folder| folder.is_hidden_from_model)
    }

    /// The tools that every instance has. An instance may register more.
    ///
    /// # Errors
    ///
    /// If the definition is faulty, as with a schema that cannot be enforced.
    pub fn tools(&self) -> Result<&[ToolInfo], SkillError> {
        Ok(&self.checked()?.tools)
    }

    /// The resources that every instance has, templates among them.
    ///
    /// # Errors
    ///
    /// If the definition is faulty.
    pub fn resources(&self) -> Result<&[ResourceInfo], SkillError> {
        Ok(&self.checked()?.resources)
    }

    /// The prompt templates that every instance has.
    ///
    /// # Errors
    ///
    /// If the definition is faulty.
    pub fn prompts(&self) -> Result<&[PromptInfo], SkillError> {
        Ok(&self.checked()?.prompts)
    }

    /// Its configuration as a JSON Schema.
    ///
    /// # Errors
    ///
    /// If the definition is faulty.
    pub fn config_schema(&self) -> Result<Value, SkillError> {
        Ok(self.checked()?.fields.json_schema())
    }

    /// Checks that the environment variables and programs that it needs are there, setting nothing up.
    ///
    /// # Errors
    ///
    /// With each one that is missing.
    pub fn check_requirements(&self, environment: &Environment) -> Result<(), SkillError> {
        let missing = self.missing_requirements(environment, Some(&Value::Null));
        if missing.is_empty() {
            Ok(())
        } else {
            Err(SkillError::of(self.name(), missing))
        }
    }

    /// `given` is the configuration, or `None` for a value whose fields are all set already.
    pub(crate) fn missing_requirements(
        &self,
        environment: &Environment,
        given: Option<&Value>,
    ) -> Vec<String> {
        let is_supplied = |name: &str| {
            self.checked()
                .is_ok_and(|checked| checked.fields.supplies(name, given))
        };
        let unset = self
            .env()
            .iter()
            .filter(|name| environment.var(name).is_none() && !is_supplied(name));
        let absent = self
            .programs()
            .iter()
            .filter(|name| environment.program(name).is_none());
        let unset = unset.map(|name| format!("the variable {name} is unset or empty; set it"));
        unset
            .chain(absent.map(|name| format!("the program `{name}` is not on PATH; install it")))
            .collect()
    }

    pub(crate) fn resolve(
        &self,
        given: &Value,
        environment: &Environment,
        built: bool,
    ) -> Result<Resolved, Vec<String>> {
        self.checked()
            .map_err(|error| error.problems().to_vec())?
            .fields
            .resolve(given, environment, built)
    }

    pub(crate) fn config_fields(&self) -> Result<&[Field], SkillError> {
        Ok(self.checked()?.fields.own())
    }

    /// The names of the settings that nothing reads, because the skill was added as a value.
    pub fn unread_settings(&self) -> Vec<&str> {
        let fields = self.config_fields().unwrap_or_default().iter();
        let unread = fields.filter(|_| self.is_value);
        unread.map(|field| field.param.name.as_str()).collect()
    }

    /// The type of one of its settings. There is none if the definition is faulty.
    pub fn setting(&self, name: &str) -> Option<ValueType<'_>> {
        self.config_signature().ok()?.value_type(name)
    }

    /// The folder that it was loaded from, if it was.
    pub fn folder(&self) -> Option<&SkillFolder> {
        self.parts().folder.as_ref()
    }

    pub(crate) fn config_signature(&self) -> Result<&Arc<Signature>, SkillError> {
        Ok(self.checked()?.fields.signature())
    }
}

fn check(parts: &Parts) -> Result<Validated, SkillError> {
    fn keep<T>(result: Result<T, String>, problems: &mut Vec<String>) -> Option<T> {
        result.map_err(|problem| problems.push(problem)).ok()
    }
    let mut problems = Vec::new();
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(is_name_letter) && word.to_lowercase() == word
    };
    if parts.name.chars().count() > 64 || !parts.name.split(['_', '-']).all(is_word) {
        problems.push(
            "the name must be up to 64 lower-case letters and digits, with single `_` or `-` between"
                .to_owned(),
        );
    }
    if parts.description.trim().is_empty() {
        problems.push("it has no description; a model chooses skills by theirs".to_owned());
    }
    problems.extend(clashes_with_traits(&parts.tools));
    let links = own_links(parts);
    let tools: Vec<ToolInfo> = parts
        .tools
        .iter()
        .filter_map(|tool| {
            keep(
                ToolInfo::with_links("tool", tool.clone(), &links),
                &mut problems,
            )
        })
        .collect();
    let mut resources: Vec<ResourceInfo> = parts
        .resources
        .iter()
        .filter_map(|one| keep(ResourceInfo::new(one.clone()), &mut problems))
        .collect();
    let mut prompts: Vec<PromptInfo> = parts
        .prompts
        .iter()
        .filter_map(|one| keep(PromptInfo::new(one.clone()), &mut problems))
        .collect();
    resources.iter_mut().for_each(|one| one.relink(&links));
    prompts
        .iter_mut()
        .for_each(|one| one.writer.relink("prompt", &links));
    if !parts.waives_descriptions {
        let writers = prompts.iter().map(|one| &one.writer);
        problems.extend(tools.iter().chain(writers).flat_map(undescribed));
    }
    match keep(Fields::new(&parts.fields), &mut problems) {
        Some(fields) if problems.is_empty() => Ok(Validated {
            tools,
            resources,
            prompts,
            fields,
        }),
        _ => Err(SkillError::of(&excerpt(&parts.name), problems)),
    }
}

fn undescribed(member: &ToolInfo) -> impl Iterator<Item = String> {
    member.signature().undescribed.iter().map(|parameter| {
        format!(
            "the parameter `{parameter}` of `{}` has no description; put a `///` comment on it or on its type, list it under \
             `# Arguments`, or waive that with `undocumented_params`",
            member.name()
        )
    })
}

/// The compiler finds most of these, but not those of a generic skill, a group or a tool under a `cfg`.
fn clashes_with_traits(tools: &[Tool]) -> Vec<String> {
    let source = |tool: &Tool| {
        tool.from_trait
            .map_or("the skill itself".to_owned(), |name| {
                format!("the trait `{name}`")
            })
    };
    let clash = |(at, tool): (usize, &Tool)| {
        tool.from_trait?;
        let first = tools[..at]
            .iter()
            .find(|other| same_name(&other.name, &tool.name))?;
        Some(format!(
            "{} and {} both have a tool named `{}`; give one of them another `name`",
            source(first),
            source(tool),
            tool.name
        ))
    };
    tools.iter().enumerate().filter_map(clash).collect()
}

impl fmt::Debug for SkillInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SkillInfo")
            .field("name", &self.name())
            .field("version", &self.version())
            .finish_non_exhaustive()
    }
}
