//! A folder of skills to load.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use super::contained::contained;
use super::diagnostic::Notes;
use super::{Diagnostic, Scripts, bundle, manifest, walk};
use crate::SkillSpec;
use crate::hosting::text::same_name;

/// A folder to search for skills: itself, and up to six levels below it.
///
/// Needs the feature `skill-files`.
///
/// ```
/// use skillbase::prelude::*;
/// use skillbase::skill_files::{Scripts, SkillFiles};
///
/// let builder = Agent::builder("helper").add_skill_files(&SkillFiles::new(".agents/skills").scripts(Scripts::WithApproval));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SkillFiles {
    folder: PathBuf,
    scripts: Scripts,
    follows_links: bool,
}

impl SkillFiles {
    /// The skills under `folder`, with their scripts switched off.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self {
            folder: folder.into(),
            scripts: Scripts::Off,
            follows_links: false,
        }
    }

    /// Whether the files in each skill's `scripts` folder can be run.
    pub fn scripts(self, scripts: Scripts) -> Self {
        Self { scripts, ..self }
    }

    /// Whether the search follows links to folders, and a SKILL.md that is a link. Any other link inside a skill never leads out of it.
    pub fn follow_links(self, follows_links: bool) -> Self {
        Self {
            follows_links,
            ..self
        }
    }

    /// The skills, and what was skipped or repaired. One that has the name of an `earlier` skill is skipped.
    pub fn load(&self, earlier: &[SkillSpec]) -> (Vec<SkillSpec>, Vec<Diagnostic>) {
        let mut names: Vec<String> = earlier
            .iter()
            .filter_map(|spec| Some(spec.info().ok()?.name().to_owned()))
            .collect();
        let (mut skills, mut diagnostics) = (Vec::new(), Vec::new());
        let mut tools = HashSet::new();
        for file in walk::find_skills(&self.folder, self.follows_links, &mut diagnostics) {
            skills.extend(self.load_one(&file, &mut names, &mut tools, &mut diagnostics));
        }
        (skills, diagnostics)
    }

    fn load_one(
        &self,
        file: &Path,
        names: &mut Vec<String>,
        tools: &mut HashSet<String>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Option<SkillSpec> {
        diagnostics.extend(file.parent().into_iter().flat_map(bundle::inner_skills));
        let mut notes = Notes { file, diagnostics };
        let (folder, real) = match self.locate(file) {
            Ok(found) => found,
            Err(error) => return notes.skip(1, format!("the file cannot be read: {error}")),
        };
        let mut loaded = manifest::read(file, &real, &mut notes)?;
        let name = loaded.name.clone();
        if names.iter().any(|taken| same_name(taken, &name)) {
            return notes.skip(
                1,
                format!("a skill named `{name}` was added before this one; rename one of them"),
            );
        }
        loaded = bundle::add_files(loaded, &folder, self.scripts, tools, notes.diagnostics);
        names.push(name);
        Some(SkillSpec::new(
            loaded.definition.loaded_from(loaded.original),
        ))
    }

    /// The real paths of a skill's folder and of its SKILL.md.
    fn locate(&self, file: &Path) -> io::Result<(PathBuf, PathBuf)> {
        let folder = file.parent().unwrap_or(file).canonicalize()?;
        let real = file.canonicalize()?;
        if !real.starts_with(&folder) && !self.follows_links {
            return Err(io::Error::other(format!(
                "it leads out of the skill's folder; {}",
                walk::TO_FOLLOW_LINKS
            )));
        }
        Ok((folder, contained(real.parent().unwrap_or(&real), &real)?))
    }
}
