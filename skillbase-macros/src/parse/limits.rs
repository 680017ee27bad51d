//! The default and the limits of a parameter or a configuration field.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Lit, Meta, Type, parse_quote_spanned};

use super::keys::Keys;
use super::literal::{Limits, Misfit, Number, Range, example_of, fits_kind, is_exact, literal};
use super::types::{self, Kind};
use super::validate;
use crate::model::DefaultValue;

/// Reads the limits into the settings of `keys`, and gives them with the default.
pub(super) fn read(keys: &mut Keys<'_>, ty: &Type) -> (Limits, Option<DefaultValue>) {
    let kind = Kind::of(ty);
    let is_number = matches!(kind, Kind::Integer { .. } | Kind::Float);
    let misfits = [
        ("min", is_number, "min_len"),
        ("max", is_number, "max_len"),
        (
            "min_len",
            matches!(kind, Kind::Text | Kind::Collection),
            "min",
        ),
        (
            "max_len",
            matches!(kind, Kind::Text | Kind::Collection),
            "max",
        ),
        ("pattern", kind == Kind::Text, "min` and `max"),
    ];
    let before = keys.errors.count();
    for (key, _, instead) in misfits
        .into_iter()
        .filter(|(_, suits, _)| !suits && kind != Kind::Unknown)
    {
        if let Some(meta) = keys.get(key).cloned() {
            let has_other = kind != Kind::Boolean && (is_number || key != "pattern");
            let fix = if has_other {
                format!("use `{instead}`")
            } else {
                "remove it".to_owned()
            };
            keys.errors.report(
                meta,
                format!("`{key}` does not apply to {}; {fix}", kind.name()),
            );
        }
    }
    if keys.errors.count() > before {
        return (Limits::default(), None);
    }
    let values = range(keys, ["min", "max"], kind);
    let lengths = range(
        keys,
        ["min_len", "max_len"],
        Kind::Integer {
            min: 0,
            max: u32::MAX.into(),
        },
    );
    let pattern = keys.text("pattern", validate::pattern);
    keys.set("pattern", pattern.as_ref());

    let limits = Limits {
        values,
        lengths,
        pattern: pattern.and_then(|pattern| regex_lite::Regex::new(&pattern.value()).ok()),
    };
    let are_sound = keys.errors.count() == before;
    let default = default(keys, ty, are_sound.then_some(&limits));
    (limits, default)
}

fn default(keys: &mut Keys<'_>, ty: &Type, limits: Option<&Limits>) -> Option<DefaultValue> {
    let Meta::NameValue(_) = keys.get("default")? else {
        return keys.flag("default").map(|_| DefaultValue::OfType);
    };
    let expr = keys.expr("default")?;
    let Some(literal) = literal(&expr) else {
        return Some(if calls_a_function(expr.to_token_stream()) {
            DefaultValue::Computed(expr)
        } else {
            DefaultValue::Expr(expr)
        });
    };
    if matches!(literal, Lit::Str(_))
        && types::is_named(types::option_of(ty).unwrap_or(ty), "Duration")
    {
        let fix = "write a number above 0 and a unit (ms, s, m or h), like `default = \"30s\"`";
        let (_, millis) = keys.check_text("default", &expr, |text| {
            validate::duration(text).map_err(|_| fix.to_owned())
        })?;
        return Some(DefaultValue::Expr(
            parse_quote_spanned!(expr.span()=> ::core::convert::Into::into(::core::time::Duration::from_millis(#millis))),
        ));
    }
    match limits.map_or(Ok(()), |limits| limits.check(&literal, Kind::of(ty))) {
        Ok(()) => Some(DefaultValue::Literal(literal)),
        Err(Misfit::OtherKind(problem)) => keys.errors.add(&expr, format!("the default {problem}")),
        Err(Misfit::PastLimit(problem)) => keys
            .errors
            .add(&expr, format!("the default {problem}; change one of them")),
    }
}

/// Whether an expression calls anything but a variant, or one of the usual ways to build or convert a value.
fn calls_a_function(tokens: TokenStream) -> bool {
    const BUILDERS: &[&str] = &[
        "default",
        "expect",
        "from",
        "from_hours",
        "from_millis",
        "from_mins",
        "from_secs",
        "from_str",
        "into",
        "new",
        "parse",
        "to_owned",
        "to_string",
        "to_vec",
        "unwrap",
    ];

    // The arguments in `name::<T>(..)` come between a function's name and its call.
    let (mut name, mut depth) = (None, 0_usize);
    let mut is_value = false;
    for token in tokens {
        let follows_value = std::mem::replace(&mut is_value, !matches!(token, TokenTree::Punct(_)));
        match token {
            TokenTree::Ident(ident) if depth == 0 => name = Some(ident.to_string()),
            TokenTree::Punct(mark) => match mark.as_char() {
                '<' => depth += 1,
                '>' => depth = depth.saturating_sub(1),
                ':' => {}
                // A static that is read through `*` is worked out at run time, perhaps from the environment.
                '*' if !follows_value => return true,
                _ if depth == 0 => name = None,
                _ => {}
            },
            TokenTree::Group(group) => {
                let is_function = |name: String| {
                    !name.starts_with(char::is_uppercase) && !BUILDERS.contains(&&*name)
                };
                let is_call = group.delimiter() == Delimiter::Parenthesis
                    && (depth > 0 || name.take().is_some_and(is_function));
                if is_call || calls_a_function(group.stream()) {
                    return true;
                }
            }
            _ => {}
        }
    }
    false
}

fn range(keys: &mut Keys<'_>, names: [&'static str; 2], kind: Kind) -> Range {
    let range = names.map(|key| {
        let expr = keys.expr(key)?;
        let Some(literal) = literal(&expr) else {
            keys.set(key, Some(&expr));
            return None;
        };
        let number = Number::of(&literal).or_else(|| keys.misused(key, &expr))?;
        if !fits_kind(number, kind) {
            return keys
                .errors
                .add(&expr, format!("`{key}` must be {}", example_of(kind)));
        }
        if kind != Kind::Float && !is_exact(&literal) {
            let problem =
                format!("`{key}` would be rounded; write it with at most 15 significant digits");
            return keys.errors.add(&expr, problem);
        }
        keys.set(
            key,
            Some(if key.ends_with("_len") {
                expr.to_token_stream()
            } else {
                number.literal().to_token_stream()
            }),
        );
        Some(number)
    });
    if let ([Some(min), Some(max)], Some(meta)) = (range, keys.get(names[0]).cloned())
        && min.exceeds(max)
    {
        keys.errors.report(
            meta,
            format!(
                "`{}` is above `{}`, so no value would do; swap or correct them",
                names[0], names[1]
            ),
        );
    }
    range
}
