//! The default and the limits of a parameter or a configuration field.

use quote::ToTokens;
use syn::{Meta, Type};

use super::keys::Keys;
use super::literal::{Limits, Misfit, Number, Range, example_of, fits_kind, is_exact, literal};
use super::types::Kind;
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
    let default = default(keys, kind, are_sound.then_some(&limits));
    (limits, default)
}

fn default(keys: &mut Keys<'_>, kind: Kind, limits: Option<&Limits>) -> Option<DefaultValue> {
    let Meta::NameValue(_) = keys.get("default")? else {
        return keys.flag("default").map(|_| DefaultValue::OfType);
    };
    let expr = keys.expr("default")?;
    let Some(literal) = literal(&expr) else {
        return Some(DefaultValue::Expr(expr));
    };
    match limits.map_or(Ok(()), |limits| limits.check(&literal, kind)) {
        Ok(()) => Some(DefaultValue::Literal(literal)),
        Err(Misfit::OtherKind(problem)) => keys.errors.add(&expr, format!("the default {problem}")),
        Err(Misfit::PastLimit(problem)) => keys
            .errors
            .add(&expr, format!("the default {problem}; change one of them")),
    }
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
