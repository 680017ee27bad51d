//! Turns a page of the manual into rustdoc. Its links lead to files, and must lead to items instead.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use regex_lite::{Captures, Regex};

/// A page as a string literal. `path` is its folder and the name of its module, as in `docs many_tools`.
pub(crate) fn page(path: &str) -> TokenStream {
    let package = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    let file = Vec::from_iter(path.split_whitespace())
        .join("/")
        .replace('_', "-")
        + ".md";
    // A package has its own copy of `docs`. In a checkout that is a link, which Git on Windows may not have made.
    let read = |folder: &str| std::fs::read_to_string(Path::new(&package).join(folder).join(&file));
    match read(".").or_else(|_| read("..")) {
        Ok(markdown) => {
            let text = as_rustdoc(&markdown);
            quote!(#text)
        }
        Err(error) => {
            let message = format!("cannot read the page `{file}`: {error}");
            quote!(compile_error!(#message))
        }
    }
}

fn as_rustdoc(markdown: &str) -> String {
    // The title becomes the module's summary.
    let text = markdown.trim_start_matches("# ");
    let links = Regex::new(r"!?\[((?:`[^`]*`|[^\[\]`])+)\]\(([^)#:]+)(#[\w-]+)?\)")
        .expect("the pattern is valid");
    let relink = |link: &Captures<'_>| {
        let (label, anchor) = (&link[1], link.get(3).map_or("", |anchor| anchor.as_str()));
        let Some(page) = link[2].strip_suffix(".md") else {
            // Examples, tests and images are not in the reference.
            return label.to_owned();
        };
        let (folder, name) = page.rsplit_once('/').unwrap_or(("", page));
        let module = name.replace('-', "_");
        match (folder.rsplit("../").next(), name) {
            (Some("skillbase-macros/docs"), "config") => format!("[{label}](macro@crate::Config)"),
            (Some("skillbase-macros/docs"), "public_error") => {
                format!("[{label}](macro@crate::PublicError)")
            }
            (Some("skillbase-macros/docs"), _) => format!("[{label}](macro@crate::{name})"),
            (Some("reference" | "skillbase/reference"), _) => {
                format!("[{label}](crate::reference::{module}{anchor})")
            }
            _ => format!("[{label}](crate::manual::{module}{anchor})"),
        }
    };
    links.replace_all(text, relink).into_owned()
}

#[test]
fn links_lead_to_items() {
    let page = "# Title\n[a](many-tools.md#search), [`#[tool]`](../skillbase-macros/docs/tool.md), [`b`](../examples), [c](#d), [e](https://f.example)";
    let expected = "Title\n[a](crate::manual::many_tools#search), [`#[tool]`](macro@crate::tool), `b`, [c](#d), [e](https://f.example)";
    assert_eq!(as_rustdoc(page), expected);
    let across =
        "[a](../skillbase/reference/many-tools.md#b), [c](../../docs/chat.md), ![d](plot.svg)";
    assert_eq!(
        as_rustdoc(across),
        "[a](crate::reference::many_tools#b), [c](crate::manual::chat), d"
    );
}
