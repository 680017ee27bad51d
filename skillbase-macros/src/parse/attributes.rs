//! Finds our attributes on an item and takes them off.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::{Attribute, FnArg, Meta, Signature, Token};

pub(super) const ROLES: &[&str] = &["tool", "resource", "prompt", "setup", "register", "cleanup"];
pub(super) const EXAMPLES: &[&str] = &["example"];
pub(super) const ON_PARAMS: &[&str] = &["param", "inject", "ask"];

/// One of our attributes.
pub(super) struct Helper {
    pub(super) name: &'static str,
    pub(super) meta: Meta,
    /// The condition of the `cfg_attr` that it was in.
    pub(super) condition: Option<TokenStream>,
}

/// Goes by the last segment, so that `#[skillbase::tool]` counts under any name of the crate.
fn name_among(meta: &Meta, names: &[&'static str]) -> Option<&'static str> {
    let last = meta.path().segments.last()?;
    names.iter().copied().find(|name| last.ident == name)
}

pub(super) fn take(attrs: &mut Vec<Attribute>, names: &[&'static str]) -> Vec<Helper> {
    let mut taken = Vec::new();
    attrs.retain_mut(|attr| {
        if let Some(name) = name_among(&attr.meta, names) {
            taken.push(Helper {
                name,
                meta: attr.meta.clone(),
                condition: None,
            });
            return false;
        }
        let nested = attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
        if let (Meta::List(list), Ok(nested)) = (&mut attr.meta, nested)
            && list.path.is_ident("cfg_attr")
            && let Some(condition) = nested.first().map(ToTokens::to_token_stream)
        {
            let mut kept = Punctuated::<Meta, Token![,]>::new();
            for meta in nested {
                match name_among(&meta, names).filter(|_| !kept.is_empty()) {
                    Some(name) => taken.push(Helper {
                        name,
                        meta,
                        condition: Some(condition.clone()),
                    }),
                    None => kept.push(meta),
                }
            }
            list.tokens = kept.to_token_stream();
            return kept.len() > 1;
        }
        true
    });
    taken
}

/// The conditions of an item's `#[cfg]`s.
pub(super) fn cfgs(attrs: &[Attribute]) -> Vec<TokenStream> {
    let lists = attrs
        .iter()
        .filter(|attr| attr.path().is_ident("cfg"))
        .filter_map(|attr| attr.meta.require_list().ok());
    lists.map(|list| list.tokens.clone()).collect()
}

pub(super) fn attrs_of(input: &mut FnArg) -> &mut Vec<Attribute> {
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

/// Makes a function that will not be expanded plain Rust again.
pub(crate) fn strip_function(attrs: &mut Vec<Attribute>, signature: &mut Signature) {
    take(attrs, ROLES);
    take(attrs, EXAMPLES);
    strip_params(signature);
}
