//! The items that `#[skill]` and `#[tool_group]` add beside the user's.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Generics, Ident, ItemFn};

use super::{Glue, lint_allowances, local, located, member};
use crate::model::{Members, Skill, Target};

/// The target's generics, with what a generic type must be for it to be a skill.
fn skill_generics(target: &Target) -> Generics {
    let mut generics = target.generics.clone();
    if !generics.params.is_empty() {
        generics
            .make_where_clause()
            .predicates
            .push(syn::parse_quote!(Self: ::core::marker::Send + ::core::marker::Sync + 'static));
    }
    generics
}

/// Lets a body assume that the type is `Send + Sync`, so that one that is not is reported once, on its impl.
fn assumption(target: &Target) -> Option<TokenStream> {
    let krate = &target.krate;
    target.generics.params.is_empty().then(|| quote!(where for<'assumed> Self: #krate::Skill))
}

fn skill_impl(target: &Target, body: &TokenStream) -> TokenStream {
    let (Target { ty, krate, .. }, generics) = (target, skill_generics(target));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (allowances, assumption) = (lint_allowances(), assumption(target));
    quote! {
        #[automatically_derived]
        #allowances
        impl #parameters #krate::Skill for #ty #bounds {
            fn define() -> #krate::Definition<Self> #assumption {
                #body
            }
        }
    }
}

fn name_claims(target: &Target, members: &Members) -> TokenStream {
    let (ty, (parameters, _, bounds)) = (&target.ty, target.generics.split_for_impl());
    let (claims, allowances) = (member::name_claims(members), lint_allowances());
    quote!(#allowances impl #parameters #ty #bounds { #claims })
}

/// The name of a group's function, worded for the warning that it gets when no skill lists the group.
fn group_function(name: &Ident) -> Ident {
    format_ident!("{}_is_not_among_the_groups_of_its_skill", name.unraw(), span = name.span())
}

pub(crate) fn skill(target: &Target, skill: &Skill, members: &Members) -> TokenStream {
    let (Target { ty, krate, .. }, Skill { name, description, .. }) = (target, skill);
    let (glue, definition) = (Glue { krate }, local("definition"));
    let (settings, statements) = (glue.settings(&skill.settings), member::statements(glue, members));
    let groups = skill.groups.iter().map(|group| {
        let function = group_function(group);
        let found = located(quote!(Self::#function()), group.span());
        quote!(let #definition = {
            // A function of the type itself takes precedence over this one.
            #[allow(dead_code, non_snake_case)]
            trait Undefined {
                fn #function() -> #krate::__private::NoSuchGroup {
                    #krate::__private::NoSuchGroup
                }
            }
            impl<T> Undefined for T {}
            #krate::__private::with_group(#definition, #found)
        };)
    });
    // A `#[setup]` that exists always makes the fallbacks moot; one under a `cfg` replaces them when it does.
    let construction = members
        .setups
        .iter()
        .all(|setup| !setup.cfgs.is_empty())
        .then(|| quote!(let #definition = #krate::__private::construction::<Self>().apply(#definition);));
    let body = quote! {
        let #definition = #krate::Definition::<Self>::new(#name, #description) #settings;
        #construction
        #statements
        #(#groups)*
        #definition
    };
    let registration = target.generics.params.is_empty().then(|| quote!(#krate::register_skill!(#ty);));
    let (skill_impl, claims) = (skill_impl(target, &body), name_claims(target, members));
    quote!(#skill_impl #claims #registration)
}

/// A skill for a function: a type of the function's name, which does not clash with it, stands for the skill.
pub(crate) fn function_skill(
    item: &ItemFn,
    target: &Target,
    skill: &Skill,
    members: &Members,
) -> TokenStream {
    let (visibility, name, glue) = (&item.vis, &item.sig.ident, self::skill(target, skill, members));
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::default::Default)]
        #visibility struct #name {}
        #glue
    }
}

pub(crate) fn group(target: &Target, name: &Ident, members: &Members) -> TokenStream {
    let (Target { ty, krate, .. }, generics) = (target, skill_generics(target));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (definition, statements) = (local("definition"), member::statements(Glue { krate }, members));
    let (function, assumption) = (group_function(name), assumption(target));
    // Only an item that is the user's from end to end is warned of when it is unused.
    let item = quote_spanned! {name.span()=>
        pub(crate) fn #function() -> #krate::__private::Group<Self> #assumption {
            #krate::__private::Group(|#definition| { #statements #definition })
        }
    };
    let (allowances, claims) = (lint_allowances(), name_claims(target, members));
    let group_impl = quote_spanned!(name.span()=> impl #parameters #ty #bounds { #[doc(hidden)] #[allow(non_snake_case)] #item });
    quote!(#allowances #group_impl #claims)
}

/// An impl that keeps the uses of a misplaced skill from failing too.
pub(crate) fn stand_in(target: &Target) -> TokenStream {
    let krate = &target.krate;
    skill_impl(target, &quote!(#krate::__private::stand_in()))
}
