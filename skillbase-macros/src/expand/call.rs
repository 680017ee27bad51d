//! Calls one of the user's functions, and takes its result apart.

use proc_macro2::{Delimiter, Group, Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::Type;

use super::glue::{Glue, ends, local, located};
use crate::model::{Form, Function, Input};
use crate::parse::types;

/// Statements that call `function` and leave what it gave, less any `Result`, in the variable that is also returned.
///
/// The variable is given as an expression spanned on the type of its value, for a further check to point at.
pub(super) fn call(
    glue: Glue<'_>,
    function: &Function,
    receiver: TokenStream,
    argument: impl FnMut(&Input) -> TokenStream,
) -> Called {
    let ident = &function.ident;
    let receiver = matches!(
        function.form,
        Form::Method | Form::SharedMethod | Form::LentSharedMethod
    )
    .then_some(receiver);
    let arguments = receiver
        .into_iter()
        .chain(function.inputs.iter().map(argument));
    let awaited = function.is_async.then(|| quote!(.await));
    let owner = function
        .of_trait
        .as_ref()
        .map_or(quote!(Self), |path| quote!(<Self as #path>));
    let expr = match function.form {
        Form::Constant => quote!(#owner::#ident),
        Form::Free => quote!(#ident(#(#arguments),*) #awaited),
        Form::Method | Form::SharedMethod | Form::LentSharedMethod | Form::Associated => {
            quote!(#owner::#ident(#(#arguments),*) #awaited)
        }
    };

    let whole = function
        .output
        .as_ref()
        .map_or_else(|| ident.to_token_stream(), ToTokens::to_token_stream);
    let parts = function
        .output
        .as_ref()
        .map(|ty| types::arguments_of(ty, "Result"))
        .unwrap_or_default();
    let [value_type, error_type] = [0, 1].map(|index| {
        parts
            .get(index)
            .map_or_else(|| whole.clone(), ToTokens::to_token_stream)
    });

    let (krate, returned, value) = (glue.krate, local("returned"), local("value"));
    let annotation = matches!(function.output, Some(Type::Never(_))).then(|| quote!(: ()));
    let split = located(quote!(split), ends(&error_type).0);
    let blamed = spanning(&returned, &error_type);
    let statements = quote! {
        let #returned #annotation = #expr;
        let #value = #krate::__private::outcome(&#returned).#split(#blamed)?;
    };
    Called {
        statements,
        blamed: spanning(&value, &value_type),
        value,
    }
}

pub(super) struct Called {
    pub(super) statements: TokenStream,
    pub(super) value: Ident,
    /// The value, as an expression that is reported on the type that it came from.
    pub(super) blamed: TokenStream,
}

impl Called {
    /// Ends the statements by converting the value along the library's chain `chain`.
    pub(super) fn converted(self, glue: Glue<'_>, chain: TokenStream) -> TokenStream {
        let (
            krate,
            Self {
                statements,
                value,
                blamed,
            },
        ) = (glue.krate, self);
        quote!(#statements #krate::__private::#chain(&#value).convert(#blamed))
    }
}

/// The value of `variable`, as an expression that stretches from the first of `tokens` to the last.
fn spanning(variable: &Ident, tokens: &TokenStream) -> TokenStream {
    let (first, last) = ends(tokens);
    let mut tuple = Group::new(Delimiter::Parenthesis, quote!(#variable,));
    tuple.set_span(first);
    let mut index = syn::Index::from(0);
    index.span = last;
    quote::quote_spanned!(last=> #tuple.#index)
}
