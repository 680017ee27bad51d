//! The path that glue reaches skillbase by.

use std::path::Path as FilePath;
use std::sync::LazyLock;

use proc_macro2::TokenStream;
use quote::format_ident;
use syn::{Path, parse_quote};

use super::keys::Keys;
use crate::errors::Errors;

pub(super) const KEY: (&str, &str) = ("crate", "crate = my_skillbase");

/// The path in the `crate` key among an attribute's `keys`, or else the default.
pub(crate) fn library_in(keys: &TokenStream) -> Path {
    Keys::new(keys.clone(), &[KEY], &mut Errors::default()).krate()
}

/// The name that the crate being compiled has for its dependency on skillbase.
pub(super) fn default_path() -> Path {
    static NAME: LazyLock<Option<String>> = LazyLock::new(|| renamed(&compiler_arguments()));
    let name = format_ident!("{}", NAME.as_deref().unwrap_or("skillbase"));
    parse_quote!(::#name)
}

/// A macro runs inside the compiler. Its arguments name each dependency, whatever the build system or the manifest's form.
fn compiler_arguments() -> Vec<String> {
    let expand = |argument: String| match argument.strip_prefix('@').map(std::fs::read_to_string) {
        Some(Ok(file)) => file.lines().map(str::to_owned).collect(),
        _ => vec![argument],
    };
    std::env::args_os()
        .filter_map(|argument| argument.into_string().ok())
        .flat_map(expand)
        .collect()
}

/// Finds `--extern name=folder/libskillbase-hash.rlib`, unless a dependency has the usual name.
fn renamed(arguments: &[String]) -> Option<String> {
    let values = arguments
        .windows(2)
        .filter(|pair| pair[0] == "--extern")
        .map(|pair| &*pair[1]);
    let joined = arguments
        .iter()
        .filter_map(|argument| argument.strip_prefix("--extern="));
    let dependencies: Vec<(&str, &str)> = values
        .chain(joined)
        .filter_map(|value| value.split_once('='))
        .collect();
    if dependencies.iter().any(|(name, _)| *name == "skillbase") {
        return None;
    }
    let is_ours = |file: &str| {
        let name = FilePath::new(file)
            .file_name()
            .and_then(|name| name.to_str());
        name.and_then(|name| name.split(['-', '.']).next()) == Some("libskillbase")
    };
    let (name, _) = dependencies.into_iter().find(|(_, file)| is_ours(file))?;
    syn::parse_str::<syn::Ident>(name)
        .is_ok()
        .then(|| name.to_owned())
}
