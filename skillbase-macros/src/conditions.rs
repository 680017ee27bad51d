//! Has the compiler decide each `cfg_attr` that holds an attribute which we read.
//!
//! A macro gets the inside of its item as it was written, and cannot tell which conditions hold. So it gives the item back
//! twice, once for each answer, and runs again on the one that is kept.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Attribute, ImplItem, Item, Meta, Signature, Token, TraitItem, parse_quote};

use crate::parse::attributes::{self, EXAMPLES, ON_PARAMS, ROLES};

/// Both versions of `item`, each under `attribute`, if it has a condition that matters.
pub(crate) fn split(
    item: &mut Item,
    attribute: impl FnOnce() -> TokenStream,
) -> Option<TokenStream> {
    let mut conditional = attribute_lists(item)
        .into_iter()
        .flat_map(|attrs| &*attrs)
        .filter_map(|attr| parts(&attr.meta));
    let (condition, _) = conditional.find(|(_, metas)| metas.iter().any(is_read))?;
    let [with, without] = [true, false].map(|holds| {
        let mut item = item.clone();
        for attrs in attribute_lists(&mut item) {
            *attrs = attrs
                .drain(..)
                .flat_map(|attr| decide(attr, &condition, holds))
                .collect();
        }
        item
    });
    let attribute = attribute();
    Some(quote! {
        #[cfg(#condition)] #attribute #with
        #[cfg(not(#condition))] #attribute #without
    })
}

/// What `attr` comes to once it is known whether `condition` holds.
fn decide(attr: Attribute, condition: &TokenStream, holds: bool) -> Vec<Attribute> {
    let Some((_, metas)) =
        parts(&attr.meta).filter(|(own, _)| own.to_string() == condition.to_string())
    else {
        return vec![attr];
    };
    if holds {
        return metas
            .into_iter()
            .map(|meta| Attribute {
                meta,
                ..attr.clone()
            })
            .collect();
    }
    let had_role = metas
        .iter()
        .any(|meta| attributes::name_among(meta, ROLES).is_some());
    let marker = quote::format_ident!("{}", attributes::ROLE_IS_OFF[0]);
    Vec::from_iter(had_role.then(|| parse_quote!(#[#marker])))
}

/// The condition and the attributes of a `cfg_attr`.
fn parts(meta: &Meta) -> Option<(TokenStream, Vec<Meta>)> {
    let list = meta
        .require_list()
        .ok()
        .filter(|list| list.path.is_ident("cfg_attr"))?;
    let mut tokens = list.tokens.clone().into_iter();
    let is_comma =
        |token: &TokenTree| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ',');
    let condition = tokens
        .by_ref()
        .take_while(|token| !is_comma(token))
        .collect();
    let metas = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens.collect());
    Some((condition, metas.ok()?.into_iter().collect()))
}

fn is_read(meta: &Meta) -> bool {
    let is_ours = [ROLES, EXAMPLES, ON_PARAMS]
        .iter()
        .any(|names| attributes::name_among(meta, names).is_some());
    let is_comment = matches!(meta, Meta::NameValue(pair) if pair.path.is_ident("doc"));
    is_ours
        || is_comment
        || meta.path().is_ident("deprecated")
        || parts(meta).is_some_and(|(_, metas)| metas.iter().any(is_read))
}

/// The attributes of each member of `item` and of each parameter. The compiler has decided those of the item itself.
fn attribute_lists(item: &mut Item) -> Vec<&mut Vec<Attribute>> {
    fn of_params(signature: &mut Signature) -> impl Iterator<Item = &mut Vec<Attribute>> {
        signature.inputs.iter_mut().map(attributes::attrs_of)
    }

    let mut lists = Vec::new();
    match item {
        Item::Fn(function) => lists.extend(of_params(&mut function.sig)),
        Item::Impl(block) => {
            for member in &mut block.items {
                match member {
                    ImplItem::Fn(one) => {
                        lists.extend(of_params(&mut one.sig).chain([&mut one.attrs]))
                    }
                    ImplItem::Const(one) => lists.push(&mut one.attrs),
                    _ => {}
                }
            }
        }
        Item::Trait(block) => {
            for member in &mut block.items {
                match member {
                    TraitItem::Fn(one) => {
                        lists.extend(of_params(&mut one.sig).chain([&mut one.attrs]))
                    }
                    TraitItem::Const(one) => lists.push(&mut one.attrs),
                    _ => {}
                }
            }
        }
        _ => {}
    }
    lists
}
