//! The text of an expression, where it can be known at expansion.

use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, ExprLit, Lit, Macro, Token};

/// `expr` without the invisible groups that `macro_rules!` puts round a fragment.
pub(super) fn ungrouped(expr: &Expr) -> &Expr {
    match expr {
        Expr::Group(group) => ungrouped(&group.expr),
        _ => expr,
    }
}

/// Evaluates a string literal, or `concat!`, `stringify!`, `env!` and `include_str!` of such.
pub(super) fn evaluate(expr: &Expr) -> Option<String> {
    match ungrouped(expr) {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) => Some(text.value()),
        Expr::Macro(call) => evaluate_macro(&call.mac),
        _ => None,
    }
}

fn evaluate_macro(call: &Macro) -> Option<String> {
    let name = call.path.segments.last()?.ident.to_string();
    if name == "stringify" {
        return Some(call.tokens.to_string());
    }
    let arguments = call
        .parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)
        .ok()?;
    match name.as_str() {
        "concat" => arguments
            .iter()
            .map(|part| evaluate(part).or_else(|| number(part)))
            .collect(),
        "env" => std::env::var(evaluate(arguments.first()?)?).ok(),
        "include_str" => {
            let source = call.span().unwrap().local_file()?;
            let text =
                std::fs::read_to_string(source.parent()?.join(evaluate(arguments.first()?)?))
                    .ok()?;
            Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
        }
        _ => None,
    }
}

fn number(expr: &Expr) -> Option<String> {
    match ungrouped(expr) {
        Expr::Lit(ExprLit {
            lit: Lit::Int(number),
            ..
        }) => Some(number.base10_digits().to_owned()),
        Expr::Lit(ExprLit {
            lit: Lit::Float(number),
            ..
        }) => Some(number.base10_digits().to_owned()),
        _ => None,
    }
}
