//! What a function asks of its user: `#[ask]` parameters, and the words of questions.

use proc_macro2::{TokenStream, TokenTree};
use syn::ext::IdentExt;
use syn::{Expr, Generics, LitStr, Meta, Pat, PatType, Type};

use super::unknown_key::nearest;
use super::{text, types};
use crate::errors::Errors;
use crate::model::{Function, Question};

const FORM: &str = "write the question, as in `#[ask(\"Keep a copy of {table}?\")]`";

pub(super) fn question(
    meta: &Meta,
    input: &PatType,
    generics: &Generics,
    errors: &mut Errors,
) -> Option<Question> {
    let message = meta
        .require_list()
        .and_then(|list| list.parse_args::<Expr>());
    let Ok(message @ (Expr::Lit(_) | Expr::Macro(_) | Expr::Path(_) | Expr::Group(_))) = message
    else {
        return errors.add(meta, FORM);
    };
    if matches!(message, Expr::Lit(_))
        && text::evaluate(&message).is_none_or(|text| text.trim().is_empty())
    {
        return errors.add(message, FORM);
    }
    let Pat::Ident(pattern) = &*input.pat else {
        return errors.add(&input.pat, "a question's key is its parameter's name; write `name: Type`, and take it apart in the body");
    };
    if let Some(borrowed) = types::find(&input.ty, |ty| {
        matches!(ty, Type::Reference(_) | Type::ImplTrait(_))
    }) {
        return errors.add(
            borrowed,
            "an answer is owned; use a type such as `String`, `bool` or a struct of them",
        );
    }
    let ty = types::outside(&input.ty, generics);
    Some(Question {
        key: LitStr::new(&pattern.ident.unraw().to_string(), pattern.ident.span()),
        optional: types::arguments_of(&ty, "Option")
            .first()
            .map(|inner| (*inner).clone()),
        message,
        ty,
    })
}

/// Reports the first `{name}` of `message` that is not a parameter. A constant, and the fields of a flattened
/// struct, are only known when the skill is added.
pub(super) fn check_wording(message: &Expr, function: &Function, errors: &mut Errors) {
    let Some(text) =
        text::evaluate(message).filter(|_| !function.params().any(|param| param.is_flattened))
    else {
        return;
    };
    let names: Vec<String> = function.params().map(|param| param.name.value()).collect();
    let mut rest = text.as_str();
    while let Some(at) = rest.find(['{', '}']) {
        rest = &rest[at..];
        if rest.starts_with("{{") || rest.starts_with("}}") {
            rest = &rest[2..];
            continue;
        }
        let Some((name, after)) = rest
            .strip_prefix('{')
            .and_then(|inside| inside.split_once('}'))
        else {
            return errors.report(
                message,
                "this question has a lone brace; write `{{` or `}}` to show one",
            );
        };
        if !names.iter().any(|known| known == name) {
            let fix = match nearest(name, &names) {
                _ if function.questions().any(|question| question.key.value() == name) => {
                    "questions are asked together, so use `call.ask` for one that depends on an answer".to_owned()
                }
                Some(near) => format!("did you mean `{{{near}}}`?"),
                None if names.is_empty() => "it has none, so remove this, or write `{{` and `}}` to show braces".to_owned(),
                None => format!("name one of `{}`", names.join("`, `")),
            };
            return errors.report(
                message,
                format!(
                    "`{{{name}}}` is not a parameter of `{}`; {fix}",
                    function.ident
                ),
            );
        }
        rest = after;
    }
}

/// Whether a function's body calls a method that is named as one of those that ask.
pub(super) fn seems_to_ask(body: TokenStream) -> bool {
    let mut follows_dot = false;
    body.into_iter().any(|token| {
        let is_method = std::mem::replace(
            &mut follows_dot,
            matches!(&token, TokenTree::Punct(dot) if dot.as_char() == '.'),
        );
        match token {
            TokenTree::Group(group) => seems_to_ask(group.stream()),
            TokenTree::Ident(name) => {
                is_method
                    && ["ask", "ask_with_schema", "ask_to_open"]
                        .iter()
                        .any(|known| name == known)
            }
            _ => false,
        }
    })
}
