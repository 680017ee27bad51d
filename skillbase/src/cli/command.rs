//! The commands and their options.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command, value_parser};

use super::dialects;
use crate::Access;

fn flag(name: &'static str, help: &'static str) -> Arg {
    Arg::new(name)
        .long(name)
        .action(ArgAction::SetTrue)
        .help(help)
}

fn option(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    Arg::new(name).long(name).value_name(value).help(help)
}

fn path(name: &'static str, value: &'static str, help: &'static str) -> Arg {
    option(name, value, help).value_parser(value_parser!(PathBuf))
}

fn dialect(help: &'static str) -> Arg {
    option("for", "HOST", help).value_parser(PossibleValuesParser::new(
        dialects::ALL.iter().map(|dialect| dialect.name),
    ))
}

fn claim(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write NAME=VALUE, as in tenant=north")?;
    Ok((name.to_owned(), value.to_owned()))
}

pub(super) fn command(agent: &str) -> Command {
    let words = Arg::new("words")
        .value_names(["TOOL", "ARGUMENTS"])
        .required(true)
        .num_args(1..)
        .trailing_var_arg(true)
        .help("The tool, then a JSON object, `-` to read one from stdin, or `--param value` pairs");
    let folder = Arg::new("folder")
        .value_name("DIR")
        .required(true)
        .value_parser(value_parser!(PathBuf));
    Command::new(agent.to_owned())
        .about(format!(
            "The agent `{agent}`: call its tools, or serve them."
        ))
        .after_help("Set SKILLBASE_LOG=info to see logs on stderr.")
        .subcommand_required(true)
        .arg_required_else_help(true)
        .arg(
            path(
                "config",
                "FILE",
                "Adds or configures skills from a TOML or JSON file",
            )
            .action(ArgAction::Append),
        )
        .arg(
            path(
                "env-file",
                "FILE",
                "Reads variables that are not set already",
            )
            .action(ArgAction::Append),
        )
        .arg(
            option(
                "access",
                "LEVEL",
                "The callers' level: guest, user or admin",
            )
            .value_parser(value_parser!(Access)),
        )
        .arg(option(
            "caller",
            "ID",
            "The local caller's id, in place of `local`",
        ))
        .arg(
            option("claim", "NAME=VALUE", "Gives the local caller a claim")
                .value_parser(claim)
                .action(ArgAction::Append),
        )
        .subcommand(
            Command::new("list")
                .about("Lists skills, tools, parameters and configuration")
                .arg(flag("json", "Prints JSON")),
        )
        .subcommand(
            Command::new("call")
                .about("Runs a tool; `call TOOL --help` shows its parameters")
                .args([
                    flag("json", "Prints the whole reply, or the failure, as JSON"),
                    flag("yes", "Approves the call"),
                    words,
                ]),
        )
        .subcommand(
            Command::new("schema")
                .about("Prints a host's tool definitions")
                .arg(dialect("The host").default_value("mcp")),
        )
        .subcommand(
            Command::new("check")
                .about("Reports what is missing, and which tools fit which host")
                .args([
                    dialect("Fails unless every tool fits this host"),
                    path(
                        "against",
                        "FILE",
                        "Fails on changes that would break callers of a saved `schema` output",
                    ),
                ]),
        )
        .subcommand(Command::new("prompt").about("Prints the assembled prompt"))
        .subcommand(
            Command::new("export")
                .about("Writes each skill as DIR/<name>/SKILL.md")
                .arg(folder),
        )
        .arg(flag(
            "progressive",
            "Shows a model only the skills' names, until it loads one",
        ))
        .args(
            cfg!(feature = "skill-files")
                .then(skill_file_options)
                .into_iter()
                .flatten(),
        )
        .subcommands(cfg!(feature = "swaig").then(swml))
        .subcommands(
            cfg!(feature = "mcp").then(|| Command::new("mcp").about("Serves MCP on stdio")),
        )
        .subcommands(cfg!(any(feature = "swaig", feature = "mcp")).then(serve))
}

fn skill_file_options() -> [Arg; 3] {
    [
        path("skills", "DIR", "Adds the SKILL.md folders under a folder").action(ArgAction::Append),
        flag(
            "allow-scripts",
            "Lets their scripts be run, each time with approval",
        )
        .requires("skills"),
        flag("follow-links", "Follows links to skill folders").requires("skills"),
    ]
}

fn swml() -> Command {
    let url = option(
        "url",
        "URL",
        "The URL that it is asked for at, with any query",
    )
    .default_value("http://localhost:3000/");
    Command::new("swml")
        .about("Prints the SWML document")
        .arg(url)
}

fn serve() -> Command {
    Command::new("serve")
        .about("Serves SWML and SWAIG at /, and MCP at /mcp")
        .args([
            option("host", "HOST", "The address to listen on").default_value("127.0.0.1"),
            option(
                "port",
                "PORT",
                "The port; 0 takes any free one [default: $PORT, or 3000]",
            )
            .value_parser(value_parser!(u16)),
            flag(
                "no-auth",
                "Asks for no credentials; only on a loopback address",
            ),
        ])
}
