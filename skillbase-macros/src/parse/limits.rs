//! The default and the limits of a parameter or a configuration field.

use proc_macro2::Literal;
use quote::ToTokens;
use syn::{Expr, ExprLit, ExprUnary, Lit, Meta, Type, UnOp};

use super::keys::Keys;
use super::types::Kind;
use super::{text, validate};
use crate::model::DefaultValue;

/// A literal number, kept exact if it is whole.
#[derive(Clone, Copy)]
enum Number {
    Whole(i128),
    Float(f64),
}

impl Number {
    fn of(literal: &Lit) -> Option<Self> {
        match literal {
            Lit::Int(whole) => whole.base10_parse().ok().map(Self::Whole),
            Lit::Float(float) => float
                .base10_parse()
                .ok()
                .filter(|float: &f64| float.is_finite())
                .map(Self::Float),
            _ => None,
        }
    }

    fn exceeds(self, other: Self) -> bool {
        let float = |number: Self| match number {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        };
        if let (Self::Whole(a), Self::Whole(b)) = (self, other) {
            a > b
        } else {
            float(self) > float(other)
        }
    }

    /// A literal of a type that JSON holds.
    fn literal(self) -> Literal {
        match self {
            Self::Whole(whole) => i64::try_from(whole)
                .map(Literal::i64_suffixed)
                .or_else(|_| u64::try_from(whole).map(Literal::u64_suffixed))
                .unwrap_or_else(|_| Literal::f64_suffixed(whole as f64)),
            Self::Float(float) => Literal::f64_suffixed(float),
        }
    }
}

/// The literal that `expr` is, with any minus sign folded in.
fn literal(expr: &Expr) -> Option<Lit> {
    match text::ungrouped(expr) {
        Expr::Lit(ExprLit { lit, .. }) => Some(lit.clone()),
        Expr::Unary(ExprUnary {
            op: UnOp::Neg(_), ..
        }) => syn::parse2(expr.to_token_stream()).ok(),
        _ => None,
    }
}

/// The lower and upper limit of one pair of keys, where they are literals.
type Range = [Option<Number>; 2];

/// Reads the limits into the settings of `keys`, and gives the default.
pub(super) fn read(keys: &mut Keys<'_>, ty: &Type) -> Option<DefaultValue> {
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
        return None;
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

    let Meta::NameValue(_) = keys.get("default")? else {
        return keys.flag("default").map(|_| DefaultValue::OfType);
    };
    let expr = keys.expr("default")?;
    let Some(literal) = literal(&expr) else {
        return Some(DefaultValue::Expr(expr));
    };
    let pattern = pattern.and_then(|pattern| regex_lite::Regex::new(&pattern.value()).ok());
    let problem = match &literal {
        _ if keys.errors.count() > before => None,
        Lit::Str(text) if matches!(kind, Kind::Text | Kind::Unknown) => {
            let length = Number::Whole(text.value().chars().count() as i128);
            let misses = pattern.is_some_and(|pattern| !pattern.is_match(&text.value()));
            outside(length, lengths, ["min_len", "max_len"])
                .or(misses.then(|| "does not match `pattern`".to_owned()))
        }
        Lit::Bool(_) if kind == Kind::Boolean => None,
        Lit::Bool(_) | Lit::Char(_) if kind == Kind::Unknown => None,
        _ => match Number::of(&literal)
            .filter(|number| is_number && fits_kind(*number, kind) || kind == Kind::Unknown)
        {
            Some(number) => outside(number, values, ["min", "max"]),
            None => {
                return keys
                    .errors
                    .add(&expr, format!("the default must be {}", example_of(kind)));
            }
        },
    };
    match problem {
        Some(problem) => keys
            .errors
            .add(&expr, format!("the default {problem}; change one of them")),
        None => Some(DefaultValue::Literal(literal)),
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

fn fits_kind(number: Number, kind: Kind) -> bool {
    match (kind, number) {
        (Kind::Integer { min, max }, Number::Whole(whole)) => (min..=max).contains(&whole),
        (Kind::Integer { .. }, Number::Float(_)) => false,
        _ => true,
    }
}

fn outside(number: Number, [min, max]: Range, [min_key, max_key]: [&str; 2]) -> Option<String> {
    let below = min
        .filter(|min| min.exceeds(number))
        .map(|_| format!("is below `{min_key}`"));
    below.or_else(|| {
        max.filter(|max| number.exceeds(*max))
            .map(|_| format!("is above `{max_key}`"))
    })
}

fn example_of(kind: Kind) -> String {
    match kind {
        Kind::Integer { min, max } => format!("a whole number from {min} to {max}, without quotes"),
        Kind::Float => "a number, without quotes".to_owned(),
        Kind::Text => "text in double quotes".to_owned(),
        Kind::Boolean => "`true` or `false`".to_owned(),
        Kind::Collection => "a collection; write a bare `default` for an empty one".to_owned(),
        Kind::Unknown => "an expression of the parameter's type".to_owned(),
    }
}
