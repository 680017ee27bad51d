//! Turns a page of the manual into rustdoc. Its links lead to files, and must lead to items instead.

use std::path::Path;

use proc_macro2::TokenStream;
use quote::quote;
use regex_lite::{Captures, Regex};

/// The page whose module is `name`, as a string literal.
pub(crate) fn page(name: &str) -> TokenStream {
    let package = std::env::var("CARGO_MANIFEST_DIR").unwrap_or_default();
    let file = format!("{}.md", name.trim().replace('_', "-"));
    // A package has its own copy. In a checkout that is a link, which Git on Windows may not have made.
    let read = |folder: &str| std::fs::read_to_string(Path::new(&package).join(folder).join(&file));
    match read("docs").or_else(|_| read("../docs")) {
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
    let links = Regex::new(r"\[((?:`[^`]*`|[^\[\]`])+)\]\(([^)#:]+)(#[\w-]+)?\)")
        .expect("the pattern is valid");
    let relink = |link: &Captures<'_>| {
        let (label, anchor) = (&link[1], link.get(3).map_or("", |anchor| anchor.as_str()));
        let Some(page) = link[2].strip_suffix(".md") else {
            // Examples and tests are not in the reference.
            return label.to_owned();
        };
        match page.strip_prefix("../skillbase-macros/docs/") {
            Some("config") => format!("[{label}](macro@crate::Config)"),
            Some("public_error") => format!("[{label}](macro@crate::PublicError)"),
            Some(name) => format!("[{label}](macro@crate::{name})"),
            None => format!(
                "[{label}](crate::manual::{}{anchor})",
                page.replace('-', "_")
            ),
        }
    };
    links.replace_all(text, relink).into_owned()
}

#[test]
fn links_lead_to_items() {
    let page = "# Title\n[a](many-tools.md#search), [`#[tool]`](../skillbase-macros/docs/tool.md), [`b`](../examples), [c](#d), [e](https://f.example)";
    let expected = "Title\n[a](crate::manual::many_tools#search), [`#[tool]`](macro@crate::tool), `b`, [c](#d), [e](https://f.example)";
    assert_eq!(as_rustdoc(page), expected);
}
