//! The macros of [skillbase](https://docs.rs/skillbase), which re-exports them and documents their use.

#![warn(missing_docs)]

mod check;
mod conditions;
mod entry;
mod errors;
mod expand;
mod manual;
mod misplaced;
mod model;
mod parse;
mod rustdoc;
#[cfg(test)]
mod snapshots;

use proc_macro::TokenStream;

#[doc = include_str!("../docs/skill.md")]
#[proc_macro_attribute]
pub fn skill(keys: TokenStream, item: TokenStream) -> TokenStream {
    entry::skill(keys.into(), item.into()).into()
}

#[doc = include_str!("../docs/tool.md")]
#[proc_macro_attribute]
pub fn tool(keys: TokenStream, item: TokenStream) -> TokenStream {
    entry::tool(keys.into(), item.into()).into()
}

#[doc = include_str!("../docs/tool_group.md")]
#[proc_macro_attribute]
pub fn tool_group(keys: TokenStream, item: TokenStream) -> TokenStream {
    entry::tool_group(keys.into(), item.into()).into()
}

#[doc = include_str!("../docs/tool_trait.md")]
#[proc_macro_attribute]
pub fn tool_trait(keys: TokenStream, item: TokenStream) -> TokenStream {
    entry::tool_trait(keys.into(), item.into()).into()
}

#[doc = include_str!("../docs/config.md")]
#[proc_macro_derive(Config, attributes(config))]
pub fn derive_config(item: TokenStream) -> TokenStream {
    entry::config(item.into()).into()
}

#[doc = include_str!("../docs/public_error.md")]
#[proc_macro_derive(PublicError, attributes(public, internal, public_error))]
pub fn derive_public_error(item: TokenStream) -> TokenStream {
    entry::public_error(item.into()).into()
}

/// The text of a page of skillbase's manual, for its rustdoc.
#[doc(hidden)]
#[proc_macro]
pub fn manual_page(path: TokenStream) -> TokenStream {
    manual::page(&path.to_string()).into()
}
