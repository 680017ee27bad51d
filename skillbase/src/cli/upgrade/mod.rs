//! `snapshot` and `check --against`: whether an upgrade would break anyone.

mod breaks;
mod schemas;
mod snapshot;
mod tool_list;

use std::path::Path;

use serde_json::Value;

pub(super) use self::snapshot::Snapshot;
use super::dialects::Dialect;
use super::output::{Failure, print, warn};
use crate::{AgentBuilder, Catalog, SkillSpec, file};

const MAX_BYTES: usize = 64 << 20;

/// What a file of an earlier version holds.
enum Saved {
    Snapshot(Box<Snapshot>),
    ToolList(Vec<Value>),
}

fn read(path: &Path) -> Result<Saved, String> {
    let not_saved = |error| {
        format!(
            "{}: {error}; save it with the `snapshot` command",
            path.display()
        )
    };
    Ok(
        match serde_json::from_str(&file::read_text(path, MAX_BYTES)?).map_err(not_saved)? {
            Value::Array(tools) => Saved::ToolList(tools),
            other => Saved::Snapshot(serde_json::from_value(other).map_err(not_saved)?),
        },
    )
}

pub(super) async fn print_snapshot(
    builder: AgentBuilder,
    own: &[SkillSpec],
) -> Result<(), Failure> {
    let snapshot = Snapshot::take(builder, own).await?;
    snapshot
        .gaps()
        .for_each(|gap| warn(format_args!("warning: {gap}")));
    print(serde_json::to_string_pretty(&snapshot)?)
}

/// The breaks since the file at `path`. `current` has what the skills need, and is given all that `catalog` offers.
pub(super) fn check(
    path: &Path,
    mut current: Snapshot,
    catalog: &Catalog,
    dialect: Option<&Dialect>,
) -> Result<Vec<String>, Failure> {
    current.add_catalog(catalog);
    let (breaks, gaps): (_, Vec<String>) = match read(path).map_err(Failure::failed)? {
        Saved::Snapshot(saved) => (breaks::between(&saved, &current), saved.gaps().collect()),
        Saved::ToolList(tools) => {
            let breaks = tool_list::breaks(&tools, catalog, dialect)
                .map_err(|why| Failure::failed(format!("{}: {why}", path.display())))?;
            (breaks, vec!["this file has only the arguments and results of some tools; a `snapshot` has all".to_owned()])
        }
    };
    gaps.iter()
        .try_for_each(|gap| print(format_args!("note: {gap}")))?;
    if breaks.is_empty() {
        print(format_args!(
            "Nothing breaks callers of {}.",
            path.display()
        ))?;
    }
    Ok(breaks)
}

/// Asserts that the agent of `builder` breaks nobody who relies on the version whose `snapshot` is at `path`.
///
/// Needs the feature `cli`. It needs no settings, and sets up only the skills that have a `#[register]`.
///
/// ```no_run
/// # fn builder() -> skillbase::AgentBuilder { skillbase::Agent::builder("shop") }
/// # async fn test() {
/// skillbase::testing::assert_compatible(builder(), "snapshots/v1.json").await;
/// # }
/// ```
///
/// # Panics
///
/// With each break, or if the file is not a snapshot.
pub async fn assert_compatible(builder: AgentBuilder, path: impl AsRef<Path>) {
    let path = path.as_ref();
    let compared = async {
        let Saved::Snapshot(saved) = read(path)? else {
            return Err(
                "it is the output of `schema`; save one with the `snapshot` command".to_owned(),
            );
        };
        let own = builder.specs().to_vec();
        let current = Snapshot::take(builder.take_deferred_steps(), &own).await;
        Ok(breaks::between(
            &saved,
            &current.map_err(|error| error.to_string())?,
        ))
    };
    let problems = compared.await.unwrap_or_else(|problem| vec![problem]);
    assert!(
        problems.is_empty(),
        "the agent is not compatible with {}:\n- {}",
        path.display(),
        problems.join("\n- ")
    );
}
