//! Applies the options that come before the command.

use super::command::Options;
use super::output::Failure;
use super::{config_file, env_file};
use crate::{AgentBuilder, Disclosure};

pub(super) fn configure(
    mut builder: AgentBuilder,
    options: &Options,
) -> Result<AgentBuilder, Failure> {
    // A variable that is set is kept, so the last file is read first.
    for path in options.env_file.iter().rev() {
        builder.settings.environment =
            env_file::apply(path, builder.settings.environment).map_err(Failure::failed)?;
    }
    builder = builder.take_deferred_steps();
    for path in &options.config {
        config_file::apply(path, &mut builder.specs, &builder.settings.environment)
            .map_err(Failure::failed)?;
    }
    #[cfg(feature = "skill-files")]
    for path in &options.skills {
        use crate::skill_files::{Scripts, SkillFiles};

        std::fs::read_dir(path).map_err(|error| {
            Failure::failed(format!("{}: cannot be read: {error}", path.display()))
        })?;
        let scripts = if options.allow_scripts {
            Scripts::WithApproval
        } else {
            Scripts::Off
        };
        let files = SkillFiles::new(path)
            .scripts(scripts)
            .follow_links(options.follow_links);
        let (skills, diagnostics) = files.load(builder.specs());
        diagnostics.iter().for_each(super::output::warn);
        builder = skills.into_iter().fold(builder, AgentBuilder::add_skill);
    }
    if options.progressive {
        builder = builder.disclosure(Disclosure::Progressive);
    }
    if let Some(access) = options.access {
        builder = builder.default_access(access);
    }
    Ok(builder)
}
