//! Declares and decodes parameters, for tools and configurations alike.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Lit, Type};

use super::glue::{Glue, local, located, respanned};
use crate::model::{DefaultValue, Param};
use crate::parse::types::{self, Passing};

/// A parameter with its place among the others.
pub(super) struct Numbered<'a> {
    glue: Glue<'a>,
    param: &'a Param,
    index: usize,
}

impl<'a> Numbered<'a> {
    pub(super) fn all(glue: Glue<'a>, params: impl Iterator<Item = &'a Param>) -> Vec<Self> {
        params
            .enumerate()
            .map(|(index, param)| Self { glue, param, index })
            .collect()
    }

    fn variable(&self) -> Ident {
        local(&format!("value{}", self.index))
    }

    fn default_variable(&self) -> Ident {
        local(&format!("default{}", self.index))
    }

    fn is_text(&self) -> bool {
        matches!(&self.param.passing, Passing::Borrowed { to, .. } if types::is_named(to, "str"))
    }

    /// The type that owns the decoded value, with `text` for a `str`.
    fn owner(&self, text: TokenStream) -> TokenStream {
        let Passing::Borrowed { to, optional } = &self.param.passing else {
            return self.param.ty.to_token_stream();
        };
        let krate = self.glue.krate;
        let owner = match &**to {
            _ if self.is_text() => text,
            Type::Slice(slice) => {
                let (item, vec) = (
                    &slice.elem,
                    respanned(quote!(::std::vec::Vec), slice.span()),
                );
                quote_spanned!(slice.span()=> #vec<#item>)
            }
            _ if types::is_named(to, "Path") => {
                quote!(<#to as #krate::__private::Borrowable>::Owner)
            }
            _ => to.to_token_stream(),
        };
        let option = respanned(quote!(::core::option::Option), self.param.ty.span());
        if *optional {
            quote_spanned!(to.span()=> #option<#owner>)
        } else {
            owner
        }
    }

    fn holder(&self, lifetime: TokenStream) -> TokenStream {
        let krate = self.glue.krate;
        self.owner(quote!(#krate::__private::Text<#lifetime>))
    }

    /// Defines the function that makes the default, once, so that a mistake in it is one error.
    pub(super) fn define_default(&self) -> Option<TokenStream> {
        let (krate, holder) = (self.glue.krate, self.holder(quote!('static)));
        let is_optional = matches!(self.param.passing, Passing::Borrowed { optional: true, .. });
        let is_borrowed = matches!(self.param.passing, Passing::Borrowed { .. });
        let value = match self.param.default.as_ref()? {
            DefaultValue::OfType => quote!(#krate::__private::default_of::<#holder>()),
            DefaultValue::Literal(literal) => {
                let (convert, literal) = (
                    self.glue.helper("from_literal", literal.span()),
                    widened(literal),
                );
                quote_spanned!(literal.span()=> #convert(#literal))
            }
            DefaultValue::Expr(expr) | DefaultValue::Computed(expr)
                if self.is_text() && is_optional =>
            {
                quote!(::core::option::Option::<&'static str>::from(#expr).map(#krate::__private::Text::from))
            }
            DefaultValue::Expr(expr @ Expr::Path(path)) if !path.path.is_ident("None") => {
                into(expr)
            }
            DefaultValue::Expr(expr) | DefaultValue::Computed(expr)
                if is_borrowed && !is_optional =>
            {
                into(expr)
            }
            DefaultValue::Expr(expr) | DefaultValue::Computed(expr) => expr.to_token_stream(),
        };
        let variable = self.default_variable();
        Some(quote!(let #variable: fn() -> #holder = || #value;))
    }

    /// The `Param`.
    pub(super) fn declaration(&self) -> TokenStream {
        let (krate, name, settings) = (
            self.glue.krate,
            &self.param.name,
            self.glue.settings(&self.param.settings),
        );
        let owner = self.owner(quote!(::std::string::String));
        let variable = self.default_variable();
        let (param, shown) = (
            quote!(#krate::Param::new::<#owner>(#name) #settings),
            quote!(#krate::__private::shown(#variable).json(#variable)),
        );
        match &self.param.default {
            None => param,
            Some(DefaultValue::Literal(literal)) => {
                let literal = widened(literal);
                quote!(#param.default(#krate::serde_json::to_value(#literal).unwrap_or_default()))
            }
            Some(DefaultValue::Computed(_)) => quote!(#param.computed_default(#shown)),
            Some(DefaultValue::OfType | DefaultValue::Expr(_)) => {
                quote!(#krate::__private::with_default(#param, || #shown))
            }
        }
    }

    /// Has the compiler report a missing description, unless the skill's type waives it.
    pub(super) fn require_waiver(&self) -> Option<TokenStream> {
        let at = self.param.name.span();
        let (waived, skill) = (self.glue.helper("waived", at), located(quote!(Self), at));
        self.param
            .needs_waiver
            .then(|| quote!(#waived::<#skill>();))
    }

    /// Rebinds a list of texts as a list of `&str`, where the function takes that.
    pub(super) fn lend_texts(&self) -> Option<TokenStream> {
        let (krate, variable) = (self.glue.krate, self.variable());
        let lent = if types::is_named(&self.param.ty, "Option") {
            quote!(#variable.as_deref().map(#krate::__private::borrowed_texts))
        } else {
            quote!(#krate::__private::borrowed_texts(&#variable))
        };
        self.param
            .lends_texts
            .then(|| quote!(let #variable = #lent;))
    }

    /// Refuses a type spelt `Secret` if it is ours. One under another name is refused when the skill is added.
    pub(super) fn refuse_secret(&self) -> Option<TokenStream> {
        let (krate, secret) = (
            self.glue.krate,
            types::find(&self.param.ty, |ty| types::is_named(ty, "Secret"))?,
        );
        Some(quote!(#krate::__private::maybe_secret::<#secret>().refuse::<#secret>();))
    }

    fn slot(&self) -> TokenStream {
        let (krate, variable) = (self.glue.krate, self.default_variable());
        let default = match self.param.default {
            Some(_) => quote!(::core::option::Option::Some(#variable)),
            None => quote!(::core::option::Option::None),
        };
        let holder = self.holder(quote!('_));
        quote!(#krate::__private::slot::<#holder>().with(#default))
    }

    /// The decoded value as the function takes it.
    pub(super) fn argument(&self) -> TokenStream {
        let variable = self.variable();
        // A function that takes `impl Into<&str>` would not have the text coerced for it.
        let as_str = self.is_text().then(|| quote!(&**));
        match self.param.passing {
            Passing::Owned => quote!(#variable),
            Passing::Borrowed {
                optional: false, ..
            } => quote!(#as_str &#variable),
            Passing::Borrowed { optional: true, .. } => {
                let inner = local("inner");
                quote!(match &#variable {
                    ::core::option::Option::Some(#inner) => ::core::option::Option::Some(#as_str #inner),
                    ::core::option::Option::None => ::core::option::Option::None,
                })
            }
        }
    }
}

/// Decodes `source` with the helper `decode`, binding a variable for each parameter.
pub(super) fn decode(
    glue: Glue<'_>,
    decode: TokenStream,
    source: &Ident,
    params: &[Numbered<'_>],
) -> TokenStream {
    let list = |item: &dyn Fn(&Numbered<'_>) -> TokenStream| {
        params
            .iter()
            .map(item)
            .rfold(quote!(()), |rest, first| quote!((#first, #rest)))
    };
    let (krate, pattern, slots) = (
        glue.krate,
        list(&|param| param.variable().to_token_stream()),
        list(&|param| param.slot()),
    );
    quote!(let #pattern = #krate::__private::#decode(#source, #slots)?;)
}

fn into(expr: &Expr) -> TokenStream {
    let into = located(quote!(::core::convert::Into::into), expr.span());
    quote_spanned!(expr.span()=> #into(#expr))
}

/// A number as the widest literal of its kind, which the library narrows.
fn widened(literal: &Lit) -> TokenStream {
    let widened = match literal {
        Lit::Int(whole) => whole.base10_parse().ok().map(Literal::i128_suffixed),
        Lit::Float(float) => float.base10_parse().ok().map(Literal::f64_suffixed),
        _ => None,
    };
    widened.map_or_else(
        || literal.to_token_stream(),
        |widened| located(widened.to_token_stream(), literal.span()),
    )
}
