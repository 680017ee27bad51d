//! What every expansion needs: the library's paths, and tokens at the right spans.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::Path;

use crate::model::{Prose, Setting};

/// The paths that glue is written in.
#[derive(Clone, Copy)]
pub(super) struct Glue<'a> {
    pub(super) krate: &'a Path,
}

impl Glue<'_> {
    /// The path of a helper of the library, as if it had been written at `span`.
    pub(super) fn helper(self, name: &str, span: Span) -> TokenStream {
        let (krate, name) = (self.krate, format_ident!("{name}"));
        located(quote!(#krate::__private::#name), span)
    }

    pub(super) fn prose(self, prose: &Prose) -> TokenStream {
        match prose {
            Prose::Given(text) => text.clone(),
            Prose::Comment(function, comment) => {
                let function = self.helper(function, Span::call_site());
                quote!(#function(#comment))
            }
        }
    }

    pub(super) fn settings(self, settings: &[Setting]) -> TokenStream {
        let krate = self.krate;
        let calls = settings.iter().map(|setting| match setting {
            Setting::Call(method, arguments) => {
                let method = format_ident!("{method}");
                quote!(.#method(#(#arguments),*))
            }
            Setting::Prose(method, prose) => {
                let (method, prose) = (format_ident!("{method}"), self.prose(prose));
                quote!(.#method(#prose))
            }
            Setting::Level(method, level) => {
                let method = quote::format_ident!("{method}");
                quote!(.#method(#krate::Access::#level))
            }
            Setting::Output(ty) => quote!(.output::<#ty>()),
            Setting::Task(span) => {
                let check = located(quote!(#krate::__private::has_tasks!()), *span);
                quote!(.task_if(#check))
            }
            Setting::Timeout { millis } => {
                quote!(.timeout(::core::time::Duration::from_millis(#millis)))
            }
        });
        calls.collect()
    }
}

/// A local variable that the user's expressions cannot see.
pub(super) fn local(name: &str) -> Ident {
    Ident::new(&format!("__{name}"), Span::mixed_site())
}

/// `tokens` as they resolve already, but reported at `span`.
pub(super) fn located(tokens: TokenStream, span: Span) -> TokenStream {
    let relocate = |mut token: TokenTree| {
        token.set_span(token.span().located_at(span));
        token
    };
    tokens.into_iter().map(relocate).collect()
}

/// A path as if the user had written it at `span`.
pub(super) fn respanned(path: TokenStream, span: Span) -> TokenStream {
    let respan = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    path.into_iter().map(respan).collect()
}

/// The spans of the first and last of `tokens`. An expression from one to the other is reported over them all.
pub(super) fn ends(tokens: impl ToTokens) -> (Span, Span) {
    let spans: Vec<Span> = tokens
        .to_token_stream()
        .into_iter()
        .map(|token| token.span())
        .collect();
    let first = spans.first().copied().unwrap_or_else(Span::call_site);
    (first, spans.last().copied().unwrap_or(first))
}

pub(super) fn cfg_attributes(conditions: &[TokenStream]) -> TokenStream {
    quote!(#(#[cfg(#conditions)])*)
}

/// Glue borrows the user's spans, so lints would take it for the user's code.
pub(super) fn lint_allowances() -> TokenStream {
    quote!(#[allow(deprecated, unreachable_code, unused_qualifications, clippy::all, clippy::pedantic, clippy::nursery)])
}
