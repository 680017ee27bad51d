//! The final names and levels of an instance's tools, prompts and resources.

use crate::session::Access;
use crate::skill::{CommonSettings, PlannedName, PromptInfo, ResourceInfo, SkillInfo, SkillSpec};
use crate::tool::{ToolInfo, check_tool_name};
use crate::util::text::{excerpt, same_name, suggest};

pub(super) struct Naming<'a> {
    pub(super) skill: &'a SkillInfo,
    pub(super) spec: &'a SkillSpec,
    pub(super) common: &'a CommonSettings,
    /// The prefix that the skill itself asked for.
    pub(super) own_prefix: Option<&'a str>,
}

impl Naming<'_> {
    /// The skill's name, and for a `multiple` skill what tells this instance apart.
    pub(super) fn instance_key(&self, default: Option<String>) -> String {
        let name = self.skill.name();
        let mark = self
            .common
            .tool_name
            .as_deref()
            .or(self.own_prefix)
            .or(self.spec.prefix.as_deref());
        match mark {
            _ if !self.skill.is_multiple() => name.to_owned(),
            Some(mark) => format!("{name}_{mark}"),
            None => default.unwrap_or_else(|| format!("{name}_{name}")),
        }
    }

    /// Keeps the tools that the spec asks for, and gives each its name, level and host settings.
    pub(super) fn apply(
        &self,
        mut tools: Vec<ToolInfo>,
        problems: &mut Vec<String>,
    ) -> Vec<ToolInfo> {
        let renamed = self.spec.renames.iter().map(|(from, _)| ("rename", from));
        for (key, name) in self
            .spec
            .only
            .iter()
            .flatten()
            .map(|name| ("only", name))
            .chain(renamed)
        {
            if !tools.iter().any(|tool| same_name(tool.name(), name)) {
                let fix = suggest(name, tools.iter().map(ToolInfo::name), "tools");
                problems.push(format!(
                    "`{key}` names the tool `{}`, which it does not have; {fix}",
                    excerpt(name)
                ));
            }
        }
        if let Some(only) = &self.spec.only {
            tools.retain(|tool| only.iter().any(|name| same_name(tool.name(), name)));
        }
        if tools.is_empty() && self.common.tool_name.is_some() && !self.skill.is_multiple() {
            problems
                .push("nothing reads `tool_name`, as the skill has no tools; remove it".to_owned());
        }
        for (index, tool) in tools.iter_mut().enumerate() {
            let name = self.name_of(tool.name(), index);
            problems.extend(check_tool_name(&name).err());
            tool.rename(name);
            tool.set_access(self.access_of(tool));
            for (key, settings) in &self.common.host_fields {
                tool.inherit_meta(key.trim_end_matches("_fields"), settings.clone());
            }
        }
        tools
    }

    /// The tools' names, for a skill that has not yet said whether it has a prefix.
    pub(super) fn plan(&self, tools: Vec<ToolInfo>) -> Vec<PlannedName> {
        let after_outer_prefix = self
            .spec
            .prefix
            .as_deref()
            .map_or(0, |outer| prefixed(String::new(), outer).len());
        let plan = |tool: ToolInfo| {
            let is_renamed = self
                .spec
                .renames
                .iter()
                .any(|(from, _)| same_name(from, tool.own_name()));
            PlannedName {
                own_name: tool.own_name().into(),
                name: tool.name().into(),
                prefix_at: (!is_renamed).then_some(after_outer_prefix),
            }
        };
        self.apply(tools, &mut Vec::new())
            .into_iter()
            .map(plan)
            .collect()
    }

    /// The application can raise the level that an author stated, and not lower it.
    pub(super) fn access_of(&self, member: &ToolInfo) -> Access {
        match (member.own_access(), self.spec.access) {
            (Some(own), Some(asked)) => own.max(asked),
            (own, asked) => own.or(asked).unwrap_or(self.skill.access()),
        }
    }

    /// A prompt takes the prefixes that tell this instance's tools from another's.
    pub(super) fn apply_to_prompt(&self, prompt: &mut PromptInfo) {
        let instance_name = self
            .common
            .tool_name
            .as_deref()
            .filter(|_| self.skill.is_multiple());
        let prefixes = [instance_name, self.own_prefix, self.spec.prefix.as_deref()];
        let name = prefixes
            .into_iter()
            .flatten()
            .fold(prompt.name().to_owned(), prefixed);
        prompt.writer.rename(name);
        prompt.writer.set_access(self.access_of(&prompt.writer));
    }

    fn name_of(&self, original: &str, index: usize) -> String {
        if let Some((_, to)) = self
            .spec
            .renames
            .iter()
            .rev()
            .find(|(from, _)| same_name(from, original))
        {
            return to.clone();
        }

        let name = match self.common.tool_name.as_deref() {
            Some(tool_name) if index == 0 => tool_name.to_owned(),
            Some(tool_name) if self.skill.is_multiple() => prefixed(original.to_owned(), tool_name),
            _ => original.to_owned(),
        };
        self.own_prefix
            .into_iter()
            .chain(self.spec.prefix.as_deref())
            .fold(name, prefixed)
    }
}

fn prefixed(name: String, prefix: &str) -> String {
    format!("{}_{name}", prefix.trim_end_matches('_'))
}

/// What a skill is known to have with nothing set up, under the names and access levels that it will have.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Declared {
    /// Its tools.
    pub tools: Vec<ToolInfo>,
    /// Its prompt templates.
    pub prompts: Vec<PromptInfo>,
    /// Its resources, templates among them.
    pub resources: Vec<ResourceInfo>,
    /// Whether that is all. A skill that registers may add more, or give them a prefix.
    pub is_complete: bool,
}

impl SkillSpec {
    /// What the skill is known to have with nothing set up. A faulty one has nothing.
    pub fn declared(&self) -> Declared {
        let Ok(skill) = self.info() else {
            return Declared::default();
        };
        let common = CommonSettings {
            tool_name: self.config["tool_name"].as_str().map(Into::into),
            ..Default::default()
        };
        let naming = Naming {
            skill: &skill,
            spec: self,
            common: &common,
            own_prefix: None,
        };
        let mut prompts = skill.prompts().unwrap_or_default().to_vec();
        prompts
            .iter_mut()
            .for_each(|prompt| naming.apply_to_prompt(prompt));
        let mut resources = skill.resources().unwrap_or_default().to_vec();
        for resource in &mut resources {
            resource
                .reader
                .set_access(naming.access_of(&resource.reader));
        }
        Declared {
            tools: naming.apply(skill.tools().unwrap_or_default().to_vec(), &mut Vec::new()),
            prompts,
            resources,
            is_complete: skill.parts().register.is_none(),
        }
    }
}
