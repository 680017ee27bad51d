//! The command line that every agent has.

mod call;
mod check;
mod command;
mod compatibility;
mod config_file;
mod dialects;
mod env_file;
mod flags;
mod list;
mod logging;
mod output;
#[cfg(any(feature = "swaig", feature = "mcp"))]
mod serve;
mod signals;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;

use self::output::{Failure, print};
use crate::{Access, Agent, AgentBuilder, CallError, Caller, Catalog, Disclosure, Session};

impl AgentBuilder {
    /// Runs the agent's command line, and shuts the agent down when the command ends or on SIGINT or SIGTERM.
    ///
    /// Needs the feature `cli`.
    ///
    /// The exit status is 0 when done, 1 when the call or check failed, and 2 for wrong usage.
    pub async fn run(self) -> ExitCode {
        let matches = match command::command(&self.settings.name).try_get_matches() {
            Ok(matches) => matches,
            Err(error) => {
                _ = error.print();
                return ExitCode::from(if error.use_stderr() { 2 } else { 0 });
            }
        };
        ExitCode::from(Failure::report(Box::pin(run(self, &matches)).await))
    }
}

async fn run(builder: AgentBuilder, matches: &ArgMatches) -> Result<(), Failure> {
    let Some((name, options)) = matches.subcommand() else {
        return Ok(());
    };
    if ["serve", "swml"].contains(&name)
        && ["caller", "claim"]
            .into_iter()
            .any(|option| matches.contains_id(option))
    {
        return Err(Failure::usage(format!(
            "`{name}` takes its callers from requests; leave out `--caller` and `--claim`"
        )));
    }
    let builder = configure(builder, matches)?;
    logging::start(&builder.settings.environment, name);
    if name == "call" && call::show_help(&builder, options)? {
        return Ok(());
    }

    // Taken before any setup can print to it.
    #[cfg(feature = "mcp")]
    let stdio = (name == "mcp").then(crate::mcp::Stdio::claim).transpose()?;
    let mut stop = signals::Stop::listen();
    let declared: Vec<_> = builder
        .specs
        .iter()
        .filter_map(|spec| spec.info().ok())
        .collect();
    let agent = match stop.or(builder.build()).await? {
        Ok(agent) => agent,
        Err(error) if name == "list" => {
            return list::declared(&declared, options).and(Err(error.into()));
        }
        Err(error) => return Err(error.into()),
    };
    let outcome = match name {
        #[cfg(any(feature = "swaig", feature = "mcp"))]
        "serve" => serve::serve(&agent, options, &mut stop).await,
        #[cfg(feature = "mcp")]
        "mcp" => match stdio {
            Some(stdio) => stdio
                .serve(local_session(&agent, matches), stop.heard())
                .await
                .map_err(Failure::from),
            None => Ok(()),
        },
        _ => stop
            .or(one_shot(&agent, name, matches, options))
            .await
            .and_then(|outcome| outcome),
    };
    // The runtime, and so the process, would wait for a blocking tool that still runs or a read of stdin.
    if !agent.shutdown().await || name == "mcp" {
        std::process::exit(Failure::report(outcome).into());
    }
    outcome
}

/// Applies the options that come before the command.
fn configure(mut builder: AgentBuilder, matches: &ArgMatches) -> Result<AgentBuilder, Failure> {
    let paths = |option: &str| matches.get_many::<PathBuf>(option).into_iter().flatten();
    // A variable that is set is kept, so the last file is read first.
    for path in paths("env-file").rev() {
        builder.settings.environment =
            env_file::apply(path, builder.settings.environment).map_err(Failure::failed)?;
    }
    builder = builder.take_deferred_steps();
    for path in paths("config") {
        config_file::apply(path, &mut builder.specs).map_err(Failure::failed)?;
    }
    #[cfg(feature = "skill-files")]
    for path in paths("skills") {
        use crate::skill_files::{Scripts, SkillFiles};

        std::fs::read_dir(path).map_err(|error| {
            Failure::failed(format!("{}: cannot be read: {error}", path.display()))
        })?;
        let scripts = if matches.get_flag("allow-scripts") {
            Scripts::WithApproval
        } else {
            Scripts::Off
        };
        let (skills, diagnostics) = SkillFiles::new(path)
            .scripts(scripts)
            .follow_links(matches.get_flag("follow-links"))
            .load(builder.specs());
        diagnostics.iter().for_each(output::warn);
        builder = skills.into_iter().fold(builder, AgentBuilder::add_skill);
    }
    if matches.get_flag("progressive") {
        builder = builder.disclosure(Disclosure::Progressive);
    }
    if let Some(access) = matches.get_one::<Access>("access") {
        builder = builder.default_access(*access);
    }
    Ok(builder)
}

async fn one_shot(
    agent: &Agent,
    name: &str,
    global: &ArgMatches,
    options: &ArgMatches,
) -> Result<(), Failure> {
    let session = &local_session(agent, global);
    match name {
        "call" => call::call(session, options).await,
        "check" => check::check(agent, options),
        "list" => list::list(agent.name(), &catalog(session).await?, options),
        "schema" => dialects::schema(&catalog(session).await?, options),
        "export" => export(session, global, options).await,
        #[cfg(feature = "swaig")]
        "swml" => {
            let url = options.get_one::<String>("url").map_or("/", String::as_str);
            output::print_json(
                &crate::swaig::SwaigService::new(agent)?
                    .document(url)
                    .await?,
            )
        }
        _ => print(catalog(session).await?.prompt()),
    }
}

async fn export(
    session: &Session,
    global: &ArgMatches,
    options: &ArgMatches,
) -> Result<(), Failure> {
    let folder = options
        .get_one::<PathBuf>("folder")
        .cloned()
        .unwrap_or_default();
    let program = std::env::args_os()
        .next()
        .map(PathBuf::from)
        .unwrap_or_default();
    let program = program.file_name().map_or_else(
        || session.agent().name().into(),
        |name| name.to_string_lossy(),
    );
    let is_given = |option: &&str| global.try_contains_id(option).unwrap_or(false);
    for option in ["config", "skills", "env-file", "access", "caller", "claim"]
        .into_iter()
        .filter(is_given)
    {
        output::warn(format_args!(
            "the exported instructions run `{program} call` without `--{option}`; add it there if the tools need it"
        ));
    }
    let written = crate::skill_files::export(session, &folder, &program).await?;
    written.iter().try_for_each(|skill| print(skill.display()))
}

/// The conversation of whoever is at the terminal.
fn local_session(agent: &Agent, global: &ArgMatches) -> Session {
    let id = global
        .get_one::<String>("caller")
        .map_or("local", String::as_str);
    let claims = global
        .get_many::<(String, String)>("claim")
        .into_iter()
        .flatten()
        .cloned();
    agent.session(claims.fold(Caller::new(id), |caller, (name, value)| {
        caller.with_claim(name, value)
    }))
}

/// What the caller is offered, or the agent's own skills if `on_session` refuses someone without claims.
async fn catalog(session: &Session) -> Result<Catalog, CallError> {
    match session.catalog().await {
        Err(_) if session.caller().claims().is_empty() => Ok(session.agent().catalog()),
        outcome => outcome,
    }
}
