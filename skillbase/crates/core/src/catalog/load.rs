//! From a spec to an instance: check all that it needs, set it up, and collect what it brings.

use std::any::TypeId;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::Value;
use tracing::{Instrument, error_span};

use super::instance::{self, Instance, InstanceInner};
use super::naming::Naming;
use crate::session::NAMESPACE_PREFIX;
use crate::skill::{
    Environment, PromptInfo, Registrar, Resolved, ResourceInfo, Setup, SkillError, SkillInfo,
    SkillSpec, Source, State,
};
use crate::tool::{Need, Owner, Services, ToolInfo, ToolNames};
use crate::util::panic::{Panic, catch, catch_async};
use crate::util::text::same_name;

static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);

/// What skills are loaded against.
#[derive(Clone, Copy)]
pub(crate) struct LoadContext<'a> {
    pub(crate) environment: &'a Environment,
    pub(crate) services: &'a Services,
    /// The services that tools may count on although the agent lacks them.
    pub(crate) at_call_time: &'a [TypeId],
}

impl LoadContext<'_> {
    fn missing_for_calls<'t>(&self, tools: impl IntoIterator<Item = &'t ToolInfo>) -> Vec<Need> {
        let needs = tools.into_iter().flat_map(ToolInfo::needs).copied();
        needs
            .filter(|need| !need.is_met_by(self.services) && !self.at_call_time.contains(&need.id))
            .collect()
    }
}

fn describe_missing(mut needs: Vec<Need>) -> impl Iterator<Item = String> {
    needs.sort_by_key(|need| need.name);
    needs.dedup_by_key(|need| need.id);
    needs.into_iter().map(|Need { name, .. }| {
        format!("nothing provides the service `{name}`; call `.provide(..)` on the builder, or `.provided_per_session::<_>()`")
    })
}

/// A skill that has all it needs, and is not set up yet.
pub(crate) struct ValidatedSpec {
    skill: SkillInfo,
    spec: SkillSpec,
    config: Resolved,
}

/// Checks every spec before any is set up, so that all that is missing is reported together.
pub(crate) fn validate_all(
    specs: Vec<SkillSpec>,
    context: LoadContext<'_>,
) -> Result<Vec<ValidatedSpec>, SkillError> {
    let (mut validated, mut problems) = (Vec::new(), Vec::new());
    for spec in specs {
        match resolve(&spec, context) {
            Ok((skill, config)) => validated.push(ValidatedSpec {
                skill,
                spec,
                config,
            }),
            Err(error) => problems.extend_from_slice(error.at(spec.origin.as_deref()).problems()),
        }
    }
    if problems.is_empty() {
        Ok(validated)
    } else {
        Err(SkillError::new(problems))
    }
}

fn resolve(
    spec: &SkillSpec,
    context: LoadContext<'_>,
) -> Result<(SkillInfo, Resolved), SkillError> {
    let skill = spec.info()?;
    let is_built = matches!(spec.source, Source::Value(..));
    let is_kept = |tool: &&ToolInfo| {
        spec.only
            .as_ref()
            .is_none_or(|only| only.iter().any(|name| same_name(name, tool.name())))
    };
    let readers = handlers(skill.resources()?, skill.prompts()?);
    let mut needs = context.missing_for_calls(skill.tools()?.iter().filter(is_kept).chain(readers));

    let mut problems =
        skill.missing_requirements(context.environment, (!is_built).then_some(&spec.config));
    if !is_built {
        needs.extend(
            skill
                .parts()
                .setup_needs
                .iter()
                .filter(|need| !need.is_met_by(context.services)),
        );
        if skill.parts().setup.is_none() {
            let fix = "put `#[setup]` on its constructor, derive `Config` or `Default` for it, or add a value of it";
            problems.push(format!("there is no way to make one; {fix}"));
        }
    }
    problems.extend(describe_missing(needs));
    match skill.resolve(&spec.config, context.environment, is_built) {
        Ok(config) if problems.is_empty() => Ok((skill, config)),
        config => Err(SkillError::of(
            skill.name(),
            problems
                .into_iter()
                .chain(config.err().into_iter().flatten()),
        )),
    }
}

impl ValidatedSpec {
    /// The place in a configuration file that it came from.
    pub(super) fn origin(&self) -> Option<String> {
        self.spec.origin.clone()
    }

    /// Sets the skill up. If what it then brings is faulty, it is cleaned up again.
    pub(super) async fn set_up(self, context: LoadContext<'_>) -> Result<Instance, SkillError> {
        let skill = self.skill.clone();
        let state = self
            .state(context)
            .await
            .map_err(|problem| SkillError::of(skill.name(), [problem]))?;
        match self.assemble(state.clone(), context) {
            Ok(loaded) => Ok(Instance(Arc::new(loaded))),
            Err(problems) => {
                instance::clean_up(&skill, state).await;
                Err(SkillError::of(skill.name(), problems))
            }
        }
    }

    async fn state(&self, context: LoadContext<'_>) -> Result<State, String> {
        let setup = match (&self.spec.source, &self.skill.parts().setup) {
            (Source::Value(_, state), _) => return Ok(state.clone()),
            (_, setup) => setup.as_ref().ok_or("there is no way to make one")?,
        };
        let values = Value::from(self.config.values.clone()).to_string();
        let signature = self
            .skill
            .config_signature()
            .map_err(|error| error.to_string())?;
        let from = Setup {
            skill: self.skill.name().to_owned(),
            signature: signature.clone(),
            values,
            services: context.services.clone(),
        };
        let span = error_span!("setup", skill = self.skill.name());
        match catch_async(|| setup(from)).instrument(span).await {
            Ok(made) => made.map_err(|error| format!("its setup failed: {}", error.in_full())),
            Err(Panic(text)) => Err(format!("its setup panicked: {text}")),
        }
    }

    fn assemble(
        self,
        state: State,
        context: LoadContext<'_>,
    ) -> Result<InstanceInner, Vec<String>> {
        let Self {
            skill,
            spec,
            config,
        } = self;
        let mut naming = Naming {
            skill: &skill,
            spec: &spec,
            common: &config.common,
            own_prefix: None,
        };
        let mut tools = skill.tools().map(<[_]>::to_vec).unwrap_or_default();
        let mut added = Registrar {
            tool_names: naming.plan(tools.clone()),
            ..Registrar::default()
        };
        if let Some(register) = &skill.parts().register {
            let span = error_span!("register", skill = skill.name());
            match span.in_scope(|| catch(|| register(state.clone(), &mut added))) {
                Ok(done) => done.map_err(|error| {
                    vec![format!("its registration failed: {}", error.in_full())]
                })?,
                Err(Panic(text)) => return Err(vec![format!("its registration panicked: {text}")]),
            }
        }

        let mut problems = Vec::new();
        let declared = if added.choices.is_empty() {
            Vec::new()
        } else {
            tools.clone()
        };
        for choices in added.choices {
            problems.extend(choices.apply(&mut tools, &skill.links(&declared)).err());
        }
        let mut resources = skill.resources().map(<[_]>::to_vec).unwrap_or_default();
        tools.extend(
            added
                .tools
                .into_iter()
                .filter_map(|tool| ToolInfo::new(tool).map_err(|e| problems.push(e)).ok()),
        );
        resources.extend(
            added
                .resources
                .into_iter()
                .filter_map(|one| ResourceInfo::new(one).map_err(|e| problems.push(e)).ok()),
        );

        let mut prompts = skill.prompts().map(<[_]>::to_vec).unwrap_or_default();
        prompts.extend(
            added
                .prompts
                .into_iter()
                .filter_map(|one| PromptInfo::new(one).map_err(|e| problems.push(e)).ok()),
        );
        naming.own_prefix = added.prefix.as_deref();
        let mut tools = naming.apply(tools, &mut problems);
        let access = spec.access.unwrap_or(skill.access());
        for resource in &mut resources {
            resource
                .reader
                .set_access(naming.access_of(&resource.reader));
        }
        resources.sort_by_key(ResourceInfo::access);
        prompts
            .iter_mut()
            .for_each(|prompt| naming.apply_to_prompt(prompt));
        problems.extend(describe_missing(
            context.missing_for_calls(tools.iter().chain(handlers(&resources, &prompts))),
        ));
        problems.extend(repeated_resource(&resources));
        if !problems.is_empty() {
            return Err(problems);
        }

        let key = added
            .instance_key
            .unwrap_or_else(|| naming.instance_key(added.default_instance_key));
        let namespace = format!(
            "{NAMESPACE_PREFIX}{}",
            added.prefix.as_deref().unwrap_or(&key)
        );
        let mut skill = skill.clone();
        let is_renamed = tools.iter().any(|tool| tool.name() != tool.own_name());
        if is_renamed || spec.only.is_some() {
            let named = tools.clone();
            let links = skill.links(&named);
            skill.relink(&links);
            tools
                .iter_mut()
                .for_each(|tool| tool.relink("tool", &links));
            resources.iter_mut().for_each(|one| one.relink(&links));
            prompts
                .iter_mut()
                .for_each(|one| one.writer.relink("prompt", &links));
        }
        let (resource_templates, resources) =
            resources.into_iter().partition(ResourceInfo::is_template);
        Ok(InstanceInner {
            serial: NEXT_SERIAL.fetch_add(1, Ordering::Relaxed),
            successor_id: Default::default(),
            owner: Owner {
                skill: skill.name().to_owned(),
                key,
                namespace,
                data_copy: added
                    .data_copy
                    .map(|name| format!("{NAMESPACE_PREFIX}{name}")),
                tool_names: names_of(&tools),
                state,
            },
            access,
            tools,
            index: std::sync::OnceLock::new(),
            resources,
            resource_templates,
            prompts,
            sections: added.sections,
            skip_prompt: config.common.skip_prompt,
            hints: skill.hints().iter().cloned().chain(added.hints).collect(),
            global_data: added.global_data,
            config: config.shown,
            _secrets: config.secrets,
            health_checks: added.health_checks,
            calls: Default::default(),
            cleanup_has_begun: false.into(),
            skill,
        })
    }
}

fn handlers<'a>(
    resources: &'a [ResourceInfo],
    prompts: &'a [PromptInfo],
) -> impl Iterator<Item = &'a ToolInfo> {
    resources
        .iter()
        .map(|one| &one.reader)
        .chain(prompts.iter().map(|one| &one.writer))
}

fn names_of(tools: &[ToolInfo]) -> ToolNames {
    let names = tools
        .iter()
        .map(|tool| (tool.own_name().to_owned(), tool.name().to_owned()));
    ToolNames(names.collect())
}

/// Files can differ in `_` and `-` alone, so only names without an extension count those as equal.
fn repeated_resource(resources: &[ResourceInfo]) -> Option<String> {
    let mut seen = std::collections::HashSet::new();
    let identity = |name: &str| {
        if name.contains(['.', '/']) {
            name.to_owned()
        } else {
            name.replace('-', "_")
        }
    };
    let repeated = resources
        .iter()
        .find(|resource| !seen.insert(identity(resource.name())))?;
    Some(format!(
        "it has two resources named `{}`; rename one",
        repeated.name()
    ))
}
