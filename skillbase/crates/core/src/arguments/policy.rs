//! How forgiving an agent is of arguments.

/// How forgiving an agent is of the arguments that it is sent, and how much of them it takes.
///
/// ```
/// use skillbase::{Agent, ArgumentPolicy};
///
/// let policy = ArgumentPolicy::new().repair(false).ignore_key("toolCallId");
/// let builder = Agent::builder("strict").arguments(policy);
/// ```
#[derive(Clone, Debug)]
pub struct ArgumentPolicy {
    pub(crate) repair: bool,
    /// Whether repair may also respell keys, unwrap the arguments, and make a list of one value.
    pub(crate) reshapes: bool,
    pub(crate) ignored_keys: Vec<String>,
    pub(crate) max_bytes: usize,
    pub(crate) max_depth: usize,
}

impl ArgumentPolicy {
    /// Repair on, no key ignored, and at most 4 MiB and 64 levels.
    pub const fn new() -> Self {
        Self {
            repair: true,
            reshapes: true,
            ignored_keys: Vec::new(),
            max_bytes: 4 << 20,
            max_depth: 64,
        }
    }

    /// Whether mistakes with exactly one meaning, such as `"5"` for an integer, are repaired or refused.
    #[must_use]
    pub fn repair(mut self, repair: bool) -> Self {
        self.repair = repair;
        self
    }

    /// Drops a top-level key that a client adds of its own, from calls to any tool that has no such parameter.
    #[must_use]
    pub fn ignore_key(mut self, key: impl Into<String>) -> Self {
        self.ignored_keys.push(key.into());
        self
    }

    /// The longest argument text that is read.
    #[must_use]
    pub fn max_bytes(mut self, bytes: usize) -> Self {
        self.max_bytes = bytes;
        self
    }

    /// The deepest nesting of arrays and objects that is read, from 1 to 120.
    #[must_use]
    pub fn max_depth(mut self, levels: usize) -> Self {
        // serde_json gives up at 128 levels, in words that name no limit.
        self.max_depth = levels.clamp(1, 120);
        self
    }
}

impl Default for ArgumentPolicy {
    fn default() -> Self {
        Self::new()
    }
}
