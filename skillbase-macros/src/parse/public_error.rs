//! A `#[derive(PublicError)]` enum or struct.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Data, DeriveInput, Field, Fields, Ident, Meta, parse_quote};

use super::keys::{Keys, Known};
use crate::errors::Errors;
use crate::model::{Exposure, PublicError, Target};

pub(super) const KEYS: Known = &[("crate", "crate = my_skillbase")];
const MARKS: &[&str] = &["public", "internal"];

pub(crate) fn public_error(input: &DeriveInput, errors: &mut Errors) -> Option<PublicError> {
    let metas = named(&input.attrs, &["public_error"]).map(|attr| &attr.meta);
    let krate = Keys::of(metas, KEYS, errors).krate();
    let (name, (_, arguments, _)) = (&input.ident, input.generics.split_for_impl());
    let mut variants = Vec::new();
    match &input.data {
        Data::Struct(item) => {
            let exposure = exposure(&input.attrs, &input.attrs, &item.fields, errors);
            variants.push((parse_quote!(Self), exposure));
        }
        Data::Enum(item) => {
            for mark in named(&input.attrs, MARKS) {
                errors.report(
                    mark,
                    "this goes on a variant; put it on each one that it is for",
                );
            }
            for variant in &item.variants {
                for keys in named(&variant.attrs, &["public_error"]) {
                    let message =
                        "this goes on the type; on a variant, write `#[public]` or `#[internal]`";
                    errors.report(keys, message);
                }
                let exposure = exposure(&variant.attrs, &input.attrs, &variant.fields, errors);
                let ident = &variant.ident;
                variants.push((parse_quote!(Self::#ident), exposure));
            }
        }
        Data::Union(_) => return errors.add(name, "derive `PublicError` on an enum or a struct"),
    }
    let target = Target {
        ty: parse_quote!(#name #arguments),
        generics: input.generics.clone(),
        krate,
    };
    Some(PublicError { target, variants })
}

/// What a model reads of a variant or a struct.
fn exposure(
    own: &[Attribute],
    of_type: &[Attribute],
    fields: &Fields,
    errors: &mut Errors,
) -> Exposure {
    for field in fields {
        for mark in named(&field.attrs, &["public", "internal", "public_error"]) {
            errors.report(mark, "a message is shown whole or not at all; put `#[public]` or `#[internal]` on the variant or the struct");
        }
    }
    let marks: Vec<&Attribute> = named(own, MARKS).collect();
    if let Some(second) = marks.get(1) {
        errors.report(
            second,
            "write one `#[public]` or one `#[internal]`; remove this or the other",
        );
    }
    match marks.first().map(|mark| &mark.meta) {
        Some(Meta::Path(path)) if path.is_ident("public") => Exposure::Public,
        Some(Meta::Path(_)) => Exposure::Internal,
        Some(with_arguments) => {
            errors.report(with_arguments, "this takes no arguments; to give other words than `Display` has, implement `PublicError` by hand");
            Exposure::Internal
        }
        None if is_transparent(own, of_type) || fields.iter().any(is_source) => Exposure::Internal,
        None => Exposure::PublicWithoutSource,
    }
}

/// In thiserror, a variant that has no `#[error(..)]` of its own takes the enum's.
fn is_transparent(own: &[Attribute], of_type: &[Attribute]) -> bool {
    let nearest = named(own, &["error"])
        .chain(named(of_type, &["error"]))
        .next();
    nearest.is_some_and(|attr| {
        attr.parse_args::<Ident>()
            .is_ok_and(|word| word == "transparent")
    })
}

fn is_source(field: &Field) -> bool {
    field.ident.as_ref().is_some_and(|name| name == "source")
        || named(&field.attrs, &["from", "source"]).next().is_some()
        || names_an_error(field.ty.to_token_stream())
}

/// A macro sees no traits, so it goes by the convention that an error type's name ends in `Error`.
fn names_an_error(ty: TokenStream) -> bool {
    ty.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name.to_string().ends_with("Error"),
        TokenTree::Group(group) => names_an_error(group.stream()),
        _ => false,
    })
}

fn named<'a>(attrs: &'a [Attribute], names: &[&str]) -> impl Iterator<Item = &'a Attribute> {
    attrs
        .iter()
        .filter(|attr| names.iter().any(|name| attr.path().is_ident(name)))
}
