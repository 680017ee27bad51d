//! The commands and their options.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, CommandFactory, FromArgMatches, Parser, Subcommand};

use super::dialects::{self, Dialect};
use super::questions::parse_answer;
use crate::hosting::Preview;
use crate::{Access, Answer};

#[derive(Parser)]
#[command(after_help = "Set SKILLBASE_LOG=info to see logs on stderr.")]
pub(super) struct CommandLine {
    #[command(flatten)]
    pub(super) options: Options,
    #[command(subcommand)]
    pub(super) command: Command,
    /// The arguments that the program took for itself, before those that it handed over.
    #[arg(skip)]
    #[cfg_attr(not(feature = "install"), allow(dead_code))]
    pub(super) own_arguments: Vec<OsString>,
}

impl CommandLine {
    pub(super) fn read(
        agent: &Preview<'_>,
        arguments: &[OsString],
        default_command: Option<&str>,
    ) -> Result<Self, clap::Error> {
        let version = agent
            .version
            .unwrap_or("(no version: call `.version(..)` on the builder)");
        let mut parser = Self::command()
            .name(agent.name.to_owned())
            .version(version.to_owned())
            .about(format!(
                "The agent `{}`: call its tools, or serve them.",
                agent.name
            ));
        let program = std::env::args_os().next().unwrap_or_default();
        let mut parse = |command: Option<&str>| {
            let words = [program.clone()]
                .into_iter()
                .chain(arguments.iter().cloned());
            parser.try_get_matches_from_mut(words.chain(command.map(OsString::from)))
        };
        let lacks_command = |error: &clap::Error| {
            error.kind() == ErrorKind::MissingSubcommand || arguments.is_empty()
        };
        let matches = match parse(None) {
            Err(error) if default_command.is_some() && lacks_command(&error) => {
                parse(default_command)
            }
            parsed => parsed,
        };
        let mut line = Self::from_arg_matches(&matches.map_err(with_tip)?)
            .map_err(|error| error.format(&mut parser))?;
        let all: Vec<OsString> = std::env::args_os().skip(1).collect();
        line.own_arguments = all.strip_suffix(arguments).unwrap_or_default().to_vec();
        Ok(line)
    }
}

/// Says what was meant by an option that is in the wrong place, or is another server's.
fn with_tip(mut error: clap::Error) -> clap::Error {
    let Some(ContextValue::String(option)) = error
        .get(ContextKind::InvalidArg)
        .filter(|_| error.kind() == ErrorKind::UnknownArgument)
    else {
        return error;
    };
    let tip = match option.trim_start_matches('-') {
        "stdio" | "transport" => {
            "the command `mcp` serves on stdio, and `serve` over HTTP".to_owned()
        }
        name if Options::has(name) => format!("put `--{name}` before the command"),
        _ => return error,
    };
    error.insert(
        ContextKind::Suggested,
        ContextValue::StyledStrs(vec![tip.into()]),
    );
    error
}

// The options that come before the command.
#[derive(Args)]
pub(super) struct Options {
    /// Adds or configures skills from a TOML or JSON file
    #[arg(long, value_name = "FILE")]
    pub(super) config: Vec<PathBuf>,
    /// Gives a skill a setting, over any in a file
    #[arg(long, value_name = "SKILL.KEY=VALUE")]
    pub(super) set: Vec<String>,
    /// Gives a skill a setting from an environment variable, if that is set
    #[arg(long, value_name = "SKILL.KEY=VARIABLE")]
    pub(super) set_from: Vec<String>,
    /// Reads environment variables that are not set already
    #[arg(long, value_name = "FILE")]
    pub(super) env_file: Vec<PathBuf>,
    /// The callers' access level: guest, user or admin
    #[arg(long, value_name = "LEVEL")]
    pub(super) access: Option<Access>,
    /// The local caller's ID, in place of `local`
    #[arg(long, value_name = "ID")]
    pub(super) caller: Option<String>,
    /// Gives the local caller a claim
    #[arg(long, value_name = "NAME=VALUE", value_parser = claim)]
    pub(super) claim: Vec<(String, String)>,
    /// Gives the local caller a credential, from an environment variable
    #[arg(long, value_name = "NAME=VARIABLE", value_parser = credential)]
    pub(super) credential: Vec<(String, String)>,
    /// Shows a model only the skills' names, until it loads one
    #[arg(long)]
    pub(super) progressive: bool,
    /// Shows a model only `search_tools`, `call_tool` and the pinned tools
    #[arg(long, conflicts_with = "progressive")]
    pub(super) search: bool,
    /// Shows a model this tool from the start
    #[arg(long, value_name = "TOOL")]
    pub(super) pin: Vec<String>,
    /// Cuts a larger result into pages
    #[arg(long, value_name = "BYTES")]
    pub(super) max_result_bytes: Option<usize>,
    /// Adds the SKILL.md folders under a folder
    #[cfg(feature = "skill-files")]
    #[arg(long, value_name = "DIR")]
    pub(super) skills: Vec<PathBuf>,
    /// Lets their scripts be run, each time with approval
    #[cfg(feature = "skill-files")]
    #[arg(long, requires = "skills")]
    pub(super) allow_scripts: bool,
    /// Follows links to skill folders
    #[cfg(feature = "skill-files")]
    #[arg(long, requires = "skills")]
    pub(super) follow_links: bool,
}

impl Options {
    /// Whether `--{name}` is one of these options.
    pub(super) fn has(name: &str) -> bool {
        Self::augment_args(clap::Command::default())
            .get_arguments()
            .any(|option| option.get_long() == Some(name))
    }

    pub(super) fn names_caller(&self) -> bool {
        self.caller.is_some() || !self.claim.is_empty() || !self.credential.is_empty()
    }

    /// The options that were given and that change the tools or the caller.
    pub(super) fn given(&self) -> impl Iterator<Item = &'static str> {
        let all = [
            ("config", !self.config.is_empty()),
            #[cfg(feature = "skill-files")]
            ("skills", !self.skills.is_empty()),
            ("set", !self.set.is_empty()),
            ("set-from", !self.set_from.is_empty()),
            ("env-file", !self.env_file.is_empty()),
            ("access", self.access.is_some()),
            ("caller", self.caller.is_some()),
            ("claim", !self.claim.is_empty()),
            ("credential", !self.credential.is_empty()),
        ];
        all.into_iter()
            .filter_map(|(name, is_given)| is_given.then_some(name))
    }
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Lists skills, tools, prompts, resources and configuration
    List {
        /// Prints JSON
        #[arg(long)]
        json: bool,
    },
    /// Runs a tool; `call TOOL --help` shows its parameters
    Call(Call),
    /// Prints a host's tool definitions
    Schema {
        /// The host
        #[arg(long = "for", value_name = "HOST", value_parser = dialect(), default_value = "mcp")]
        dialect: &'static Dialect,
    },
    /// Reports what is missing, which tools fit which host, and what they cost
    Check(Check),
    /// Prints all that callers and operators rely on, for `check --against`
    Snapshot,
    /// Prints a prompt template, or the system prompt if no name is given
    Prompt {
        #[command(flatten)]
        answers: Answers,
        /// The template, then its arguments as for `call`
        #[arg(value_names = ["NAME", "ARGUMENTS"], num_args = 1.., trailing_var_arg = true)]
        words: Vec<String>,
    },
    /// Prints a resource
    Read {
        #[command(flatten)]
        answers: Answers,
        /// Its URI, as `list` shows it
        uri: String,
    },
    /// Talks to a model that has the agent's tools
    #[cfg(feature = "chat")]
    Chat(super::model::ChatOptions),
    /// Puts each example to a model, and reports whether it chose the right call
    #[cfg(feature = "chat")]
    Eval(super::model::EvalOptions),
    /// Writes each skill as DIR/<name>/SKILL.md
    #[allow(rustdoc::invalid_html_tags)]
    Export {
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Prints the SWML document
    #[cfg(feature = "swaig")]
    Swml {
        /// The URL that SignalWire would request it from, with any query
        #[arg(long, default_value = "http://localhost:3000/")]
        url: String,
    },
    /// Serves MCP on stdio
    #[cfg(feature = "mcp")]
    Mcp,
    /// Adds this program to an MCP client, with the options before this command
    #[cfg(feature = "install")]
    Install(super::ship::Install),
    /// Takes it out again
    #[cfg(feature = "install")]
    Uninstall(super::ship::Place),
    /// Packs this program for other people
    #[cfg(feature = "install")]
    Bundle(super::ship::Bundle),
    /// Serves SWML and SWAIG at /, and MCP at /mcp
    #[cfg(any(feature = "swaig", feature = "mcp"))]
    Serve(Serve),
}

impl Command {
    /// The command's name, if it takes its callers from requests.
    pub(super) fn name_if_remote(&self) -> Option<&'static str> {
        match self {
            #[cfg(feature = "swaig")]
            Self::Swml { .. } => Some("swml"),
            #[cfg(any(feature = "swaig", feature = "mcp"))]
            Self::Serve(_) => Some("serve"),
            _ => None,
        }
    }
}

#[derive(Args)]
pub(super) struct Call {
    /// Prints the whole reply, or the failure, as JSON
    #[arg(long)]
    pub(super) json: bool,
    /// Approves the call
    #[arg(long)]
    pub(super) yes: bool,
    #[command(flatten)]
    pub(super) answers: Answers,
    /// The tool, then a JSON object, `-` to read one from stdin, or `--param value` pairs
    #[arg(value_names = ["TOOL", "ARGUMENTS"], required = true, num_args = 1.., trailing_var_arg = true)]
    words: Vec<String>,
}

#[derive(Args)]
pub(super) struct Answers {
    /// Answers a question; null declines it
    #[arg(long = "answer", value_name = "KEY=JSON", value_parser = parse_answer)]
    pub(super) all: Vec<(String, Answer)>,
}

impl Call {
    pub(super) fn tool_and_words(&self) -> (&str, &[String]) {
        self.words
            .split_first()
            .map_or(("", &[]), |(tool, words)| (tool, words))
    }
}

#[derive(Args)]
pub(super) struct Check {
    /// Fails unless every tool fits this host
    #[arg(long = "for", value_name = "HOST", value_parser = dialect())]
    pub(super) dialect: Option<&'static Dialect>,
    /// Fails on changes that would break callers of a saved `snapshot` or `schema` output
    #[arg(long, value_name = "FILE")]
    pub(super) against: Option<PathBuf>,
    /// Fails if the tools and the prompt are estimated at more tokens than this, on the host of `--for` or else on any host
    #[arg(long, value_name = "COUNT")]
    pub(super) max_tokens: Option<usize>,
}

#[cfg(any(feature = "swaig", feature = "mcp"))]
#[derive(Args)]
pub(super) struct Serve {
    /// The address to listen on
    #[arg(long, default_value = "127.0.0.1")]
    pub(super) host: String,
    /// The port; 0 takes any free one [default: $PORT, or 3000]
    #[arg(long)]
    pub(super) port: Option<u16>,
    /// Requires no credentials; allowed only on a loopback address
    #[arg(long)]
    pub(super) no_auth: bool,
    /// Serves this host alone
    #[arg(long, value_enum)]
    pub(super) only: Option<Host>,
}

#[cfg(any(feature = "swaig", feature = "mcp"))]
#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Host {
    #[cfg(feature = "mcp")]
    Mcp,
    #[cfg(feature = "swaig")]
    Swaig,
}

fn dialect() -> impl TypedValueParser<Value = &'static Dialect> {
    PossibleValuesParser::new(dialects::all().map(|dialect| dialect.name))
        .try_map(|name| dialects::named(&name).ok_or("there is no such host"))
}

fn claim(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text
        .split_once('=')
        .ok_or("write NAME=VALUE, as in tenant=north")?;
    Ok((name.to_owned(), value.to_owned()))
}

fn credential(text: &str) -> Result<(String, String), &'static str> {
    claim(text).map_err(|_| "write NAME=VARIABLE, as in crm=CRM_TOKEN")
}

#[cfg(feature = "tasks")]
impl Command {
    /// Whether it may call a tool. One that only describes the agent writes no file.
    pub(super) fn runs_tools(&self) -> bool {
        match self {
            Self::Call(_) => true,
            #[cfg(feature = "chat")]
            Self::Chat(_) => true,
            #[cfg(feature = "mcp")]
            Self::Mcp => true,
            #[cfg(any(feature = "swaig", feature = "mcp"))]
            Self::Serve(_) => true,
            _ => false,
        }
    }
}
