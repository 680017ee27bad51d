//! The items that `#[skill]` and `#[tool_group]` add beside the user's.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Generics, Ident, ItemFn, Path};

use super::glue::{Glue, lint_allowances, local, located};
use super::{member, traits};
use crate::check::folded;
use crate::model::{Members, Skill, Target};

/// The target's generics, assuming that it can be shared. One that cannot is then reported once, not at each use.
fn shared_generics(target: &Target) -> Generics {
    let mut generics = target.generics.clone();
    let assumption = syn::parse_quote!(for<'assumed> Self: ::core::marker::Send + ::core::marker::Sync + 'static);
    generics.make_where_clause().predicates.push(assumption);
    generics
}

fn skill_impl(target: &Target, body: &TokenStream) -> TokenStream {
    let Target {
        ty,
        krate,
        generics,
    } = target;
    let generics = if generics.params.is_empty() {
        generics.clone()
    } else {
        shared_generics(target)
    };
    let ((parameters, _, bounds), allowances) = (generics.split_for_impl(), lint_allowances());
    quote! {
        #[automatically_derived]
        #allowances
        impl #parameters #krate::Skill for #ty #bounds {
            fn define() -> #krate::Definition<Self> {
                #body
            }
        }
    }
}

/// Makes `Self::#function()` give `output` where the type has no function of that name, or none that applies.
fn fallback(krate: &Path, function: &Ident, output: TokenStream) -> TokenStream {
    quote! {
        #[allow(dead_code, non_snake_case)]
        trait Fallback: ::core::marker::Sized {
            fn #function() -> #output {
                #krate::__private::stub()
            }
        }
        impl<Any> Fallback for Any {}
    }
}

fn name_claims(target: &Target, members: &Members) -> TokenStream {
    let (ty, (parameters, _, bounds)) = (&target.ty, target.generics.split_for_impl());
    let (claims, allowances) = (member::name_claims(members), lint_allowances());
    quote!(#allowances impl #parameters #ty #bounds { #claims })
}

/// The name of a group's function, worded for the warning that it gets when no skill lists the group.
fn group_function(name: &Ident) -> Ident {
    format_ident!(
        "{}_is_not_among_the_groups_of_its_skill",
        name.unraw(),
        span = name.span()
    )
}

pub(crate) fn skill(target: &Target, skill: &Skill, members: &Members) -> TokenStream {
    let (
        Target { ty, krate, .. },
        Skill {
            name, description, ..
        },
    ) = (target, skill);
    let (glue, definition) = (Glue { krate }, local("definition"));
    let (settings, statements) = (
        glue.settings(&skill.settings),
        member::statements(glue, members),
    );
    let groups = skill.groups.iter().map(|group| {
        let function = group_function(group);
        let found = located(quote!(Self::#function()), group.span());
        let fallback = fallback(krate, &function, quote!(#krate::__private::NoSuchGroup));
        quote!(let #definition = { #fallback #krate::__private::with_group(#definition, #found) };)
    });
    // A `#[setup]` that exists always makes the fallbacks moot; one under a `cfg` replaces them when it does.
    let construction = members
        .setups
        .iter()
        .all(|setup| !setup.cfgs.is_empty())
        .then(|| quote!(let #definition = #krate::__private::construction::<Self>().apply(#definition);));
    let of_traits = traits::additions(target, &skill.traits);
    let function = format_ident!("__skillbase_{}", folded(name));
    let (generics, allowances) = (shared_generics(target), lint_allowances());
    let (parameters, _, bounds) = generics.split_for_impl();
    let definition_impl = quote! {
        #allowances
        impl #parameters #ty #bounds {
            fn #function() -> #krate::Definition<Self> {
                let #definition = #krate::Definition::<Self>::new(#name, #description) #settings;
                #construction
                #statements
                #(#groups)*
                #of_traits
                #definition
            }
        }
    };
    let fallback = fallback(krate, &function, quote!(#krate::Definition<Self>));
    let body = quote! {
        #fallback
        #krate::__private::sharing::<Self>().use_arc_and_mutex_in_a_skill::<#ty>();
        Self::#function()
    };
    let registration = target
        .generics
        .params
        .is_empty()
        .then(|| quote!(#krate::register_skill!(#ty);));
    let (skill_impl, claims) = (skill_impl(target, &body), name_claims(target, members));
    let checks = traits::name_checks(target, &skill.traits, members);
    quote!(#definition_impl #skill_impl #claims #checks #registration)
}

/// A skill for a function: a type of the function's name, which does not clash with it, stands for the skill.
pub(crate) fn function_skill(
    item: &ItemFn,
    target: &Target,
    skill: &Skill,
    members: &Members,
) -> TokenStream {
    let (visibility, name, glue) = (
        &item.vis,
        &item.sig.ident,
        self::skill(target, skill, members),
    );
    quote! {
        #[doc(hidden)]
        #[allow(non_camel_case_types)]
        #[derive(::core::clone::Clone, ::core::marker::Copy, ::core::fmt::Debug, ::core::default::Default)]
        #visibility struct #name {}
        #glue
    }
}

pub(crate) fn group(target: &Target, name: &Ident, members: &Members) -> TokenStream {
    let (Target { ty, krate, .. }, generics) = (target, shared_generics(target));
    let (parameters, _, bounds) = generics.split_for_impl();
    let (definition, statements) = (
        local("definition"),
        member::statements(Glue { krate }, members),
    );
    let function = group_function(name);
    // Only an item that is the user's from end to end is warned of when it is unused.
    let item = quote_spanned! {name.span()=>
        pub(crate) fn #function() -> #krate::__private::Group<Self> {
            #krate::__private::Group(|#definition| { #statements #definition })
        }
    };
    let (allowances, claims) = (lint_allowances(), name_claims(target, members));
    let group_impl = quote_spanned!(name.span()=> impl #parameters #ty #bounds { #[doc(hidden)] #[allow(non_snake_case)] #item });
    quote!(#allowances #group_impl #claims)
}

/// An impl that keeps the uses of a misplaced skill from failing too.
pub(crate) fn stub(target: &Target) -> TokenStream {
    let krate = &target.krate;
    skill_impl(target, &quote!(#krate::__private::stub()))
}
