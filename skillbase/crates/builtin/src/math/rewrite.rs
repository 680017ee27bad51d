//! Writes a tree as an expression that has only that one reading, for a refusal to suggest.

use super::money;
use super::parse::Expr;
use super::real::{Effort, Real};
use super::write::{self, Digits};

pub(super) fn with_brackets(tree: &Expr, effort: Effort) -> String {
    let part = |tree: &Expr| match tree {
        Expr::Number(_) => with_brackets(tree, effort),
        Expr::Apply(name, _) if sign_of(name).is_none() && name != "negate" => {
            with_brackets(tree, effort)
        }
        Expr::Measure(_, unit) if unit == money::UNIT => with_brackets(tree, effort),
        _ => format!("({})", with_brackets(tree, effort)),
    };
    match tree {
        Expr::Number(x) => {
            let written = Real::between(x.clone(), x.clone(), effort)
                .and_then(|x| write::number(&x, Digits::Default));
            written.unwrap_or_else(|_| x.to_string())
        }
        Expr::Percentage(x) => format!("{}%", part(x)),
        Expr::Measure(amount, unit) => format!("{} {}", part(amount), plain_unit(unit)),
        Expr::Convert(x, target) => format!("{} to {}", part(x), plain_unit(target)),
        Expr::Apply(name, operands) => match (sign_of(name), &operands[..]) {
            (_, []) => name.clone(),
            (_, [x]) if name == "negate" => format!("-{}", part(x)),
            (Some(sign), [left, right]) => format!("{} {sign} {}", part(left), part(right)),
            _ => format!(
                "{name}({})",
                Vec::from_iter(operands.iter().map(|x| with_brackets(x, effort))).join(", ")
            ),
        },
    }
}

fn sign_of(name: &str) -> Option<&str> {
    match name {
        "pow" => Some("^"),
        _ => ["+", "-", "*", "/", "//", "mod", "xor"]
            .contains(&name)
            .then_some(name),
    }
}

/// A unit without the brackets and the spaces that it has for fend.
fn plain_unit(unit: &str) -> String {
    unit.replace(['(', ')'], "").replace(" / ", "/")
}
