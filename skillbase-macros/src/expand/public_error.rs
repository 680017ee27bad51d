//! The impl of `#[derive(PublicError)]`.

use proc_macro2::TokenStream;
use quote::quote;

use super::glue::lint_allowances;
use crate::model::{Exposure, PublicError, Target};

pub(crate) fn public_error(PublicError { target, variants }: &PublicError) -> TokenStream {
    let Target {
        ty,
        generics,
        krate,
    } = target;
    let arms = variants.iter().map(|(path, exposure)| {
        let is_public = match exposure {
            Exposure::Public => quote!(true),
            Exposure::Internal => quote!(false),
            Exposure::PublicWithoutSource => quote!(::core::error::Error::source(self).is_none()),
        };
        quote!(#path { .. } => #is_public,)
    });

    // thiserror gives a generic type its `Error` only for some arguments. With the `for`, a type that is no
    // `Error` at all is reported once, where it is registered.
    let mut bounded = generics.clone();
    let predicates = &mut bounded.make_where_clause().predicates;
    predicates.push(syn::parse_quote!(for<'__any> #ty: ::core::error::Error));
    let ((parameters, _, bounds), allowances) = (bounded.split_for_impl(), lint_allowances());
    let registration = generics
        .params
        .is_empty()
        .then(|| quote!(#krate::__private::submit!(#krate::__private::DerivedError::of::<#ty>());));
    quote! {
        #[automatically_derived]
        #allowances
        impl #parameters #krate::PublicError for #ty #bounds {
            fn public_message(&self) -> ::core::option::Option<::std::string::String> {
                ::core::primitive::bool::then(match *self { #(#arms)* }, || ::std::string::ToString::to_string(self))
            }
        }
        #registration
    }
}
