//! Has the compiler warn of a description that links to a method which is not a tool.
//!
//! A block cannot see the tools of another, so each leaves a constant for every tool. A link reads that constant, and gets the
//! one of a fallback trait where there is none.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::Ident;
use syn::ext::IdentExt;

use super::glue::cfg_attributes;
use crate::model::{Link, Members, Target};
use crate::parse::types;

fn tool_marker(method: &Ident) -> Ident {
    format_ident!(
        "__is_tool_{}",
        method.unraw(),
        span = proc_macro2::Span::call_site()
    )
}

pub(super) fn tool_markers(Target { krate, .. }: &Target, members: &Members) -> TokenStream {
    let markers = members.tools.iter().map(|tool| {
        let (cfgs, marker) = (cfg_attributes(&tool.function.cfgs), tool_marker(&tool.function.ident));
        quote!(#cfgs #[doc(hidden)] pub(crate) const #marker: #krate::__private::ToolLink = #krate::__private::ToolLink;)
    });
    markers.collect()
}

/// Says that every tool of the skill has a marker which each of its blocks can see. Without it, a link that finds none is let be.
pub(super) fn all_seen_marker(Target { krate, .. }: &Target) -> TokenStream {
    quote!(#[doc(hidden)] pub(crate) const __link_without_marker: #krate::__private::Link = #krate::__private::Link;)
}

/// Checks `links`, which are in or on the block of `members`.
pub(super) fn checks(
    Target {
        ty,
        generics,
        krate,
    }: &Target,
    links: &[Link],
    members: &Members,
) -> TokenStream {
    let is_in_doubt = |Link { owner, method }: &&Link| {
        let is_own = owner == "Self" || types::is_named(ty, owner);
        is_own
            && members
                .tools
                .iter()
                .all(|tool| tool.function.ident.unraw() != *method)
    };
    let check = |Link { method, .. }: &Link| {
        let marker = tool_marker(method);
        let without_marker = if members.others.iter().any(|other| other.unraw() == *method) {
            quote!(#krate::__private::Link)
        } else {
            quote!(Self::__link_without_marker)
        };
        let warning = quote_spanned!(method.span()=> to_a_method_that_is_no_tool());
        quote!({
            trait Fallback {
                const #marker: #krate::__private::UnknownLink = #krate::__private::UnknownLink;
                const __link_without_marker: #krate::__private::UnknownLink = #krate::__private::UnknownLink;
            }
            impl<Any> Fallback for Any {}
            Self::#marker.or(#without_marker).#warning;
        })
    };
    let checks: TokenStream = links.iter().filter(is_in_doubt).map(check).collect();
    if checks.is_empty() {
        return checks;
    }
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        #[allow(dead_code, non_upper_case_globals, clippy::all, clippy::pedantic, clippy::nursery)]
        const _: () = {
            trait Links {
                fn check();
            }
            impl #parameters Links for #ty #bounds {
                fn check() { #checks }
            }
        };
    }
}
