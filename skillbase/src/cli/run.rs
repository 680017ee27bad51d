//! Builds the agent, runs one command, and shuts the agent down.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::command::{Command, CommandLine, Options};
use super::configure::configure;
use super::output::{Failure, print, print_json, warn};
#[cfg(feature = "install")]
use super::ship::{self, Launch};
use super::signals::Stop;
use super::upgrade::{self, Snapshot};
use super::{call, check, list, logging, read};
use crate::hosting::Cause;
use crate::{Agent, AgentBuilder, CallError, CallErrorKind, Caller, Catalog, Environment, Session};

/// Runs the command line of the agent that `builder` describes, and gives its exit status.
pub(crate) async fn main(
    builder: AgentBuilder,
    arguments: Vec<OsString>,
    default_command: Option<&str>,
) -> ExitCode {
    match CommandLine::read(&builder.preview(), &arguments, default_command) {
        Ok(line) => ExitCode::from(end(Box::pin(run(builder, &line)).await)),
        Err(error) => {
            _ = error.print();
            ExitCode::from(if error.use_stderr() { 2 } else { 0 })
        }
    }
}

fn end(outcome: Result<(), Failure>) -> u8 {
    logging::flush();
    Failure::report(outcome)
}

async fn run(
    builder: AgentBuilder,
    line @ CommandLine {
        options, command, ..
    }: &CommandLine,
) -> Result<(), Failure> {
    if let Some(name) = command.name_if_remote()
        && options.names_caller()
    {
        return Err(Failure::usage(format!(
            "`{name}` takes its callers from requests; leave out `--caller`, `--claim` and `--credential`"
        )));
    }
    let own_skills =
        matches!(command, Command::Snapshot | Command::Check(_)).then(|| builder.specs().to_vec());
    let own_skills = own_skills.unwrap_or_default();
    match command {
        #[cfg(feature = "mcp")]
        Command::Mcp => return serve_stdio(builder, line).await,
        #[cfg(feature = "install")]
        Command::Uninstall(place) => return ship::uninstall(&builder.preview(), place),
        #[cfg(feature = "install")]
        Command::Install(install) => {
            let own = builder.preview().environment.clone();
            let (builder, variables) = prepare(builder, line)?;
            return ship::install(Launch::new(&builder, line, &variables)?, &own, install).await;
        }
        #[cfg(feature = "install")]
        Command::Bundle(bundle) => return write_bundle(builder, line, bundle).await,
        Command::Snapshot => {
            return upgrade::print_snapshot(prepare(builder, line)?.0, &own_skills).await;
        }
        _ => {}
    }
    let (builder, _) = prepare(builder, line)?;
    if let Command::Call(call) = command
        && call::show_help(&builder, call)?
    {
        return Ok(());
    }
    // A faulty skill is reported when the agent is built.
    let needs = matches!(command, Command::Check(_))
        .then(|| Snapshot::of_needs(&builder, &own_skills).ok())
        .flatten()
        .unwrap_or_default();
    let mut stop = Stop::listen();
    let session = start(builder, line, &mut stop).await?;
    let agent = session.agent().clone();
    let outcome = match command {
        Command::List { json } => {
            stop.or(async { list::list(agent.name(), &catalog(&session).await?, *json) })
                .await
        }
        Command::Call(call) => stop.or(call::call(&session, call)).await,
        Command::Schema { dialect } => {
            stop.or(async {
                print_json(
                    &super::dialects::definitions(dialect, &catalog(&session).await?)?.into(),
                )
            })
            .await
        }
        Command::Check(check) if options.names_caller() => {
            stop.or(async { check::check(&agent, &session.catalog().await?, needs, check) })
                .await
        }
        Command::Check(check) => check::check(&agent, &agent.catalog(), needs, check),
        Command::Prompt { answers, words } => match words.split_first() {
            Some((name, words)) => stop.or(read::prompt(&session, name, words, answers)).await,
            None => {
                stop.or(async { print(catalog(&session).await?.prompt()) })
                    .await
            }
        },
        Command::Read { answers, uri } => stop.or(read::read(&session, uri, answers)).await,
        #[cfg(feature = "chat")]
        Command::Chat(chat) => super::model::chat(session, chat, &mut stop).await,
        #[cfg(feature = "chat")]
        Command::Eval(eval) => super::model::eval(&session, eval, &mut stop).await,
        Command::Export { folder } => stop.or(export(&session, options, folder)).await,
        #[cfg(feature = "swaig")]
        Command::Swml { url } => {
            stop.or(async {
                print_json(
                    &crate::swaig::SwaigService::new(&agent)?
                        .document(url)
                        .await?,
                )
            })
            .await
        }
        #[cfg(any(feature = "swaig", feature = "mcp"))]
        Command::Serve(serve) => super::serve::serve(&agent, serve, &mut stop).await,
        // The others have been run above.
        _ => Ok(()),
    };
    shut_down(&agent, outcome).await
}

/// A client shows its user little of stderr, so it is told in the protocol why the server cannot start.
#[cfg(feature = "mcp")]
async fn serve_stdio(builder: AgentBuilder, line: &CommandLine) -> Result<(), Failure> {
    // Taken before any setup can print to it.
    let stdio = crate::mcp::Stdio::claim()?;
    let mut stop = Stop::listen();
    let started = async { start(prepare(builder, line)?.0, line, &mut stop).await };
    match started.await {
        Ok(session) => {
            let agent = session.agent().clone();
            let outcome = stdio.serve(session, async { _ = stop.heard().await }).await;
            shut_down(&agent, outcome.map_err(Failure::from)).await
        }
        Err(failure) => {
            if let Some(reason) = failure.reason() {
                _ = stop.or(async { Ok(stdio.refuse(reason).await?) }).await;
            }
            Err(failure)
        }
    }
}

#[cfg(feature = "install")]
async fn write_bundle(
    builder: AgentBuilder,
    line: &CommandLine,
    bundle: &ship::Bundle,
) -> Result<(), Failure> {
    let (builder, variables) = prepare(builder, line)?;
    let launch = Launch::new(&builder, line, &variables)?;
    if bundle.format == ship::Format::Mcpb {
        return ship::write_mcpb(&builder, &launch, bundle);
    }
    let session = start(builder, line, &mut Stop::listen()).await?;
    shut_down(
        session.agent(),
        ship::write_plugin(&session, &launch, bundle).await,
    )
    .await
}

/// As [`configure`], and starts the log.
fn prepare(
    builder: AgentBuilder,
    line: &CommandLine,
) -> Result<(AgentBuilder, Vec<String>), Failure> {
    let (builder, variables) = configure(builder, line)?;
    // A model may be what runs `call` and reads its stderr, so the detail of a failure is kept from it.
    logging::start(
        builder.preview().environment,
        matches!(line.command, Command::Call(_)),
    );
    Ok((builder, variables))
}

/// Builds the agent, and gives the session of whoever is at the terminal.
async fn start(
    builder: AgentBuilder,
    line: &CommandLine,
    stop: &mut Stop,
) -> Result<Session, Failure> {
    #[cfg(feature = "tasks")]
    let builder = if line.command.runs_tools() {
        super::tasks::with_default_store(builder)
    } else {
        builder
    };
    let caller = local_caller(builder.preview().environment, &line.options)?;
    let declared: Vec<_> = builder
        .specs()
        .iter()
        .filter_map(|spec| spec.info().ok())
        .collect();
    let built = builder
        .build_unless(stop.heard())
        .await
        .map_err(Failure::stopped)?;
    if let (Err(_), Command::List { json }) = (&built, &line.command) {
        list::declared(&declared, *json)?;
    }
    Ok(built?.session(caller))
}

async fn shut_down(agent: &Agent, outcome: Result<(), Failure>) -> Result<(), Failure> {
    if !agent.shutdown().await {
        std::process::exit(end(outcome).into());
    }
    outcome
}

async fn export(session: &Session, options: &Options, folder: &Path) -> Result<(), Failure> {
    let path = std::env::args_os()
        .next()
        .map(PathBuf::from)
        .unwrap_or_default();
    let program = match path.file_name() {
        Some(name) => name.to_string_lossy(),
        None => session.agent().name().into(),
    };
    for option in options.given() {
        warn(format_args!(
            "the exported instructions run `{program} call` without `--{option}`; add it there if the tools need it"
        ));
    }
    let written = crate::skill_files::export(session, folder, &program).await?;
    written.iter().try_for_each(|skill| print(skill.display()))
}

/// Whoever is at the terminal.
fn local_caller(environment: &Environment, options: &Options) -> Result<Caller, Failure> {
    let mut caller = Caller::new(options.caller.as_deref().unwrap_or("local"));
    for (name, value) in &options.claim {
        caller = caller.with_claim(name, value.as_str());
    }
    for (name, variable) in &options.credential {
        // What was given is not repeated, since it may be the secret itself.
        let unset = || {
            Failure::usage(format!(
                "the variable that `--credential` names for `{name}` is unset or empty; give a variable's name, and set it"
            ))
        };
        caller = caller.with_credential(name, environment.var(variable).ok_or_else(unset)?);
    }
    Ok(caller)
}

/// What the caller is offered, or the agent's own skills if `on_session` refuses someone without claims.
async fn catalog(session: &Session) -> Result<Catalog, CallError> {
    let is_refusal = |error: &CallError| {
        error.kind() == CallErrorKind::Refused && error.cause() != Cause::Internal
    };
    match session.catalog().await {
        Err(error) if is_refusal(&error) && session.caller().claims().is_empty() => {
            Ok(session.agent().catalog())
        }
        outcome => outcome,
    }
}
