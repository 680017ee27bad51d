//! Each macro from tokens to tokens: parse, check, expand. The user's item always comes back, so editors keep working.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, DeriveInput, Generics, Ident, Item, ItemFn, ItemImpl, Path};

use crate::errors::Errors;
use crate::model::{Members, Target};
use crate::parse::{self, Block, Described, Member, Place, attributes};
use crate::{check, conditions, expand, misplaced, rustdoc};

pub(crate) fn skill(keys: TokenStream, item: TokenStream) -> TokenStream {
    with_item("skill", keys, item, |keys, item, errors| match item {
        Item::Struct(item) => {
            let fields = Vec::from_iter(item.fields.iter().filter_map(|field| field.ident.clone()));
            type_skill(
                keys,
                &mut item.attrs,
                &item.ident,
                &item.generics,
                &fields,
                errors,
            )
        }
        Item::Enum(item) => type_skill(
            keys,
            &mut item.attrs,
            &item.ident,
            &item.generics,
            &[],
            errors,
        ),
        Item::Impl(item) => impl_skill(keys, item, errors),
        Item::Fn(item) if item.sig.receiver().is_none() => function_skill(keys, item, errors),
        _ => {
            misplaced::report("skill(..)", item, errors);
            TokenStream::new()
        }
    })
}

pub(crate) fn tool(keys: TokenStream, item: TokenStream) -> TokenStream {
    if let Some(refused) = misplaced::stray_tool(&item) {
        return refused;
    }
    if let Some(reordered) = under_its_owner(&keys, &item) {
        return reordered;
    }
    with_item("tool", keys, item, |keys, item, errors| {
        let Item::Impl(item) = item else {
            misplaced::report("tool", item, errors);
            return TokenStream::new();
        };
        let block = parse::tool_block(keys, errors);
        let members = impl_members(item, Place::Skill, &block, errors);
        check::offers_something(&members, errors);
        expand::tool_block(&impl_target(item, block.krate), &members)
    })
}

/// Puts `#[tool]` below a `#[skill]` or a `#[tool_group]` on the same block, which then reads both.
fn under_its_owner(keys: &TokenStream, item: &TokenStream) -> Option<TokenStream> {
    let mut block: ItemImpl = syn::parse2(item.clone()).ok()?;
    let owner = attributes::take(&mut block.attrs, &["skill", "tool_group"]);
    let owner = &owner.first()?.meta;
    Some(quote!(#[#owner] #[tool(#keys)] #block))
}

pub(crate) fn tool_group(keys: TokenStream, item: TokenStream) -> TokenStream {
    with_item("tool_group", keys, item, |keys, item, errors| match item {
        Item::Impl(item) if item.trait_.is_none() => {
            let (name, mut block) = parse::group(keys, errors);
            block.add_tool_attribute(&mut item.attrs, errors);
            let members = impl_members(item, Place::Group, &block, errors);
            name.map(|name| expand::group(&impl_target(item, block.krate), &name, &members))
                .into_token_stream()
        }
        _ => {
            misplaced::report("tool_group(..)", item, errors);
            TokenStream::new()
        }
    })
}

pub(crate) fn tool_trait(keys: TokenStream, item: TokenStream) -> TokenStream {
    with_item("tool_trait", keys, item, |keys, item, errors| {
        let block = parse::tool_trait(keys, errors);
        let Item::Trait(item) = item else {
            misplaced::strip(item);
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

/// Runs `expand` for the attribute macro `name`, once no condition in its item is left to decide.
fn with_item(
    name: &str,
    keys: TokenStream,
    tokens: TokenStream,
    expand: impl FnOnce(TokenStream, &mut Item, &mut Errors) -> TokenStream,
) -> TokenStream {
    let mut errors = Errors::default();
    let Some(mut item) = errors.handle(syn::parse2(tokens.clone())) else {
        return quote!(#errors #tokens);
    };
    let again = || {
        let (krate, name) = (parse::library_in(&keys), format_ident!("{name}"));
        quote!(#[#krate::#name(#keys)])
    };
    if misplaced::is_of_trait_object(&mut item, &mut errors) {
        return quote!(#errors #item);
    }
    if let Some(versions) = conditions::split(&mut item, again) {
        return versions;
    }
    let glue = expand(keys, &mut item, &mut errors);
    quote!(#errors #item #glue)
}

fn impl_target(item: &ItemImpl, krate: Path) -> Target {
    Target {
        ty: (*item.self_ty).clone(),
        generics: item.generics.clone(),
        krate,
    }
}

fn impl_members(item: &mut ItemImpl, place: Place, block: &Block, errors: &mut Errors) -> Members {
    parse::types::qualify_associated(item);
    let is_of_trait = item.trait_.is_some();
    let items = item
        .items
        .iter_mut()
        .filter_map(|member| Member::of_impl(member, is_of_trait));
    let mut members = parse::members(items, place, block, errors);
    check::members(&mut members, errors);
    if let Some((path, _)) = &item.trait_ {
        members.belong_to(path);
    }
    // A faulty tool is left out, and a link to it would be warned of too.
    if errors.count() > 0 || attributes::allows_deprecated(&item.attrs) {
        members.links.clear();
    }
    members
}

fn type_skill(
    keys: TokenStream,
    attrs: &mut Vec<Attribute>,
    name: &Ident,
    generics: &Generics,
    fields: &[Ident],
    errors: &mut Errors,
) -> TokenStream {
    let described = Described {
        attrs,
        subject: name.to_token_stream(),
        is_function: false,
        is_generic: !generics.params.is_empty(),
    };
    let (mut skill, block) = parse::skill(keys, &described, errors);
    // The check of its links would be warned of as a use.
    if attrs.iter().any(|attr| attr.path().is_ident("deprecated")) {
        skill.links.clear();
    }
    attrs.push(rustdoc::of_skill(&skill));
    let arguments = generics.split_for_impl().1;
    let is_waived = block.waives_descriptions();
    let target = Target {
        ty: syn::parse_quote!(#name #arguments),
        generics: generics.clone(),
        krate: block.krate,
    };
    expand::type_skill(&target, &skill, fields, is_waived)
}

fn impl_skill(keys: TokenStream, item: &mut ItemImpl, errors: &mut Errors) -> TokenStream {
    let described = Described {
        attrs: &item.attrs,
        subject: item.self_ty.to_token_stream(),
        is_function: false,
        is_generic: !item.generics.params.is_empty(),
    };
    let (mut skill, mut block) = parse::skill(keys, &described, errors);
    item.attrs.push(rustdoc::of_skill(&skill));
    block.add_tool_attribute(&mut item.attrs, errors);
    let members = impl_members(item, Place::Skill, &block, errors);
    if skill.groups.is_empty() && skill.traits.is_empty() {
        check::offers_something(&members, errors);
    }
    if errors.count() > 0 {
        skill.links.clear();
    }
    expand::impl_skill(&impl_target(item, block.krate), &skill, &members)
}

fn function_skill(keys: TokenStream, item: &mut ItemFn, errors: &mut Errors) -> TokenStream {
    let name = item.sig.ident.clone();
    let described = Described {
        attrs: &item.attrs,
        subject: name.to_token_stream(),
        is_function: true,
        is_generic: false,
    };
    let (skill, block) = parse::skill(keys, &described, errors);
    let tool = parse::free_function(item, &block, skill.description.clone(), errors);
    item.attrs.push(rustdoc::of_skill(&skill));
    item.attrs.extend(tool.as_ref().map(rustdoc::of_tool));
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
