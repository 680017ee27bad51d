//! Literals, and whether one suits a parameter's type and limits.

use proc_macro2::Literal;
use quote::ToTokens;
use syn::{Expr, ExprLit, ExprUnary, Lit, UnOp};

use super::text;
use super::types::Kind;

/// A literal number, kept exact if it is whole.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Whole(i128),
    Float(f64),
}

impl Number {
    pub(super) fn of(literal: &Lit) -> Option<Self> {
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

    pub(super) fn exceeds(self, other: Self) -> bool {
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
    pub(super) fn literal(self) -> Literal {
        match self {
            Self::Whole(whole) => i64::try_from(whole)
                .map(Literal::i64_suffixed)
                .or_else(|_| u64::try_from(whole).map(Literal::u64_suffixed))
                .unwrap_or_else(|_| Literal::f64_suffixed(whole as f64)),
            Self::Float(float) => Literal::f64_suffixed(float),
        }
    }
}

/// Whether a schema can hold a literal number with all of its digits.
pub(super) fn is_exact(literal: &Lit) -> bool {
    let written = match literal {
        Lit::Int(whole) => whole.base10_digits(),
        Lit::Float(float) => float.base10_digits(),
        _ => return false,
    };
    let significant = |number: &str| {
        let digits = number.chars().take_while(|c| !['e', 'E'].contains(c));
        String::from_iter(digits.filter(char::is_ascii_digit))
            .trim_matches('0')
            .to_owned()
    };
    let has_same_digits = |float: f64| significant(&format!("{float:e}")) == significant(written);
    written.parse::<i64>().is_ok()
        || written.parse::<u64>().is_ok()
        || written.parse().is_ok_and(has_same_digits)
}

/// The literal that `expr` is, with any minus sign folded in.
pub(super) fn literal(expr: &Expr) -> Option<Lit> {
    match text::ungrouped(expr) {
        Expr::Lit(ExprLit { lit, .. }) => Some(lit.clone()),
        Expr::Unary(ExprUnary {
            op: UnOp::Neg(_), ..
        }) => syn::parse2(expr.to_token_stream()).ok(),
        _ => None,
    }
}

/// The lower and upper limit of one pair of keys, where they are literals.
pub(super) type Range = [Option<Number>; 2];

/// Those of a parameter's limits that are literals.
#[derive(Default)]
pub(crate) struct Limits {
    pub(super) values: Range,
    pub(super) lengths: Range,
    pub(super) pattern: Option<regex_lite::Regex>,
}

/// Why a literal does not do, as the end of a sentence about it.
pub(super) enum Misfit {
    OtherKind(String),
    PastLimit(String),
}

impl Limits {
    pub(super) fn check(&self, literal: &Lit, kind: Kind) -> Result<(), Misfit> {
        let is_number = matches!(kind, Kind::Integer { .. } | Kind::Float);
        let problem = match literal {
            Lit::Str(text) if matches!(kind, Kind::Text | Kind::Unknown) => {
                let misses = self
                    .pattern
                    .as_ref()
                    .is_some_and(|pattern| !pattern.is_match(&text.value()));
                self.check_len(text.value().chars().count())
                    .or(misses.then(|| "does not match `pattern`".to_owned()))
            }
            Lit::Bool(_) if kind == Kind::Boolean => None,
            Lit::Bool(_) | Lit::Char(_) if kind == Kind::Unknown => None,
            _ => match Number::of(literal)
                .filter(|number| is_number && fits_kind(*number, kind) || kind == Kind::Unknown)
            {
                Some(number) => outside(number, self.values, ["min", "max"]),
                None => return Err(Misfit::OtherKind(format!("must be {}", example_of(kind)))),
            },
        };
        problem.map_or(Ok(()), |problem| Err(Misfit::PastLimit(problem)))
    }

    pub(super) fn check_len(&self, len: usize) -> Option<String> {
        outside(
            Number::Whole(len as i128),
            self.lengths,
            ["min_len", "max_len"],
        )
    }
}

pub(super) fn fits_kind(number: Number, kind: Kind) -> bool {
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

pub(super) fn example_of(kind: Kind) -> String {
    match kind {
        Kind::Integer { min, max } => format!("a whole number from {min} to {max}, without quotes"),
        Kind::Float => "a number, without quotes".to_owned(),
        Kind::Text => "text in double quotes".to_owned(),
        Kind::Boolean => "`true` or `false`".to_owned(),
        Kind::Collection => "a collection; write a bare `default` for an empty one".to_owned(),
        Kind::Unknown => "an expression of the parameter's type".to_owned(),
    }
}
