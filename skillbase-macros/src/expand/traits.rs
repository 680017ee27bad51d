//! What `#[tool_trait]` adds to a trait, and how a skill takes its members.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::{
    Attribute, Ident, ItemTrait, Path, ReturnType, TraitItem, TraitItemFn, parse_quote,
    parse_quote_spanned,
};

use super::glue::{Glue, lint_allowances, local, located};
use super::member;
use crate::check::folded;
use crate::model::{Members, Target};

/// The trait's function that gives its members. Its name completes the error for a trait that lacks it.
fn members_function(span: Span) -> Ident {
    Ident::new("__put_tool_trait_on_this_trait", span)
}

fn has_attribute(attrs: &[Attribute], name: &str) -> bool {
    attrs.iter().any(|attr| {
        attr.path()
            .segments
            .last()
            .is_some_and(|last| last.ident == name)
    })
}

/// The names of the tools that always exist.
fn tool_names(members: &Members) -> TokenStream {
    let names = members
        .tools
        .iter()
        .filter(|tool| tool.function.cfgs.is_empty())
        .map(|tool| folded(&tool.name));
    quote!(&[#(#names),*])
}

/// Changes the trait, and gives the items that go beside it.
pub(crate) fn tool_trait(item: &mut ItemTrait, krate: &Path, members: &Members) -> TokenStream {
    // A default body holds `&self` across an `await`, and every skill is shared between threads anyway.
    item.colon_token.get_or_insert_default();
    item.supertraits.extend::<[syn::TypeParamBound; 2]>([
        parse_quote!(::core::marker::Send),
        parse_quote!(::core::marker::Sync),
    ]);
    if !has_attribute(&item.attrs, "async_trait") {
        for member in &mut item.items {
            if let TraitItem::Fn(function) = member {
                promise_send(function);
            }
        }
    }
    if !has_attribute(&item.attrs, "on_unimplemented") {
        let note = format!(
            "write `impl {} for {{Self}} {{{{ .. }}}}`, with each tool that has no default body",
            item.ident.unraw()
        );
        item.attrs
            .push(parse_quote!(#[diagnostic::on_unimplemented(note = #note)]));
    }
    let (function, definition) = (members_function(Span::call_site()), local("definition"));
    let (marker, names) = (
        format_ident!(
            "__{}ToolNames",
            item.ident.unraw(),
            span = Span::call_site()
        ),
        tool_names(members),
    );
    let (statements, allowances) = (
        member::statements(Glue { krate }, members),
        lint_allowances(),
    );
    let parameters = item
        .generics
        .type_params()
        .map(|parameter| &parameter.ident);
    item.items.push(parse_quote! {
        #[doc(hidden)]
        #allowances
        fn #function() -> #krate::__private::TraitMembers<Self, #marker>
        where
            Self: ::core::marker::Sized + 'static,
            #(#parameters: 'static,)*
        {
            #krate::__private::TraitMembers(|#definition| { #statements #definition }, ::core::marker::PhantomData)
        }
    });
    let visibility = &item.vis;
    quote! {
        #[doc(hidden)]
        #[derive(::core::fmt::Debug)]
        #visibility struct #marker;

        impl #krate::__private::ToolNames for #marker {
            const NAMES: &'static [&'static ::core::primitive::str] = #names;
        }
    }
}

/// Writes an `async fn` as one that gives a `Send` future. An impl may still write `async fn`.
fn promise_send(function: &mut TraitItemFn) {
    let signature = &mut function.sig;
    let Some(keyword) = signature.asyncness.take() else {
        if let ReturnType::Type(_, output) = &mut signature.output
            && let syn::Type::ImplTrait(opaque) = &mut **output
        {
            let bounds = opaque.bounds.to_token_stream().to_string();
            if bounds.contains("Future")
                && !opaque
                    .bounds
                    .iter()
                    .any(|bound| bound.to_token_stream().to_string().ends_with("Send"))
            {
                opaque.bounds.push(parse_quote!(::core::marker::Send));
            }
        }
        return;
    };
    let output = match &signature.output {
        ReturnType::Type(_, ty) => ty.to_token_stream(),
        ReturnType::Default => quote!(()),
    };
    signature.output = parse_quote_spanned!(signature.ident.span()=> -> impl ::core::future::Future<Output = #output> + ::core::marker::Send);
    if let Some(body) = &mut function.default {
        *body = parse_quote!({ #keyword move #body });
        function
            .attrs
            .push(parse_quote!(#[allow(clippy::manual_async_fn)]));
    }
}

fn name_of(path: &Path) -> String {
    path.segments
        .last()
        .map(|last| last.ident.unraw().to_string())
        .unwrap_or_default()
}

/// The trait's function for `ty`, reported where the skill lists the trait.
fn members_of(ty: impl ToTokens, path: &Path) -> TokenStream {
    let span = path.span();
    let (ty, function) = (located(ty.to_token_stream(), span), members_function(span));
    quote_spanned!(span=> <#ty as #path>::#function)
}

/// Statements that each rebind the variable `definition` with the members of one more trait.
pub(super) fn additions(Target { ty, krate, .. }: &Target, traits: &[Path]) -> TokenStream {
    let definition = local("definition");
    let add = |path: &Path| {
        let (name, members) = (name_of(path), members_of(ty, path));
        quote!(let #definition = #krate::__private::with_trait(#definition, #name, #members);)
    };
    traits.iter().map(add).collect()
}

/// Constants that fail if a trait has a tool of the same name as the skill or an earlier trait.
pub(super) fn name_checks(target: &Target, traits: &[Path], members: &Members) -> TokenStream {
    let Target {
        ty,
        krate,
        generics,
    } = target;
    if !generics.params.is_empty() {
        return TokenStream::new();
    }
    let (skill, own) = (ty.to_token_stream().to_string(), tool_names(members));
    let mut earlier = vec![quote!((#skill, #own))];
    let check = |path: &Path| {
        let (name, members) = (name_of(path), members_of(ty, path));
        let claims = quote!((#name, #krate::__private::tool_names(#members)));
        let (find, message) = (
            Glue { krate }.helper("repeated_tool_name", path.span()),
            local("message"),
        );
        let check = quote_spanned! {path.span()=>
            const _: () = if let ::core::option::Option::Some(#message) = #find(#claims, &[#(#earlier),*]) {
                ::core::panic!("{}", #message.as_str())
            };
        };
        earlier.push(claims);
        check
    };
    traits.iter().map(check).collect()
}
