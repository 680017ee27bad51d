//! All that callers and operators rely on, at every access level.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::hosting::FormatVersion;
use crate::{
    Access, AgentBuilder, Catalog, PromptInfo, ResourceInfo, SkillError, SkillSpec, ToolInfo,
};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Snapshot {
    version: FormatVersion<1>,
    pub(super) tools: BTreeMap<String, Member>,
    pub(super) prompts: BTreeMap<String, Member>,
    /// These are by their URIs, without any query.
    pub(super) resources: BTreeMap<String, Member>,
    pub(super) skills: BTreeMap<String, Needs>,
    /// The skills that may have more than is listed here, each with the reason.
    pub(super) not_covered: BTreeMap<String, String>,
}

/// A tool, a prompt or a resource.
#[derive(Serialize, Deserialize)]
pub(super) struct Member {
    pub(super) skill: String,
    pub(super) access: Access,
    pub(super) input: Value,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) aliases: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) output: Option<Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) mime: Option<String>,
    /// Those keys of `#[tool]` that change what a client must do, such as `read_only`.
    pub(super) traits: BTreeSet<String>,
}

/// What an operator must give a skill.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Needs {
    /// The JSON Schema of its settings. One that the program gives a value is not required.
    pub(super) settings: Value,
    /// The environment variable of each setting that has one.
    pub(super) setting_variables: BTreeMap<String, String>,
    pub(super) variables: BTreeSet<String>,
    pub(super) programs: BTreeSet<String>,
}

/// The name under which the skills of sessions are not covered. No skill can have it.
const OF_SESSIONS: &str = "(on_session)";

impl Snapshot {
    /// Sets up only the skills that register more than they declare, and only if they have their settings.
    pub(crate) async fn take(
        mut builder: AgentBuilder,
        own: &[SkillSpec],
    ) -> Result<Self, SkillError> {
        let mut snapshot = Self::of_needs(&builder, own)?;
        let environment = builder.preview().environment.clone();
        let has_all = |spec: &SkillSpec| {
            let is_set = |name: &String| environment.var(name).is_some();
            let settings = spec.settings().unwrap_or_default();
            settings
                .iter()
                .all(|one| !one.is_required || one.is_given || one.variable.iter().any(is_set))
                && spec
                    .other_variables()
                    .unwrap_or_default()
                    .iter()
                    .all(is_set)
        };
        let specs = std::mem::take(builder.specs_mut());
        let (to_set_up, others): (Vec<_>, Vec<_>) = specs
            .into_iter()
            .partition(|spec| !spec.declared().is_complete && has_all(spec));
        others
            .iter()
            .try_for_each(|spec| snapshot.add_declared(spec, "it lacks a setting"))?;
        if to_set_up.is_empty() {
            return Ok(snapshot);
        }
        builder.specs_mut().clone_from(&to_set_up);
        match builder.build().await {
            Ok(agent) => {
                snapshot.add_catalog(&agent.catalog());
                agent.shutdown().await;
            }
            Err(error) => {
                tracing::warn!("{error}");
                to_set_up
                    .iter()
                    .try_for_each(|spec| snapshot.add_declared(spec, "it could not be set up"))?;
            }
        }
        Ok(snapshot)
    }

    /// One with what each skill needs, and nothing yet of what it offers. `own` are the skills as the program adds them.
    /// What a file or an option has given them since, another operator must give too.
    pub(crate) fn of_needs(builder: &AgentBuilder, own: &[SkillSpec]) -> Result<Self, SkillError> {
        let mut snapshot = Self::default();
        for spec in builder.specs() {
            let (skill, settings) = (spec.info()?, spec.settings()?);
            let needs = snapshot.skills.entry(skill.name().to_owned()).or_default();
            // Each instance of a skill may be given other settings by the program.
            let instances = own
                .iter()
                .filter(|own| own.info().is_ok_and(|own| own.name() == skill.name()));
            let of_program: Vec<_> = instances
                .flat_map(|own| own.settings().unwrap_or_default())
                .collect();
            let is_given = |name: &str| {
                let mut same = of_program.iter().filter(|one| one.name == name).peekable();
                same.peek().is_some() && same.all(|one| one.is_given)
            };
            let required = settings
                .iter()
                .filter(|one| one.is_required && !is_given(&one.name));
            let required: Vec<_> = required.map(|one| &one.name).collect();
            let properties: Value = settings
                .iter()
                .map(|one| (&one.name, one.schema.clone()))
                .collect();
            needs.settings =
                json!({ "type": "object", "properties": properties, "required": required });
            needs.setting_variables = settings
                .into_iter()
                .filter_map(|one| Some((one.name, one.variable?)))
                .collect();
            needs.variables.extend(spec.other_variables()?);
            needs.programs.extend(skill.programs().iter().cloned());
        }
        if builder.preview().has_on_session {
            snapshot.not_covered.insert(
                OF_SESSIONS.to_owned(),
                "the hook may give a session skills of its own".to_owned(),
            );
        }
        Ok(snapshot)
    }

    fn add_declared(&mut self, spec: &SkillSpec, why_not_set_up: &str) -> Result<(), SkillError> {
        let (skill, declared) = (spec.info()?, spec.declared());
        if declared.is_complete {
            self.add(
                skill.name(),
                &declared.tools,
                &declared.prompts,
                &declared.resources,
            );
        } else {
            // Even the names of what it declares may change.
            self.not_covered.insert(
                skill.name().to_owned(),
                format!("it registers its tools when it is set up, and {why_not_set_up}"),
            );
        }
        Ok(())
    }

    pub(crate) fn add_catalog(&mut self, catalog: &Catalog) {
        for instance in catalog.at(Access::Admin).skills() {
            let resources = [instance.resources(), instance.resource_templates()].concat();
            self.add(
                instance.skill().name(),
                instance.tools(),
                instance.prompts(),
                &resources,
            );
        }
    }

    fn add(
        &mut self,
        skill: &str,
        tools: &[ToolInfo],
        prompts: &[PromptInfo],
        resources: &[ResourceInfo],
    ) {
        let named = |tool: &ToolInfo| (tool.name().to_owned(), Member::of(skill, tool));
        self.tools.extend(tools.iter().map(named));
        self.prompts
            .extend(prompts.iter().map(PromptInfo::as_tool).map(named));
        for resource in resources {
            let uri = match resource.uri() {
                Some(uri) => uri
                    .split_once("{?")
                    .map_or(uri, |(path, _)| path)
                    .to_owned(),
                None => format!("skill://{}/{}", skill.replace('_', "-"), resource.name()),
            };
            self.resources.insert(
                uri,
                Member {
                    mime: resource.mime().map(String::from),
                    ..Member::of(skill, resource.as_tool())
                },
            );
        }
    }

    /// A sentence for each thing that it could not cover.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = String> {
        self.not_covered
            .iter()
            .map(|(skill, why)| format!("`{skill}` is not covered, since {why}"))
    }
}

impl Member {
    fn of(skill: &str, tool: &ToolInfo) -> Self {
        let traits = [
            ("read_only", tool.is_read_only()),
            ("idempotent", tool.is_idempotent() || tool.is_read_only()),
            ("destructive", tool.is_destructive()),
            ("approval", tool.needs_approval()),
            ("asks", tool.may_ask()),
            ("task", tool.is_task()),
            ("ui", tool.ui().is_some()),
            ("ui_only", tool.is_ui_only()),
        ];
        Self {
            skill: skill.to_owned(),
            access: tool.access(),
            input: tool.schema().clone(),
            aliases: tool.aliases().iter().cloned().collect(),
            output: tool.output_schema().cloned(),
            mime: None,
            traits: traits
                .into_iter()
                .filter(|(_, holds)| *holds)
                .map(|(name, _)| name.to_owned())
                .collect(),
        }
    }
}
