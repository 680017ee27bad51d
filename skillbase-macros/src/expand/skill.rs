//! The items that `#[skill]`, `#[tool]` and `#[tool_group]` add beside the user's.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{Generics, Ident, ItemFn, Path};

use super::glue::{Glue, ends, lint_allowances, local, located};
use super::{member, traits, warnings};
use crate::model::{Members, Skill, Target};
use crate::parse::types;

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

/// An impl block of constants that only glue reads.
fn constants(target: &Target, constants: &TokenStream) -> TokenStream {
    let (ty, (parameters, _, bounds)) = (&target.ty, target.generics.split_for_impl());
    let allowances = lint_allowances();
    quote!(#allowances #[allow(dead_code, non_upper_case_globals)] impl #parameters #ty #bounds { #constants })
}

/// What has the compiler check the names and the links of a block's members against those of the other blocks.
fn checks_between_blocks(target: &Target, members: &Members) -> TokenStream {
    let (claims, markers) = (
        member::name_claims(members),
        warnings::markers_of_tools(target, members),
    );
    let (constants, links) = (
        constants(target, &quote!(#claims #markers)),
        warnings::check_links(target, &members.links, members),
    );
    quote!(#constants #links)
}

/// The trait that a `#[tool]` block implements, as if it had been written at `span`.
fn block_trait(target: &Target, span: Span) -> TokenStream {
    let name = "a_skill_has_one_tool_block_so_make_the_other_a_tool_group";
    Glue {
        krate: &target.krate,
    }
    .helper(name, span)
}

/// The name of a group's function, worded for the warning that it gets when no skill lists the group.
fn group_function(name: &Ident) -> Ident {
    format_ident!(
        "{}_is_not_among_the_groups_of_its_skill",
        name.unraw(),
        span = name.span()
    )
}

fn member_statements(target: &Target, members: &Members) -> TokenStream {
    let shared = Target {
        generics: shared_generics(target),
        ..target.clone()
    };
    member::statements_apart(&shared, members)
}

/// Statements that add the members of a skill's main block to the variable `definition`, and its way of being made.
fn main_statements(target: &Target, members: &Members) -> TokenStream {
    let (krate, definition) = (&target.krate, local("definition"));
    let unmarked_new = members
        .has_unmarked_new
        .then(|| quote!(let #definition = #krate::__private::with_unmarked_new(#definition);));
    // A `#[setup]` that exists always makes the fallbacks moot; one under a `cfg` replaces them when it does.
    let construction = members
        .setups
        .iter()
        .all(|setup| !setup.cfgs.is_empty())
        .then(|| quote!(#unmarked_new let #definition = #krate::__private::construction::<Self>().apply(#definition);));
    let statements = member_statements(target, members);
    quote!(#construction #statements)
}

/// Statements that add the members of a skill's groups, found by their functions.
fn group_statements(Target { krate, .. }: &Target, skill: &Skill) -> TokenStream {
    let definition = local("definition");
    let statements = skill.groups.iter().map(|group| {
        let function = group_function(group);
        let found = located(quote!(Self::#function()), group.span());
        let fallback = fallback(krate, &function, quote!(#krate::__private::NoSuchGroup));
        quote!(let #definition = { #fallback #krate::__private::with_group(#definition, #found) };)
    });
    statements.collect()
}

/// The trait that a generic type's group of this name implements.
fn group_trait(Target { krate, .. }: &Target, name: &Ident) -> TokenStream {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(name.unraw().to_string());
    quote!(#krate::__private::HasGroup<#hash>)
}

/// The `Skill` impl and the registration of a skill, whose members, but for those of traits, `statements` add.
fn skill(target: &Target, skill: &Skill, statements: &TokenStream) -> TokenStream {
    let Target { ty, krate, .. } = target;
    let (glue, definition) = (Glue { krate }, local("definition"));
    let (name, description, settings) = (
        &skill.name,
        glue.prose(&skill.description),
        glue.settings(&skill.settings),
    );
    let of_traits = traits::additions(target, &skill.traits);
    // Its name completes the error for a second `#[skill]`.
    let function = format_ident!("__a_type_has_one_skill_attribute_and_its_block_takes_tool");
    let (generics, allowances) = (shared_generics(target), lint_allowances());
    let (parameters, _, bounds) = generics.split_for_impl();
    let definition_impl = quote! {
        #allowances
        impl #parameters #ty #bounds {
            fn #function() -> #krate::Definition<Self> {
                let #definition = #krate::Definition::<Self>::new(#name, #description) #settings;
                #statements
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
    let registration = match &skill.registered {
        Some(ty) => Some(quote!(#krate::__private::register!(|| {
            #krate::__private::registered::<#ty>(|#definition| #krate::__private::construction::<#ty>().apply(#definition))
        });)),
        None => target
            .generics
            .params
            .is_empty()
            .then(|| quote!(#krate::register_skill!(#ty);)),
    };
    let skill_impl = skill_impl(target, &body);
    quote!(#definition_impl #skill_impl #registration)
}

pub(crate) fn impl_skill(target: &Target, skill: &Skill, members: &Members) -> TokenStream {
    let (own, of_groups) = (
        main_statements(target, members),
        group_statements(target, skill),
    );
    let definition = self::skill(target, skill, &quote!(#own #of_groups));
    let (checks, names) = (
        checks_between_blocks(target, members),
        traits::name_checks(target, &skill.traits, members),
    );
    let (marker, links) = (
        constants(target, &warnings::markers_of_skill(target, skill, &[])),
        warnings::check_links(target, &skill.links, members),
    );
    quote!(#definition #checks #names #marker #links)
}

/// A skill on a struct or an enum, whose members come from the trait that its `#[tool]` block implements.
pub(crate) fn type_skill(
    target: &Target,
    skill: &Skill,
    fields: &[Ident],
    waives_descriptions: bool,
) -> TokenStream {
    let Target {
        ty,
        krate,
        generics,
    } = target;
    let (definition, at) = (local("definition"), ends(ty).0);
    let (block, own_type) = (block_trait(target, at), located(quote!(Self), at));
    // Its impl blocks may have bounds that the type does not, and it is a skill wherever they hold.
    let mut bounded = target.clone();
    let is_generic = !generics.params.is_empty();
    let of_groups = if is_generic {
        let (traits, groups) = (
            &skill.traits,
            Vec::from_iter(skill.groups.iter().map(|name| group_trait(target, name))),
        );
        bounded
            .generics
            .make_where_clause()
            .predicates
            .push(syn::parse_quote!(Self: #block #(+ #groups)* #(+ #traits)*));
        quote!(#(let #definition = #krate::__private::with_group(#definition, <Self as #groups>::group());)*)
    } else {
        group_statements(target, skill)
    };
    let waiver = waives_descriptions.then(|| quote!(.undocumented_params()));
    let statements = quote!(let #definition = <#own_type as #block>::add_members(#definition #waiver); #of_groups);
    let definition = self::skill(&bounded, skill, &statements);

    let ((parameters, _, bounds), allowances) = (generics.split_for_impl(), lint_allowances());
    let marker_impl = |name: TokenStream| quote!(#[doc(hidden)] #allowances impl #parameters #krate::__private::#name for #ty #bounds {});
    let (is_skill, waiver) = (
        marker_impl(quote!(SkillType)),
        waives_descriptions.then(|| marker_impl(quote!(WaivesDescriptions))),
    );
    let none = Members::default();
    let (names, marker) = (
        traits::name_checks(target, &skill.traits, &none),
        constants(target, &warnings::markers_of_skill(target, skill, fields)),
    );
    // The markers of a generic type's tools are under those bounds too, so its links are checked on the registered instance.
    let links = match &skill.registered {
        Some(ty) => Some(warnings::check_links(
            &Target {
                ty: ty.clone(),
                krate: krate.clone(),
                generics: Generics::default(),
            },
            &skill.links,
            &none,
        )),
        None => (!is_generic).then(|| warnings::check_links(target, &skill.links, &none)),
    };
    quote!(#definition #is_skill #waiver #names #marker #links)
}

/// The members of a skill whose `#[skill]` is on its type.
pub(crate) fn tool_block(target: &Target, members: &Members) -> TokenStream {
    let (Target { ty, krate, .. }, generics) = (target, shared_generics(target));
    let ((parameters, _, bounds), allowances) = (generics.split_for_impl(), lint_allowances());
    let (block, definition) = (block_trait(target, Span::call_site()), local("definition"));
    let (statements, checks) = (
        main_statements(target, members),
        checks_between_blocks(target, members),
    );
    quote! {
        #[doc(hidden)]
        #[automatically_derived]
        #allowances
        impl #parameters #block for #ty #bounds {
            fn add_members(#definition: #krate::Definition<Self>) -> #krate::Definition<Self> {
                #statements
                #definition
            }
        }
        #checks
    }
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
        self::skill(target, skill, &main_statements(target, members)),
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
    let (definition, statements) = (local("definition"), member_statements(target, members));
    let function = group_function(name);
    // Only an item that is the user's from end to end is warned of when it is unused.
    let item = quote_spanned! {name.span()=>
        pub(crate) fn #function() -> #krate::__private::Group<Self> {
            #krate::__private::Group(|#definition| { #statements #definition })
        }
    };
    let (allowances, checks) = (lint_allowances(), checks_between_blocks(target, members));
    let group_impl = quote_spanned!(name.span()=> impl #parameters #ty #bounds { #[doc(hidden)] #[allow(non_snake_case)] #item });
    // The trait uses the function, which then is never unused, so the warning for a group that is not listed is made by hand.
    let of_generic = types::has_arguments(ty).then(|| {
        let (group, is_listed) = (
            group_trait(target, name),
            warnings::check_listed(target, name),
        );
        quote! {
            #[doc(hidden)]
            #allowances
            impl #parameters #group for #ty #bounds {
                fn group() -> #krate::__private::Group<Self> { Self::#function() }
            }
            #is_listed
        }
    });
    quote!(#allowances #group_impl #of_generic #checks)
}
