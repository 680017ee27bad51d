//! Reads an attribute's keys. darling splits the list and reads each value.
//!
//! The keys are read one by one, and not into a derived struct, so that a bad key hides no other mistake and its error can
//! show an example.

use darling::FromMeta;
use darling::ast::NestedMeta;
use darling::util::parse_expr::preserve_str_literal;
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Ident, LitStr, Meta, Path, Token, Type};

use super::{library, text, unknown_key, validate};
use crate::errors::Errors;
use crate::model::{Prose, Setting};

/// Each key of an attribute, with an example of its use.
pub(super) type Known = &'static [(&'static str, &'static str)];

/// Whether a list has `Name<..>`, which in an attribute is read as a comparison.
fn lists_generic_without_turbofish(tokens: &TokenStream) -> bool {
    tokens.clone().into_iter().any(|token| {
        let TokenTree::Group(list) = token else {
            return false;
        };
        let entries: Vec<TokenTree> = list.stream().into_iter().collect();
        let is_generic = |pair: &[TokenTree]| matches!(pair, [TokenTree::Ident(_), TokenTree::Punct(next)] if next.as_char() == '<');
        list.delimiter() == Delimiter::Bracket && entries.windows(2).any(is_generic)
    })
}

/// Rewrites `register = Type` as `register(Type)`, and so for `output`, since a type with arguments is not an expression.
fn with_type_enclosed(tokens: TokenStream) -> TokenStream {
    let rewrite = |input: ParseStream<'_>| {
        let mut rewritten = TokenStream::new();
        while !input.is_empty() {
            let token: TokenTree = input.parse()?;
            token.to_tokens(&mut rewritten);
            if matches!(token, TokenTree::Ident(key) if key == "register" || key == "output")
                && input.parse::<Option<Token![=]>>()?.is_some()
            {
                let ty: Type = input.parse()?;
                rewritten.extend(quote_spanned!(ty.span()=> (#ty)));
            }
        }
        Ok(rewritten)
    };
    rewrite.parse2(tokens.clone()).unwrap_or(tokens)
}

/// One entry of `key(name = value, ..)`.
pub(super) struct Entry {
    pub(super) name: LitStr,
    pub(super) is_quoted: bool,
    pub(super) value: Expr,
}

pub(super) struct Keys<'e> {
    given: Vec<Meta>,
    known: Known,
    /// Whether a key could not be read. It may be the one that seems to be missing.
    pub(super) has_parse_error: bool,
    pub(super) errors: &'e mut Errors,
    pub(super) settings: Vec<Setting>,
}

impl<'e> Keys<'e> {
    /// The keys of one or more attributes of a kind.
    pub(super) fn of<'m>(
        metas: impl IntoIterator<Item = &'m Meta>,
        known: Known,
        errors: &'e mut Errors,
    ) -> Self {
        let mut keys = Self::new(TokenStream::new(), known, errors);
        for meta in metas {
            match meta {
                Meta::Path(_) => {}
                Meta::List(list) => keys.read(list.tokens.clone()),
                Meta::NameValue(pair) => keys.doubt(
                    meta,
                    format!("write `#[{}({})]`", pair.path.to_token_stream(), known[0].1),
                ),
            }
        }
        keys
    }

    pub(super) fn new(tokens: TokenStream, known: Known, errors: &'e mut Errors) -> Self {
        let mut keys = Self {
            given: Vec::new(),
            known,
            has_parse_error: false,
            errors,
            settings: Vec::new(),
        };
        keys.read(tokens);
        keys
    }

    fn doubt(&mut self, tokens: impl ToTokens, message: String) {
        self.has_parse_error = true;
        self.errors.report(tokens, message);
    }

    fn read(&mut self, tokens: TokenStream) {
        let form = format!(
            "write keys with commas between, each like `{}`",
            self.known[0].1
        );
        let fix = if lists_generic_without_turbofish(&tokens) {
            "write a generic trait with `::`, as in `Store::<u32>`"
        } else {
            &form
        };
        let items = NestedMeta::parse_meta_list(with_type_enclosed(tokens))
            .map_err(|error| syn::Error::new(error.span(), fix));
        let Some(items) = self.errors.handle(items) else {
            return self.has_parse_error = true;
        };
        for item in items {
            let NestedMeta::Meta(meta) = item else {
                self.doubt(&item, form.clone());
                continue;
            };
            let key = meta.path().to_token_stream().to_string();
            if !self.known.iter().any(|(known, _)| *known == key) {
                self.doubt(meta.path(), self.unknown(&key));
            } else if self.get(&key).is_some() {
                self.errors
                    .report(&meta, format!("`{key}` is given twice; keep one"));
            } else {
                self.given.push(meta);
            }
        }
    }

    fn unknown(&self, key: &str) -> String {
        let names: Vec<&str> = self.known.iter().map(|(name, _)| *name).collect();
        format!("unknown key `{key}`; {}", unknown_key::advice(key, &names))
    }

    pub(super) fn get(&self, key: &str) -> Option<&Meta> {
        self.given.iter().find(|meta| meta.path().is_ident(key))
    }

    /// Reports that `tokens` are not what `key` takes.
    pub(super) fn misused<T>(&mut self, key: &str, tokens: impl ToTokens) -> Option<T> {
        let example = self
            .known
            .iter()
            .find(|(known, _)| *known == key)
            .map_or("", |(_, example)| example);
        self.doubt(tokens, format!("`{key}` is written like `{example}`"));
        None
    }

    /// Reports each key other than `allowed` as contradicting `key`.
    pub(super) fn alone(&mut self, key: &str, why: &str) {
        for other in self.given.iter().filter(|meta| !meta.path().is_ident(key)) {
            self.errors.report(
                other,
                format!(
                    "`{}` cannot go with `{key}`: {why}",
                    other.path().to_token_stream()
                ),
            );
        }
    }

    /// What `read`, which is one of darling's readers, makes of the key. A failure is reported.
    fn value<T>(&mut self, key: &str, read: fn(&Meta) -> darling::Result<T>) -> Option<T> {
        let meta = self.get(key)?.clone();
        read(&meta).ok().or_else(|| self.misused(key, &meta))
    }

    /// The key, if it is there and not `= false`.
    pub(super) fn flag(&mut self, key: &str) -> Option<Meta> {
        let is_on = self.value(key, bool::from_meta)?;
        self.get(key).filter(|_| is_on).cloned()
    }

    /// The value of a key that is written bare or with a boolean. It is `None` for any other form.
    pub(super) fn boolean(&self, key: &str) -> Option<bool> {
        bool::from_meta(self.get(key)?).ok()
    }

    pub(super) fn expr(&mut self, key: &str) -> Option<Expr> {
        let value = self.value(key, preserve_str_literal)?;
        Some(text::ungrouped(&value).clone())
    }

    /// Text that is known now, and what `check` makes of it.
    pub(super) fn parsed<T>(
        &mut self,
        key: &str,
        check: impl Fn(&str) -> Result<T, String>,
    ) -> Option<(LitStr, T)> {
        let value = self.expr(key)?;
        self.check_text(key, &value, check)
    }

    pub(super) fn check_text<T>(
        &mut self,
        key: &str,
        value: &Expr,
        check: impl Fn(&str) -> Result<T, String>,
    ) -> Option<(LitStr, T)> {
        let text = text::evaluate(value).or_else(|| self.misused(key, value))?;
        if matches!(value, Expr::Macro(_)) {
            self.errors.track(value);
        }
        check(&text)
            .map(|made| (LitStr::new(&text, value.span()), made))
            .map_err(|fix| self.doubt(value, fix))
            .ok()
    }

    pub(super) fn text(
        &mut self,
        key: &str,
        check: impl Fn(&str) -> Result<(), String>,
    ) -> Option<LitStr> {
        self.parsed(key, check).map(|(text, ())| text)
    }

    /// Prose, which may also be a constant. An included file is left for the compiler to read, so that it is tracked.
    pub(super) fn prose(&mut self, key: &str) -> Option<TokenStream> {
        let value = self.expr(key)?;
        if matches!(value, Expr::Lit(_)) {
            self.check_text(key, &value, validate::not_blank)?;
        }
        Some(value.to_token_stream())
    }

    /// The prose of `key`, or else that of a comment.
    pub(super) fn prose_or(&mut self, key: &str, comment: Option<Prose>) -> Option<Prose> {
        self.prose(key).map(Prose::Given).or(comment)
    }

    pub(super) fn ty(&mut self, key: &str) -> Option<Type> {
        self.value(key, |meta| Ok(meta.require_list()?.parse_args()?))
    }

    /// The items of `key = [..]`.
    pub(super) fn list(&mut self, key: &str) -> Vec<Expr> {
        self.expr(key)
            .and_then(|value| self.items(key, &value))
            .unwrap_or_default()
    }

    fn items(&mut self, key: &str, value: &Expr) -> Option<Vec<Expr>> {
        match text::ungrouped(value) {
            Expr::Array(array) => Some(
                array
                    .elems
                    .iter()
                    .map(|item| text::ungrouped(item).clone())
                    .collect(),
            ),
            _ => self.misused(key, value),
        }
    }

    /// The entries of `key(name = value, ..)`, where a name may be quoted or have hyphens.
    pub(super) fn entries(&mut self, key: &str) -> Vec<Entry> {
        fn entry(input: ParseStream<'_>) -> syn::Result<Entry> {
            let (span, is_quoted) = (input.span(), input.peek(LitStr));
            let name = match input.parse::<Option<LitStr>>()? {
                Some(quoted) => quoted.value(),
                None => {
                    let parts = Punctuated::<Ident, Token![-]>::parse_separated_nonempty_with(
                        input,
                        Ident::parse_any,
                    )?;
                    parts
                        .iter()
                        .map(|part| part.unraw().to_string())
                        .collect::<Vec<_>>()
                        .join("-")
                }
            };
            input.parse::<Token![=]>()?;
            Ok(Entry {
                name: LitStr::new(&name, span),
                is_quoted,
                value: input.parse()?,
            })
        }
        let Some(meta) = self.get(key).cloned() else {
            return Vec::new();
        };
        let all = |input: ParseStream<'_>| {
            Punctuated::<_, Token![,]>::parse_terminated_with(input, entry)
        };
        let parsed = meta
            .require_list()
            .and_then(|list| all.parse2(list.tokens.clone()))
            .ok();
        let entries: Vec<_> = parsed
            .or_else(|| self.misused(key, &meta))
            .into_iter()
            .flatten()
            .collect();
        let mut seen = std::collections::HashSet::new();
        for Entry { name, .. } in entries
            .iter()
            .filter(|Entry { name, .. }| !seen.insert(name.value().replace('_', "-")))
        {
            self.errors
                .report(name, format!("`{}` is given twice; keep one", name.value()));
        }
        entries
    }

    /// The path of the library.
    pub(super) fn krate(&mut self) -> Path {
        let path = self.value("crate", Path::from_meta);
        path.unwrap_or_else(library::default_path)
    }

    pub(super) fn set(&mut self, method: &'static str, argument: Option<impl ToTokens>) {
        self.settings.extend(
            argument.map(|argument| Setting::Call(method, vec![argument.to_token_stream()])),
        );
    }

    pub(super) fn set_prose(&mut self, method: &'static str, prose: Option<Prose>) {
        self.settings
            .extend(prose.map(|prose| Setting::Prose(method, prose)));
    }

    pub(super) fn set_flag(&mut self, key: &'static str) -> Option<Meta> {
        self.flag(key)
            .inspect(|_| self.settings.push(Setting::Call(key, Vec::new())))
    }

    pub(super) fn set_text(
        &mut self,
        key: &'static str,
        check: impl Fn(&str) -> Result<(), String>,
    ) {
        let text = self.text(key, check);
        self.set(key, text);
    }

    /// Gives the texts that it has set.
    pub(super) fn set_texts(
        &mut self,
        key: &'static str,
        check: impl Fn(&str) -> Result<(), String>,
    ) -> Vec<LitStr> {
        let items = self.list(key);
        let texts = self.texts(key, &items, check);
        self.set(key, (!texts.is_empty()).then(|| quote!([#(#texts),*])));
        texts
    }

    fn texts(
        &mut self,
        key: &str,
        items: &[Expr],
        check: impl Fn(&str) -> Result<(), String>,
    ) -> Vec<LitStr> {
        items
            .iter()
            .filter_map(|item| Some(self.check_text(key, item, &check)?.0))
            .collect()
    }

    /// Reads a key whose value is an access level.
    pub(super) fn set_level(&mut self, key: &'static str) {
        let level = self.parsed(key, validate::access);
        self.settings
            .extend(level.map(|(_, variant)| Setting::Level(key, format_ident!("{variant}"))));
    }

    /// Reads `access` and `phrases`, which skills and tools share.
    pub(super) fn set_access_and_phrases(&mut self) {
        self.set_level("access");
        for Entry { name, value, .. } in self.entries("phrases") {
            let tag = name.value().replace('_', "-");
            if let Err(fix) = validate::language(&tag) {
                self.errors.report(&name, fix);
            }
            let items = self.items("phrases", &value).unwrap_or_default();
            let phrases = self.texts("phrases", &items, validate::not_blank);
            if !phrases.is_empty() {
                let arguments = vec![tag.to_token_stream(), quote!([#(#phrases),*])];
                self.settings.push(Setting::Call("phrases", arguments));
            }
        }
    }
}
