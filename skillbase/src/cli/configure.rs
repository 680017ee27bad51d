//! Applies the options that come before the command.

use super::command::CommandLine;
use super::output::Failure;
use super::{config_file, env_file, set};
use crate::{AgentBuilder, Disclosure};

/// It also gives the names of the environment variables that the files of `--config` read.
pub(super) fn configure(
    mut builder: AgentBuilder,
    line: &CommandLine,
) -> Result<(AgentBuilder, Vec<String>), Failure> {
    let options = &line.options;
    let without_files = builder.preview().environment.clone();
    let mut environment = without_files.clone();
    // A variable that is set is kept, so the last file is read first.
    for path in options.env_file.iter().rev() {
        environment = env_file::apply(&without_files.expand_home(path), environment)
            .map_err(Failure::failed)?;
    }
    builder = builder.environment(environment).take_deferred_steps();
    let environment = builder.preview().environment.clone();
    let mut variables = Vec::new();
    for path in &options.config {
        let read = config_file::apply(
            &environment.expand_home(path),
            builder.specs_mut(),
            &environment,
        );
        variables.extend(read.map_err(Failure::failed)?);
    }
    #[cfg(feature = "skill-files")]
    {
        let is_check = matches!(line.command, super::command::Command::Check(_));
        builder = super::skill_folders::add(builder, options, is_check)?;
    }
    if !options.env_file.is_empty() {
        env_file::export_required(builder.specs(), &without_files, &environment)
            .map_err(Failure::failed)?;
    }
    for setting in &options.set {
        set::apply(setting, builder.specs_mut())?;
    }
    for setting in &options.set_from {
        set::apply_variable(setting, builder.specs_mut(), &environment)?;
    }
    if options.progressive {
        builder = builder.disclosure(Disclosure::Progressive);
    }
    if let Some(bytes) = options.max_result_bytes {
        builder = builder.max_result_bytes(bytes);
    }
    if options.search {
        builder = builder.disclosure(Disclosure::Search);
    }
    builder = options.pin.iter().fold(builder, AgentBuilder::pin_tool);
    // An example is judged by one reply, so the model cannot first load its skill.
    #[cfg(feature = "chat")]
    if matches!(line.command, super::command::Command::Eval(_))
        && builder.preview().disclosure != Disclosure::Search
    {
        builder = builder.disclosure(Disclosure::Full);
    }
    if let Some(access) = options.access {
        builder = builder.default_access(access);
    }
    Ok((builder, variables))
}
