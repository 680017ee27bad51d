//! An `#[example]`, checked against its tool's parameters.

use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::{Expr, Ident, LitStr, Meta, Path, Token};

use super::literal::{Misfit, literal};
use super::types::{self, Kind};
use crate::errors::Errors;
use crate::model::{Function, Param, Setting};

const FORM: &str = "write what the user says and then the arguments, as in `#[example(\"Is it raining in Oslo?\", town = \"Oslo\")]`";

struct Example {
    request: LitStr,
    /// Each value is in the syntax of `json!`.
    arguments: Vec<(LitStr, TokenStream)>,
}

pub(super) fn example(
    meta: &Meta,
    function: &Function,
    krate: &Path,
    errors: &mut Errors,
) -> Option<Setting> {
    let Meta::List(list) = meta else {
        return errors.add(meta, FORM);
    };
    let parsed = parse.parse2(list.tokens.clone());
    let parsed = parsed.map_err(|error| {
        if list.tokens.is_empty() {
            syn::Error::new_spanned(meta, FORM)
        } else {
            syn::Error::new(error.span(), FORM)
        }
    });
    let Example { request, arguments } = errors.handle(parsed)?;
    if request.value().trim().is_empty() {
        return errors.add(&request, FORM);
    }
    errors.only_if_clean(|errors| {
        arguments.iter().enumerate().for_each(|(at, (key, value))| {
            if arguments[..at]
                .iter()
                .any(|(earlier, _)| earlier.value() == key.value())
            {
                return errors.report(key, format!("`{}` is given twice; keep one", key.value()));
            }
            check_argument(key, value, function, errors);
        });
        Some(())
    })?;
    // Only now, since a misspelt parameter would be a missing one too.
    let is_given = |param: &Param| {
        arguments
            .iter()
            .any(|(key, _)| key.value() == param.name.value())
    };
    let missing: Vec<String> = function
        .params()
        .filter(|param| is_required(param) && !is_given(param))
        .map(|param| format!("`{} = ..`", param.name.value()))
        .collect();
    if !missing.is_empty() {
        return errors.add(
            &request,
            format!(
                "this example lacks what `{}` requires; add {}",
                function.ident,
                missing.join(" and ")
            ),
        );
    }
    let entries = arguments.iter().map(|(key, value)| quote!(#key: #value));
    Some(Setting::Call(
        "example",
        vec![
            request.to_token_stream(),
            quote!(#krate::serde_json::json!({ #(#entries),* })),
        ],
    ))
}

fn parse(input: ParseStream<'_>) -> syn::Result<Example> {
    let (request, mut arguments) = (input.parse()?, Vec::new());
    while !input.is_empty() {
        input.parse::<Token![,]>()?;
        if input.is_empty() {
            break;
        }
        let key = match input.parse::<Option<LitStr>>()? {
            Some(quoted) => quoted,
            None => Ident::parse_any(input)
                .map(|ident| LitStr::new(&ident.unraw().to_string(), ident.span()))?,
        };
        let (equals, mut value) = (input.parse::<Token![=]>()?, TokenStream::new());
        while !input.is_empty() && !input.peek(Token![,]) {
            // Without a comma, the next argument would be taken for part of this value.
            if input.peek(Ident::peek_any) && input.peek2(Token![=]) {
                return Err(input.error(""));
            }
            value.extend([input.parse::<TokenTree>()?]);
        }
        if value.is_empty() {
            return Err(syn::Error::new_spanned(equals, ""));
        }
        arguments.push((key, value));
    }
    Ok(Example { request, arguments })
}

fn is_optional_type(param: &Param) -> bool {
    types::is_named(&param.ty, "Option")
}

fn is_required(param: &Param) -> bool {
    param.default.is_none() && !param.is_flattened && !is_optional_type(param)
}

fn check_argument(key: &LitStr, value: &TokenStream, function: &Function, errors: &mut Errors) {
    let name = key.value();
    let Some(param) = function
        .params()
        .find(|param| !param.is_flattened && param.name.value() == name)
    else {
        // The fields of a flattened struct are known only when the skill is added.
        if function.params().all(|param| !param.is_flattened) {
            errors.report(key, unknown(&name, function));
        }
        return;
    };
    let kind = Kind::of(&param.ty);
    let is_scalar = !matches!(kind, Kind::Collection | Kind::Unknown);
    let is_object = matches!(value.clone().into_iter().next(), Some(TokenTree::Group(group)) if group.delimiter() == proc_macro2::Delimiter::Brace);
    let problem = match syn::parse2::<Expr>(value.clone()) {
        _ if value.to_string() == "null" => (kind != Kind::Unknown && is_required(param))
            .then(|| "cannot be null; give a value".to_owned()),
        Ok(Expr::Array(_)) if is_scalar => Some(format!("is {}, not a list", kind.name())),
        _ if is_object && is_scalar => Some(format!("is {}, not an object", kind.name())),
        Ok(Expr::Array(array)) => param
            .limits
            .check_len(array.elems.len())
            .map(|problem| format!("{problem}; change one of them")),
        Ok(expr) => {
            literal(&expr).and_then(|literal| match param.limits.check(&literal, kind).err()? {
                Misfit::OtherKind(_) if kind == Kind::Collection => Some(
                    "is a collection; write its items in `[..]`, or its entries in `{..}`"
                        .to_owned(),
                ),
                Misfit::OtherKind(problem) => Some(problem),
                Misfit::PastLimit(problem) => Some(format!("{problem}; change one of them")),
            })
        }
        Err(_) => None,
    };
    if let Some(problem) = problem {
        errors.report(value, format!("`{name}` {problem}"));
    }
}

fn unknown(name: &str, function: &Function) -> String {
    let names: Vec<String> = function.params().map(|param| param.name.value()).collect();
    let by_alias = function
        .params()
        .find(|param| param.aliases.iter().any(|alias| alias.value() == name));
    let near = by_alias
        .map(|param| param.name.value())
        .or_else(|| super::unknown_key::nearest(name, &names));
    let fix = match near {
        Some(near) => format!("did you mean `{near}`?"),
        None if names.is_empty() => "it takes none, so remove this".to_owned(),
        None => format!("its parameters are `{}`", names.join("`, `")),
    };
    format!("`{}` has no parameter `{name}`; {fix}", function.ident)
}
