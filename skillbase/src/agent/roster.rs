//! The skills that an agent or a session has now, and the lookup of their tools.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use super::instance::{Instance, Lease};
use crate::skill::SkillError;
use crate::sync::lock;
use crate::text::{excerpt, same_name, suggest};

/// Instances in the order added, with no two keys or tool names alike.
#[derive(Clone, Default)]
pub(super) struct Roster {
    pub(super) instances: Vec<Instance>,
    /// From a tool's name, with `_` for `-`, to the index of its instance and its index there.
    tools: HashMap<Box<str>, (usize, usize), BuildHasherDefault<NameHasher>>,
}

impl Roster {
    pub(super) fn add(&mut self, instance: &Instance) -> Result<(), SkillError> {
        self.check_fits(instance)?;
        self.index(instance);
        Ok(())
    }

    fn index(&mut self, instance: &Instance) {
        let places = instance
            .tools()
            .iter()
            .enumerate()
            .map(|(at, tool)| (folded(tool.name()), (self.instances.len(), at)));
        self.tools.extend(places);
        self.instances.push(instance.clone());
    }

    /// Refuses an instance that would clash with one that is here, or with itself.
    pub(super) fn check_fits(&self, instance: &Instance) -> Result<(), SkillError> {
        let (key, skill) = (instance.key(), instance.skill());
        if let Some(other) = self
            .instances
            .iter()
            .find(|other| same_name(other.key(), key) || other.namespace() == instance.namespace())
        {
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
        let mut own = std::collections::HashSet::new();
        let clashes = instance.tools().iter().filter_map(|tool| {
            let name = tool.name();
            match self.find(name) {
                Some((other, _)) => Some(format!(
                    "the tool `{name}` of `{key}` clashes with that of `{}`; use `prefix`, `rename` or `only` on one of them",
                    self.instances[other].key()
                )),
                None => (!own.insert(folded(name))).then(|| format!("it has two tools named `{name}`; rename one")),
            }
        });
        let clashes: Vec<String> = clashes.collect();
        if clashes.is_empty() {
            Ok(())
        } else {
            Err(SkillError::of(skill.name(), clashes))
        }
    }

    /// This roster with only the instances that `keep` chooses.
    pub(super) fn filtered(&self, keep: impl Fn(&Instance) -> bool) -> Self {
        let mut roster = Self::default();
        self.instances
            .iter()
            .filter(|instance| keep(instance))
            .for_each(|instance| roster.index(instance));
        roster
    }

    pub(super) fn find(&self, tool: &str) -> Option<(usize, usize)> {
        self.tools
            .get(tool)
            .or_else(|| self.tools.get(&folded(tool.get(..tool.len().min(65))?)))
            .copied()
    }
}

/// The instance with a key, or else the only instance of a skill of that name.
pub(super) fn instance_named<'a>(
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
            excerpt(name),
            suggest(name, instances.iter().map(Instance::key), "skills")
        )),
        ref several => {
            let keys = crate::text::code_list(several.iter().map(|instance| instance.key()));
            Err(format!(
                "`{name}` has several instances; name one of {keys}"
            ))
        }
    }
}

fn folded(name: &str) -> Box<str> {
    name.replace('-', "_").into()
}

/// Multiplies a word at a time. Only the application puts names in the table, so there is no flooding to defend against.
#[derive(Clone, Copy, Default)]
struct NameHasher(u64);

impl Hasher for NameHasher {
    fn write(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        let last = rest
            .iter()
            .fold(0, |word, byte| word << 8 | u64::from(*byte));
        words
            .iter()
            .map(|word| u64::from_le_bytes(*word))
            .chain([last])
            .for_each(|word| self.write_u64(word));
    }

    fn write_u8(&mut self, byte: u8) {
        self.write_u64(byte.into());
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn finish(&self) -> u64 {
        self.0 ^ self.0 >> 32
    }
}

/// A roster with a lease on each of its instances.
#[derive(Default)]
pub(super) struct Leased {
    pub(super) roster: Arc<Roster>,
    leases: Vec<Arc<Lease>>,
}

impl Leased {
    pub(super) fn new(roster: Arc<Roster>) -> Self {
        Self {
            leases: roster.instances.iter().map(Instance::lease).collect(),
            roster,
        }
    }

    /// A lease on the instance that has a tool, and the tool's index there.
    pub(super) fn find(&self, tool: &str) -> Option<(Arc<Lease>, usize)> {
        self.roster
            .find(tool)
            .map(|(instance, index)| (self.leases[instance].clone(), index))
    }

    pub(super) fn lease(&self, instance: &Instance) -> Option<Arc<Lease>> {
        self.leases
            .iter()
            .find(|lease| Arc::ptr_eq(&lease.instance.0, &instance.0))
            .cloned()
    }
}

/// A roster that calls read while it is being changed.
///
/// A lock or a reference count that all threads share would cost more than a whole quick call does, so each
/// thread reads a copy of its own, with leases of its own.
pub(super) struct Shared(Box<[Shard]>);

#[derive(Default)]
#[repr(align(128))]
struct Shard(Mutex<Leased>);

impl Shared {
    pub(super) fn new() -> Self {
        let threads = std::thread::available_parallelism().map_or(4, usize::from);
        Self(
            std::iter::repeat_with(Shard::default)
                .take((2 * threads).next_power_of_two().min(64))
                .collect(),
        )
    }

    pub(super) fn read<T>(&self, look: impl FnOnce(&Leased) -> T) -> T {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static THREAD: usize = THREADS.fetch_add(1, Ordering::Relaxed));
        look(&lock(
            &self.0[THREAD.with(|thread| thread & (self.0.len() - 1))].0,
        ))
    }

    pub(super) fn publish(&self, roster: &Arc<Roster>) {
        for shard in &self.0 {
            let leased = Leased::new(roster.clone());
            // The old copy is dropped outside the lock, as it may hold the last of a skill.
            let _old = std::mem::replace(&mut *lock(&shard.0), leased);
        }
    }
}
