//! What to say of a key that an attribute does not take.

/// How alike two names must be, by Jaro-Winkler, for one to be taken as a typo for the other.
const MIN_LIKENESS: f64 = 0.8;
/// A name as alike as this is a better guess than one that the key merely contains.
const SURE_LIKENESS: f64 = 0.92;
/// So few keys are simply listed.
const MAX_LISTED: usize = 3;

/// Keys of other libraries, each with the key of ours that does the job and what to say of it.
const HABITS: &[(&str, &str, &str)] = &[
    (
        "annotations",
        "read_only",
        "each hint is a key of its own, such as `read_only` or `idempotent`",
    ),
    (
        "task",
        "timeout",
        "only a tool can be a task, so move the work to a `#[tool(task)]` or give it a longer `timeout`",
    ),
    ("confirm", "approval", "did you mean `approval`?"),
    ("rename", "name", "did you mean `name`?"),
    ("regex", "pattern", "did you mean `pattern`?"),
    ("min_items", "min_len", "did you mean `min_len`?"),
    ("max_items", "max_len", "did you mean `max_len`?"),
    (
        "skip",
        "value",
        "`value = ..` hides a parameter, and gives it that value",
    ),
    (
        "hidden",
        "value",
        "`value = ..` hides a parameter, and gives it that value",
    ),
    (
        "all",
        "skip",
        "it goes on the impl block, as `#[tool(all)]`",
    ),
    (
        "all",
        "undocumented_params",
        "put `#[tool(all)]` on the impl block",
    ),
];

/// The name that is most like `wanted`, and how alike they are. Of equals, it is the first.
fn likeliest<'a>(wanted: &str, names: &'a [impl AsRef<str>]) -> Option<(&'a str, f64)> {
    let scored = names
        .iter()
        .rev()
        .map(|name| (name.as_ref(), strsim::jaro_winkler(wanted, name.as_ref())));
    scored.max_by(|(_, a), (_, b)| a.total_cmp(b))
}

/// The name that `wanted` is most likely a typo for.
pub(super) fn nearest(wanted: &str, names: &[impl AsRef<str>]) -> Option<String> {
    let (name, likeness) = likeliest(wanted, names)?;
    (likeness > MIN_LIKENESS).then(|| name.to_owned())
}

pub(super) fn advice(key: &str, known: &[&str]) -> String {
    if let Some((.., advice)) = HABITS
        .iter()
        .find(|(habit, ours, _)| *habit == key && known.contains(ours))
    {
        return (*advice).to_owned();
    }
    let contained = known
        .iter()
        .filter(|name| format!("_{key}_").contains(&format!("_{name}_")));
    match (
        likeliest(key, known).unwrap_or_default(),
        contained.max_by_key(|name| name.len()),
    ) {
        ((_, ..SURE_LIKENESS), Some(&name)) | ((name, MIN_LIKENESS..), _) => {
            format!("did you mean `{name}`?")
        }
        _ if known.len() <= MAX_LISTED => format!("the keys here are `{}`", known.join("`, `")),
        ((name, _), _) => {
            format!("the nearest is `{name}`, and the attribute's reference lists them all")
        }
    }
}
