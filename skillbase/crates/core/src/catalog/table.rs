//! The skills that an agent or a session has now, and the lookup of their tools.

use std::collections::{HashMap, HashSet};

use super::Instance;
use crate::skill::SkillError;
use crate::tool::{CANCEL_TOOL, CHECK_TOOL, ToolInfo};
use crate::util::text::{code_list, echo, folded, same_name, suggest};

/// Instances in the order added, with no two keys or tool names alike.
#[derive(Clone, Debug, Default)]
pub(crate) struct SkillTable {
    pub(crate) instances: Vec<Instance>,
    pub(crate) has_tasks: bool,
    /// Maps a tool's name, with `_` for `-`, to the index of its instance and its index there.
    tools: HashMap<String, (usize, usize)>,
    /// These map a key, a namespace and a prompt's name to the index of the instance that has it.
    keys: HashMap<String, usize>,
    namespaces: HashMap<String, usize>,
    prompts: HashMap<String, usize>,
}

impl SkillTable {
    pub(crate) fn add(&mut self, instance: &Instance) -> Result<(), SkillError> {
        self.check_fits(instance)?;
        self.index(instance);
        Ok(())
    }

    fn index(&mut self, instance: &Instance) {
        self.has_tasks |= instance.tools().iter().any(ToolInfo::is_task);
        let place = self.instances.len();
        for (index, tool) in instance.tools().iter().enumerate() {
            self.tools.insert(folded(tool.name()), (place, index));
        }
        for prompt in instance.prompts() {
            self.prompts.insert(folded(prompt.name()), place);
        }
        self.keys.insert(folded(instance.key()), place);
        self.namespaces
            .insert(instance.namespace().to_owned(), place);
        self.instances.push(instance.clone());
    }

    /// The instance here that has the key or the namespace of `instance`.
    pub(super) fn rival_of(&self, instance: &Instance) -> Option<&Instance> {
        let by_namespace = || self.namespaces.get(instance.namespace());
        let place = self
            .keys
            .get(&folded(instance.key()))
            .or_else(by_namespace)?;
        Some(&self.instances[*place])
    }

    /// Refuses an instance that would clash with one that is here, or with itself.
    pub(crate) fn check_fits(&self, instance: &Instance) -> Result<(), SkillError> {
        if self.has_tasks || instance.tools().iter().any(ToolInfo::is_task) {
            let is_taken = |name: &&str| {
                self.find(name).is_some()
                    || instance
                        .tools()
                        .iter()
                        .any(|tool| same_name(tool.name(), name))
            };
            if let Some(name) = [CHECK_TOOL, CANCEL_TOOL].into_iter().find(is_taken) {
                return Err(SkillError::new([format!(
                    "an agent that has tasks offers `{name}` itself; rename the tool of that name"
                )]));
            }
        }
        let (key, skill) = (instance.key(), instance.skill());
        if let Some(other) = self.rival_of(instance) {
            let fix = if skill.is_multiple() {
                "give each a `tool_name` of its own"
            } else {
                "add it once, or mark it `multiple`"
            };
            let problem = format!(
                "the instance `{key}` clashes with `{}`, of the skill `{}`; {fix}",
                other.key(),
                other.skill().name()
            );
            return Err(SkillError::of(skill.name(), [problem]));
        }
        let mut own = HashSet::new();
        let clashes = instance.tools().iter().filter_map(|tool| {
            let name = tool.name();
            match self.find(name) {
                Some((other, _)) => Some(format!(
                    "the tool `{name}` of `{key}` clashes with that of `{}`; use `prefix`, `rename` or `only` on one of them",
                    other.key()
                )),
                None => (!own.insert(folded(name))).then(|| format!("it has two tools named `{name}`; rename one")),
            }
        });
        let clashes: Vec<String> = clashes.chain(self.prompt_clashes(instance)).collect();
        if clashes.is_empty() {
            Ok(())
        } else {
            Err(SkillError::of(skill.name(), clashes))
        }
    }

    fn prompt_clashes<'a>(&'a self, instance: &'a Instance) -> impl Iterator<Item = String> + 'a {
        let mut own = HashSet::new();
        instance.prompts().iter().filter_map(move |prompt| {
            let name = prompt.name();
            match self.prompts.get(&folded(name)).map(|place| &self.instances[*place]) {
                Some(other) => Some(format!(
                    "the prompt `{name}` of `{}` clashes with that of `{}`; use `prefix` on one of them",
                    instance.key(),
                    other.key()
                )),
                None => (!own.insert(folded(name))).then(|| format!("it has two prompts named `{name}`; rename one")),
            }
        })
    }

    /// This table with only the instances that `keep` chooses.
    pub(crate) fn filtered(&self, keep: impl Fn(&Instance) -> bool) -> Self {
        let mut table = Self::default();
        for instance in self.instances.iter().filter(|instance| keep(instance)) {
            table.index(instance);
        }
        table
    }

    pub(crate) fn find(&self, tool: &str) -> Option<(&Instance, &ToolInfo)> {
        let (instance, index) = *self
            .tools
            .get(tool)
            .or_else(|| self.tools.get(&folded(tool)))?;
        let instance = &self.instances[instance];
        Some((instance, &instance.tools()[index]))
    }
}

/// The instance with a key, or else the only instance of a skill of that name.
pub(crate) fn instance_named<'a>(
    instances: &'a [Instance],
    name: &str,
) -> Result<&'a Instance, String> {
    if let Some(exact) = instances
        .iter()
        .find(|instance| same_name(instance.key(), name))
    {
        return Ok(exact);
    }
    match instances
        .iter()
        .filter(|instance| instance.is_named(name))
        .collect::<Vec<_>>()[..]
    {
        [only] => Ok(only),
        [] => Err(format!(
            "there is no skill `{}`; {}",
            echo(name),
            suggest(name, instances.iter().map(Instance::key), "skills")
        )),
        ref several => {
            let keys = code_list(several.iter().map(|instance| instance.key()));
            Err(format!(
                "`{name}` has several instances; name one of {keys}"
            ))
        }
    }
}
