//! `install`, `uninstall` and `bundle`: the ways from a built program to its users' clients.

mod bundle;
mod client;
mod document;
mod install;
mod launch;
mod probe;

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;
use clap::{Args, ValueEnum};

pub(super) use self::bundle::{write_mcpb, write_plugin};
use self::client::Client;
pub(super) use self::install::{install, uninstall};
pub(super) use self::launch::Launch;

#[derive(Args)]
pub(super) struct Install {
    #[command(flatten)]
    place: Place,
    /// Prints the entry, without any secret, and changes no file
    #[arg(long)]
    print: bool,
}

#[derive(Args)]
pub(super) struct Place {
    #[arg(value_enum)]
    client: Client,
    /// Uses the file of the project in this folder, and not the user's
    #[arg(long)]
    project: bool,
}

#[derive(Args)]
pub(super) struct Bundle {
    /// An MCP bundle for Claude Desktop, or an Agent Plugin
    #[arg(long = "for", value_enum)]
    pub(super) format: Format,
    /// Who made it
    #[arg(long, value_name = "NAME", required_if_eq("format", "mcpb"), value_parser = NonEmptyStringValueParser::new())]
    author: Option<String>,
    /// The bundle's file, or the plugin's folder
    path: PathBuf,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Mcpb,
    Plugin,
}

/// The agent's name in the letters that every client and format allows.
fn portable(name: &str) -> String {
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let name: String = Vec::from_iter(words).join("-").chars().take(64).collect();
    if name.is_empty() {
        "agent".to_owned()
    } else {
        name
    }
}
