//! The impl of `#[derive(Config)]`.

use proc_macro2::TokenStream;
use quote::quote;

use super::glue::{Glue, lint_allowances, local};
use super::param::{self, Numbered};
use crate::model::{Config, Target};

/// With `is_faulty`, a stand-in that keeps the uses of the struct from failing too.
pub(crate) fn config(
    Config {
        target: Target {
            ty,
            generics,
            krate,
        },
        fields,
        flattened,
        skipped,
    }: &Config,
    is_faulty: bool,
) -> TokenStream {
    let (glue, values) = (Glue { krate }, local("values"));
    let params = Numbered::all(glue, fields.iter().map(|(_, param, _)| param));
    let defaults: TokenStream = params.iter().filter_map(Numbered::define_default).collect();
    let declarations = params.iter().zip(fields).map(|(param, (.., settings))| {
        let (declaration, settings) = (param.declaration(), glue.settings(settings));
        quote!(#krate::Field::new(#declaration) #settings)
    });
    let decode = param::decode(glue, quote!(config_values), &values, &params);
    let given = params.iter().zip(fields).map(|(param, (ident, ..))| {
        let value = param.argument();
        quote!(#ident: #value)
    });
    let built = skipped
        .iter()
        .map(|(ident, ty)| quote!(#ident: #krate::__private::default_of::<#ty>()));

    let parts = flattened
        .iter()
        .map(|(ident, ty)| quote!(#ident: #values.flattened::<#ty>()?));
    let part_types = flattened.iter().map(|(_, ty)| ty);

    // One function holds every use of a field's type and default, so that the compiler reports a mistake there once.
    let layout = match is_faulty {
        true => quote!(#krate::__private::stub()),
        false => quote! {
            #defaults
            #krate::ConfigLayout::new([#(#declarations),*], move |#values| {
                #decode
                ::core::result::Result::Ok(Self { #(#given,)* #(#parts,)* #(#built,)* })
            }) #(.flatten::<#part_types>())*
        },
    };
    let ((parameters, _, bounds), allowances) = (generics.split_for_impl(), lint_allowances());
    quote! {
        #[automatically_derived]
        #allowances
        impl #parameters #krate::Config for #ty #bounds {
            fn layout() -> #krate::ConfigLayout<Self> {
                #layout
            }
        }
    }
}
