//! `--skills`.

use std::collections::BTreeMap;

use super::command::Options;
use super::output::{Failure, warn};
use crate::AgentBuilder;
use crate::skill_files::{Diagnostic, Scripts, SkillFiles};

/// More diagnostics than this are summed up.
const MAX_LINES: usize = 20;

/// With `is_check`, every diagnostic is shown, however many there are.
pub(super) fn add(
    mut builder: AgentBuilder,
    options: &Options,
    is_check: bool,
) -> Result<AgentBuilder, Failure> {
    let scripts = if options.allow_scripts {
        Scripts::WithApproval
    } else {
        Scripts::Off
    };
    let mut diagnostics = Vec::new();
    for path in &options.skills {
        let path = &builder.preview().environment.expand_home(path);
        std::fs::read_dir(path).map_err(|error| {
            Failure::failed(format!("{}: cannot be read: {error}", path.display()))
        })?;
        let files = SkillFiles::new(path)
            .scripts(scripts)
            .follow_links(options.follow_links);
        let (skills, found) = files.load(builder.specs());
        diagnostics.extend(found);
        builder = skills.into_iter().fold(builder, AgentBuilder::add_skill);
    }
    if is_check || diagnostics.len() <= MAX_LINES {
        diagnostics.iter().for_each(warn);
    } else {
        summary(&diagnostics).iter().for_each(warn);
    }
    Ok(builder)
}

/// A line for each kind, with what was skipped first.
fn summary(diagnostics: &[Diagnostic]) -> Vec<String> {
    // Two are of one kind if their causes read alike, but for the names and details in them.
    let mut kinds: BTreeMap<(bool, String), (&Diagnostic, usize)> = BTreeMap::new();
    for diagnostic in diagnostics {
        let words: String = diagnostic.message.split('`').step_by(2).collect();
        let cause = words
            .split([';', '('])
            .next()
            .unwrap_or_default()
            .to_owned();
        kinds
            .entry((!diagnostic.is_skipped, cause))
            .or_insert((diagnostic, 0))
            .1 += 1;
    }
    let lines = kinds.into_values().map(|(first, count)| match count {
        1 => first.to_string(),
        _ => format!("{first} ({count} of this kind)"),
    });
    let skipped = diagnostics.iter().filter(|one| one.is_skipped).count();
    let total = format!(
        "{} warnings and {skipped} skipped in all; `check` lists each",
        diagnostics.len() - skipped
    );
    lines.chain([total]).collect()
}
