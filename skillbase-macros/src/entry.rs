//! Each macro from tokens to tokens: parse, check, expand. The user's item always comes back, so editors keep working.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{
    DeriveInput, Generics, Ident, ImplItem, Item, ItemFn, ItemImpl, Path, TraitItem, TraitItemFn,
};

use crate::errors::Errors;
use crate::model::{Members, Target};
use crate::parse::{self, Described, Member, Place};
use crate::{check, expand};

pub(crate) fn skill(keys: TokenStream, item: TokenStream) -> TokenStream {
    with_item(item, |item, errors| match item {
        Item::Impl(item) => impl_skill(keys, item, errors),
        Item::Fn(item) if item.sig.receiver().is_none() => function_skill(keys, item, errors),
        _ => {
            let subject = Described {
                attrs: &[],
                subject: TokenStream::new(),
                is_function: false,
            };
            let (_, block) = parse::skill(keys, &subject, &mut Errors::default());
            misplaced("skill(..)", item, errors)
                .map(|(ty, generics)| {
                    expand::stub(&Target {
                        ty,
                        generics,
                        krate: block.krate,
                    })
                })
                .into_token_stream()
        }
    })
}

pub(crate) fn tool_group(keys: TokenStream, item: TokenStream) -> TokenStream {
    with_item(item, |item, errors| match item {
        Item::Impl(item) if item.trait_.is_none() => {
            let (name, block) = parse::group(keys, errors);
            let mut members = parse::members(
                item.items.iter_mut().filter_map(Member::of_impl),
                Place::Group,
                &block,
                errors,
            );
            check::members(&mut members, errors);
            name.map(|name| expand::group(&impl_target(item, block.krate), &name, &members))
                .into_token_stream()
        }
        _ => {
            misplaced("tool_group(..)", item, errors);
            TokenStream::new()
        }
    })
}

pub(crate) fn tool_trait(keys: TokenStream, item: TokenStream) -> TokenStream {
    with_item(item, |item, errors| {
        let block = parse::tool_trait(keys, errors);
        let Item::Trait(item) = item else {
            strip(item);
            let message = "`#[tool_trait]` goes on a trait; an impl of it needs no attribute, and its skill lists it in `traits = [..]`";
            errors.handle::<()>(Err(syn::Error::new(Span::call_site(), message)));
            return TokenStream::new();
        };
        let mut members = parse::members(
            item.items.iter_mut().filter_map(Member::of_trait),
            Place::Trait,
            &block,
            errors,
        );
        check::members(&mut members, errors);
        let (name, arguments) = (&item.ident, item.generics.split_for_impl().1);
        members.belong_to(&syn::parse_quote!(#name #arguments));
        expand::tool_trait(item, &block.krate, &members)
    })
}

/// Makes the functions of an item that will not be expanded plain Rust again.
fn strip(item: &mut Item) {
    match item {
        Item::Impl(item) => {
            for member in &mut item.items {
                if let ImplItem::Fn(function) = member {
                    parse::strip_function(&mut function.attrs, &mut function.sig);
                }
            }
        }
        Item::Trait(item) => {
            for member in &mut item.items {
                if let TraitItem::Fn(function) = member {
                    parse::strip_function(&mut function.attrs, &mut function.sig);
                }
            }
        }
        Item::Fn(item) => parse::strip_function(&mut item.attrs, &mut item.sig),
        _ => {}
    }
}

/// `#[skill]` takes `#[tool]` off its methods, so this runs only on one that is outside any skill.
pub(crate) fn stray_tool(item: TokenStream) -> TokenStream {
    let message = "`#[tool]` works only inside a skill; put `#[skill(name = \"..\")]` or `#[tool_group(..)]` on the impl block, \
                   or `#[skill(name = \"..\")]` above it on a free function";
    let error = |message| syn::Error::new(Span::call_site(), message).into_compile_error();
    if let Ok(mut declared @ TraitItemFn { default: None, .. }) = syn::parse2(item.clone()) {
        parse::strip_function(&mut declared.attrs, &mut declared.sig);
        let error = error(
            "`#[tool]` works in a trait only if that is a tool trait; put `#[tool_trait]` on it",
        );
        return quote!(#error #declared);
    }
    let error = error(message);
    let Ok(mut function) = syn::parse2::<ItemFn>(item.clone()) else {
        return quote!(#error #item);
    };
    parse::strip_function(&mut function.attrs, &mut function.sig);
    function.attrs.retain(|attr| {
        attr.path()
            .segments
            .last()
            .is_none_or(|last| last.ident != "skill")
    });
    quote!(#error #function)
}

pub(crate) fn config(item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let config = errors
        .handle(syn::parse2::<DeriveInput>(item))
        .map(|input| parse::config(&input, &mut errors));
    let glue = config.map(|config| expand::config(&config, errors.count() > 0));
    quote!(#errors #glue)
}

pub(crate) fn public_error(item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let glue = errors
        .handle(syn::parse2::<DeriveInput>(item))
        .and_then(|input| parse::public_error(&input, &mut errors))
        .map(|error| expand::public_error(&error));
    quote!(#errors #glue)
}

fn with_item(
    tokens: TokenStream,
    expand: impl FnOnce(&mut Item, &mut Errors) -> TokenStream,
) -> TokenStream {
    let mut errors = Errors::default();
    let Some(mut item) = errors.handle(syn::parse2(tokens.clone())) else {
        return quote!(#errors #tokens);
    };
    let glue = expand(&mut item, &mut errors);
    quote!(#errors #item #glue)
}

fn impl_target(item: &ItemImpl, krate: Path) -> Target {
    Target {
        ty: (*item.self_ty).clone(),
        generics: item.generics.clone(),
        krate,
    }
}

fn impl_skill(keys: TokenStream, item: &mut ItemImpl, errors: &mut Errors) -> TokenStream {
    let described = Described {
        attrs: &item.attrs,
        subject: item.self_ty.to_token_stream(),
        is_function: false,
    };
    let (skill, block) = parse::skill(keys, &described, errors);
    let mut members = parse::members(
        item.items.iter_mut().filter_map(Member::of_impl),
        Place::Skill,
        &block,
        errors,
    );
    check::members(&mut members, errors);
    if let Some((path, _)) = &item.trait_ {
        members.belong_to(path);
    }
    expand::skill(&impl_target(item, block.krate), &skill, &members)
}

fn function_skill(keys: TokenStream, item: &mut ItemFn, errors: &mut Errors) -> TokenStream {
    let name = item.sig.ident.clone();
    let described = Described {
        attrs: &item.attrs,
        subject: name.to_token_stream(),
        is_function: true,
    };
    let (skill, block) = parse::skill(keys, &described, errors);
    let tool = parse::free_function(item, &block, skill.description.clone(), errors);
    let members = Members {
        tools: tool.into_iter().collect(),
        ..Members::default()
    };
    let target = Target {
        ty: syn::parse_quote!(#name),
        generics: Generics::default(),
        krate: block.krate,
    };
    expand::function_skill(item, &target, &skill, &members)
}

/// Reports an attribute on an item that cannot have it, and gives the type that was meant, if there is one.
fn misplaced(
    attribute: &str,
    item: &mut Item,
    errors: &mut Errors,
) -> Option<(syn::Type, Generics)> {
    strip(item);
    let mut on_type = |name: &Ident, generics: &Generics| {
        errors.report(
            name,
            format!("`#[{attribute}]` goes on the type's impl block; move it above `impl {name} {{ .. }}`"),
        );
        let arguments = generics.split_for_impl().1;
        Some((syn::parse_quote!(#name #arguments), generics.clone()))
    };
    match item {
        Item::Struct(item) => on_type(&item.ident, &item.generics),
        Item::Enum(item) => on_type(&item.ident, &item.generics),
        Item::Impl(item) => {
            let (ty, path) = (&item.self_ty, item.trait_.as_ref().map(|(path, _)| path));
            let ty_name = ty.to_token_stream();
            errors.report(path, format!("`#[{attribute}]` cannot go on a trait's impl; put the tools in `impl {ty_name} {{ .. }}`, and call the trait from them"));
            Some(((**ty).clone(), item.generics.clone()))
        }
        Item::Trait(item) => errors.add(
            &item.ident,
            format!("`#[{attribute}]` goes on an impl block; on a trait, write `#[tool_trait]`"),
        ),
        Item::Fn(item) => errors.add(
            &item.sig.ident,
            format!(
                "`#[{attribute}]` goes on the impl block; move it there, and put `#[tool]` here"
            ),
        ),
        _ => errors.handle(Err(syn::Error::new(
            Span::call_site(),
            format!("`#[{attribute}]` goes on an impl block; move it to one"),
        ))),
    }
}
