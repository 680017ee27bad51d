//! Has the compiler warn of a link to a method that is not a tool, and of a generic group that its skill does not list.
//!
//! One attribute cannot see what another is on, so each leaves markers, which are constants of the skill's type. A check looks
//! up several in turn, and the first that exists says whether to warn.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::Ident;
use syn::ext::IdentExt;

use super::glue::cfg_attributes;
use crate::model::{Link, Members, Skill, Target};
use crate::parse::types;

/// Where this exists, every tool has a marker that each block can see. Without it, a link that finds none is let be.
const ANY_OTHER_LINK: &str = "__any_other_link";
const ANY_OTHER_GROUP: &str = "__any_other_group";

fn named(kind: &str, name: &Ident) -> String {
    format!("__{kind}_{}", name.unraw())
}

/// The constant `name`, of one of the library's types `Found`, `Unseen` and `Missing`.
fn marker(Target { krate, .. }: &Target, name: &str, answer: &str) -> TokenStream {
    let (name, answer) = (format_ident!("{name}"), format_ident!("{answer}"));
    quote!(const #name: #krate::__private::#answer = #krate::__private::#answer;)
}

pub(super) fn markers_of_tools(target: &Target, members: &Members) -> TokenStream {
    let markers = members.tools.iter().map(|tool| {
        let (cfgs, marker) = (
            cfg_attributes(&tool.function.cfgs),
            marker(target, &named("tool", &tool.function.ident), "Found"),
        );
        quote!(#cfgs #[doc(hidden)] pub(crate) #marker)
    });
    markers.collect()
}

/// A link to one of the type's `fields` is spelt like one to a method.
pub(super) fn markers_of_skill(target: &Target, skill: &Skill, fields: &[Ident]) -> TokenStream {
    let is_generic = !target.generics.params.is_empty();
    let found = fields
        .iter()
        .map(|name| named("field", name))
        .chain(skill.groups.iter().map(|name| named("group", name)));
    let mut markers = Vec::from_iter(found.map(|name| marker(target, &name, "Found")));
    if is_generic {
        markers.push(marker(target, ANY_OTHER_GROUP, "Missing"));
    }
    // A trait's tools have no markers, and those of a generic skill's group may be under bounds that another block lacks.
    if skill.traits.is_empty() && (skill.groups.is_empty() || !is_generic) {
        markers.push(marker(target, ANY_OTHER_LINK, "Missing"));
    }
    quote!(#(#[doc(hidden)] pub(crate) #markers)*)
}

/// Checks `links`, which are in or on the block of `members`.
pub(super) fn check_links(target: &Target, links: &[Link], members: &Members) -> TokenStream {
    let is_in_doubt = |Link { owner, method }: &&Link| {
        let is_own = owner == "Self" || types::is_named(&target.ty, owner);
        is_own
            && members
                .tools
                .iter()
                .all(|tool| tool.function.ident.unraw() != *method)
    };
    let check = |Link { method, .. }: &Link| {
        let is_in_block = members.others.iter().any(|other| other.unraw() == *method);
        let markers = [
            named("tool", method),
            named("field", method),
            ANY_OTHER_LINK.to_owned(),
        ];
        lookup(
            target,
            &markers,
            is_in_block,
            "link_to_a_tool",
            method.span(),
        )
    };
    in_scope_of(
        target,
        links.iter().filter(is_in_doubt).map(check).collect(),
    )
}

pub(super) fn check_listed(target: &Target, group: &Ident) -> TokenStream {
    let markers = [named("group", group), ANY_OTHER_GROUP.to_owned()];
    in_scope_of(
        target,
        lookup(target, &markers, false, "group_of_a_skill", group.span()),
    )
}

/// Calls the method `check` of the first of `markers` that exists. If none does, it warns only if that `is_missing`.
fn lookup(
    target: &Target,
    markers: &[String],
    is_missing: bool,
    check: &str,
    span: Span,
) -> TokenStream {
    let (krate, check) = (&target.krate, Ident::new(check, span));
    let fallbacks = markers.iter().map(|name| marker(target, name, "Unseen"));
    let markers = markers.iter().map(|name| format_ident!("{name}"));
    let last = if is_missing {
        quote!(Missing)
    } else {
        quote!(Unseen)
    };
    let first = markers.rfold(
        quote!(#krate::__private::#last),
        |rest, marker| quote!(Self::#marker.or(#rest)),
    );
    quote!({
        trait Fallback { #(#fallbacks)* }
        impl<Any> Fallback for Any {}
        #first.#check();
    })
}

/// Puts `checks` where `Self` is the target, and deprecation is not allowed.
fn in_scope_of(Target { ty, generics, .. }: &Target, checks: TokenStream) -> TokenStream {
    if checks.is_empty() {
        return checks;
    }
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        #[allow(dead_code, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            trait __Checks {
                fn check();
            }
            impl #parameters __Checks for #ty #bounds {
                fn check() { #checks }
            }
        };
    }
}
