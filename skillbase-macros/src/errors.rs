use std::fmt::Display;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::Expr;

/// Every mistake found so far, so that one build reports them all.
#[derive(Default)]
pub(crate) struct Errors {
    found: Vec<syn::Error>,
    /// Expressions such as `env!(..)` that were evaluated here, for the compiler to check as well.
    evaluated: Vec<Expr>,
    /// A further way out, which ends each message while it is set.
    pub(crate) alternative: &'static str,
}

impl Errors {
    /// Notes a mistake in `tokens`. Gives `None`, for a parser to return.
    pub(crate) fn add<T>(&mut self, tokens: impl ToTokens, message: impl Display) -> Option<T> {
        self.report(tokens, message);
        None
    }

    pub(crate) fn report(&mut self, tokens: impl ToTokens, message: impl Display) {
        let message = format!("{message}{}", self.alternative);
        self.found.push(syn::Error::new_spanned(tokens, message));
    }

    pub(crate) fn handle<T>(&mut self, result: syn::Result<T>) -> Option<T> {
        result.map_err(|error| self.found.push(error)).ok()
    }

    /// Runs a parser, and drops what it made if it found a mistake.
    pub(crate) fn only_if_clean<T>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        let before = self.count();
        parse(self).filter(|_| self.count() == before)
    }

    /// Has the compiler evaluate `text` too. Only so does Cargo learn of the files and variables
    /// in it, and rebuild when they change.
    pub(crate) fn track(&mut self, text: &Expr) {
        self.evaluated.push(text.clone());
    }

    pub(crate) fn count(&self) -> usize {
        self.found.len()
    }
}

impl ToTokens for Errors {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.found.iter().map(syn::Error::to_compile_error));
        let evaluated = &self.evaluated;
        tokens.extend(quote!(#(const _: &::core::primitive::str = #evaluated;)*));
    }
}
