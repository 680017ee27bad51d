//! Finds our attributes on an item and takes them off.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, FnArg, Meta, Signature};

pub(crate) const ROLES: &[&str] = &["tool", "resource", "prompt", "setup", "register", "cleanup"];
/// Stands where a role was in a `cfg_attr` whose condition is false.
pub(crate) const ROLE_IS_OFF: &[&str] = &["skillbase_role_is_off"];
pub(crate) const EXAMPLES: &[&str] = &["example"];
pub(crate) const ON_PARAMS: &[&str] = &["param", "inject", "ask"];
/// These belong on a struct's fields, and are written on parameters out of habit.
pub(super) const OF_FIELDS: &[&str] = &["serde", "schemars"];

/// One of our attributes.
pub(crate) struct Helper {
    pub(crate) name: &'static str,
    pub(crate) meta: Meta,
}

/// Goes by the last segment, so that `#[skillbase::tool]` counts under any name of the crate.
pub(crate) fn name_among(meta: &Meta, names: &[&'static str]) -> Option<&'static str> {
    let last = meta.path().segments.last()?;
    names.iter().copied().find(|name| last.ident == name)
}

pub(crate) fn take(attrs: &mut Vec<Attribute>, names: &[&'static str]) -> Vec<Helper> {
    let taken = attrs.extract_if(.., |attr| name_among(&attr.meta, names).is_some());
    taken
        .filter_map(|Attribute { meta, .. }| {
            Some(Helper {
                name: name_among(&meta, names)?,
                meta,
            })
        })
        .collect()
}

/// Whether `word` is at the top level of an attribute's list.
pub(super) fn lists(meta: &Meta, word: &str) -> bool {
    let is_word = |token| matches!(token, TokenTree::Ident(ident) if ident == word);
    matches!(meta, Meta::List(list) if list.tokens.clone().into_iter().any(is_word))
}

/// Whether `word` is anywhere in `tokens`.
pub(super) fn mentions(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Group(group) => mentions(group.stream(), word),
        _ => false,
    })
}

/// Whether the author has turned off the lint that warns of links.
pub(crate) fn allows_deprecated(attrs: &[Attribute]) -> bool {
    attrs
        .iter()
        .any(|attr| attr.path().is_ident("allow") && lists(&attr.meta, "deprecated"))
}

/// The conditions of an item's `#[cfg]`s.
pub(super) fn cfgs(attrs: &[Attribute]) -> Vec<TokenStream> {
    let lists = attrs
        .iter()
        .filter(|attr| attr.path().is_ident("cfg"))
        .filter_map(|attr| attr.meta.require_list().ok());
    lists.map(|list| list.tokens.clone()).collect()
}

pub(crate) fn attrs_of(input: &mut FnArg) -> &mut Vec<Attribute> {
    match input {
        FnArg::Receiver(receiver) => &mut receiver.attrs,
        FnArg::Typed(typed) => &mut typed.attrs,
    }
}

/// Takes off all that Rust would not accept on parameters.
pub(super) fn strip_params(signature: &mut Signature) {
    for attrs in signature.inputs.iter_mut().map(attrs_of) {
        take(attrs, ON_PARAMS);
        attrs.retain(|attr| !attr.path().is_ident("doc"));
    }
}

/// Takes off the attributes of other crates that have been reported on a member's parameters.
pub(super) fn strip_foreign(signature: &mut Signature) {
    for attrs in signature.inputs.iter_mut().map(attrs_of) {
        take(attrs, OF_FIELDS);
    }
}

/// Makes a function that will not be expanded plain Rust again.
pub(crate) fn strip_function(attrs: &mut Vec<Attribute>, signature: &mut Signature) {
    take(attrs, ROLES);
    take(attrs, ROLE_IS_OFF);
    take(attrs, EXAMPLES);
    strip_params(signature);
}
