//! The builder's methods that need the command line or the loader of skill folders.

use crate::AgentBuilder;

/// What the features `cli` and `skill-files` add to an [`AgentBuilder`]. It is in the [prelude](crate::prelude).
pub trait AgentBuilderExt: Into<AgentBuilder> {
    /// Runs the agent's command line, and shuts the agent down when the command ends or on SIGINT, SIGTERM or SIGHUP.
    ///
    /// Needs the feature `cli`.
    ///
    /// The exit status is 0 when done, 1 when the call or check failed, and 2 for wrong usage. This
    /// returns it, unless a call is still running after the shutdown deadline. Then it ends the process
    /// itself, since the runtime could wait for that call for ever.
    #[cfg(feature = "cli")]
    fn run(self) -> impl Future<Output = std::process::ExitCode> {
        crate::cli::main(self.into(), std::env::args_os().skip(1).collect(), None)
    }

    /// As [`run`](Self::run), with the `arguments` that are left once a program has taken its own. If there is no command
    /// among them, it serves MCP on stdio.
    ///
    /// Needs the features `cli` and `mcp`.
    ///
    /// ```no_run
    /// use skillbase::prelude::*;
    ///
    /// struct Folder(std::path::PathBuf);
    ///
    /// // `files ~/notes` serves MCP, and `files ~/notes list` lists the tools.
    /// #[tokio::main]
    /// async fn main() -> std::process::ExitCode {
    ///     let mut arguments = std::env::args_os().skip(1);
    ///     let folder = Folder(arguments.next().unwrap_or(".".into()).into());
    ///     Agent::builder("files").provide(folder).run_with(arguments).await
    /// }
    /// ```
    #[cfg(all(feature = "cli", feature = "mcp"))]
    fn run_with(
        self,
        arguments: impl IntoIterator<Item: Into<std::ffi::OsString>>,
    ) -> impl Future<Output = std::process::ExitCode> {
        crate::cli::main(
            self.into(),
            arguments.into_iter().map(Into::into).collect(),
            Some("mcp"),
        )
    }

    /// Adds the skills of a folder. What is skipped or repaired is logged, and
    /// [`SkillFiles::load`](crate::skill_files::SkillFiles::load) returns it instead.
    ///
    /// Needs the feature `skill-files`.
    #[cfg(feature = "skill-files")]
    fn add_skill_files(self, files: &crate::skill_files::SkillFiles) -> AgentBuilder {
        let builder = self.into();
        let (skills, diagnostics) = files.load(builder.specs());
        diagnostics
            .iter()
            .for_each(|diagnostic| tracing::warn!("{diagnostic}"));
        skills.into_iter().fold(builder, AgentBuilder::add_skill)
    }
}

impl AgentBuilderExt for AgentBuilder {}
