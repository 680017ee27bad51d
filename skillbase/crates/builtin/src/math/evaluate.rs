//! Walks the tree, and sends each operation to the plain numbers or to the units.

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::functions;
use super::parse::Expr;
use super::readings::Reading;
use super::real::{Effort, Real};
use super::stop::Stop;
use super::unit_names::temperature_scale;
use super::units::Quantity;
use super::write::{self, Digits, MAX_RESULT_CHARS};

/// What can follow `to` and is not a unit.
const NOTATIONS: &[&str] = &[
    "base",
    "bin",
    "binary",
    "dec",
    "decimal",
    "hex",
    "hexadecimal",
    "oct",
    "octal",
    "ternary",
    "senary",
    "seximal",
    "auto",
    "exact",
    "float",
    "frac",
    "fraction",
    "mixed_frac",
    "mixed_fraction",
    "roman",
    "roman_numeral",
    "words",
];

#[derive(Clone)]
enum Value {
    Plain(Real),
    Measured(Quantity),
}

impl Value {
    fn quantity(&self) -> Result<Quantity, Stop> {
        match self {
            Self::Plain(x) => Quantity::of_number(x),
            Self::Measured(quantity) => Ok(quantity.clone()),
        }
    }
}

pub(super) struct Evaluator<'a> {
    pub(super) effort: Effort,
    pub(super) reading: &'a Reading,
}

impl Evaluator<'_> {
    /// The result as text. A whole number is written in the base `radix`.
    pub(super) fn answer(&self, tree: &Expr, radix: u32) -> Result<String, Stop> {
        let (tree, digits) = match tree {
            Expr::Convert(inner, target) if target == "decimal" => return self.answer(inner, 10),
            Expr::Convert(inner, target) if is_notation(target) => {
                return self.written(&self.value(inner)?.quantity()?.converted(target));
            }
            Expr::Convert(inner, target) => {
                digits(target).map_or((tree, Digits::Default), |digits| (inner, digits))
            }
            _ => (tree, Digits::Default),
        };
        match self.value(tree)? {
            Value::Plain(x) => {
                write::in_radix(&x, radix).map_or_else(|| write::number(&x, digits), Ok)
            }
            Value::Measured(quantity) => match quantity.parts(self.effort)? {
                Some((amount, unit)) => {
                    Ok(write::number(&amount, digits).or_else(|stop| match digits {
                        // A large amount is not known to ten decimal places.
                        Digits::Default => write::number(&amount, Digits::Significant(12)),
                        _ => Err(stop),
                    })? + &unit)
                }
                None => self.written(&quantity),
            },
        }
    }

    /// A value in fend's own words, which are right to ten decimal places and no further.
    fn written(&self, quantity: &Quantity) -> Result<String, Stop> {
        let text = quantity.written(self.effort)?;
        if text.len() > MAX_RESULT_CHARS {
            return Err(Stop::too_large());
        }
        if text.starts_with("approx.") && !text.contains('/') {
            let size = quantity
                .converted("decimal")
                .under("abs")
                .parts(self.effort)?;
            let usual_sizes = RBig::from_parts(IBig::ONE, 1000_u16.into())..RBig::from(100_000);
            if !size.is_some_and(|(size, _)| usual_sizes.contains(&size.low)) {
                return Err(Stop::Undecided);
            }
        }
        Ok(text)
    }

    fn value(&self, tree: &Expr) -> Result<Value, Stop> {
        refuse_unclear_temperature(tree)?;
        match tree {
            Expr::Number(x) => Ok(Value::Plain(Real::between(
                x.clone(),
                x.clone(),
                self.effort,
            )?)),
            Expr::Percentage(x) => self.apply("/", &[self.value(x)?, Value::Plain(100.into())]),
            Expr::Measure(amount, unit) => Ok(Value::Measured(
                self.value(amount)?.quantity()?.in_unit(unit),
            )),
            Expr::Convert(_, target) if is_notation(target) || digits(target).is_some() => Err(
                Stop::Refused(format!("`to {target}` can only end an expression.")),
            ),
            Expr::Convert(x, unit) => {
                Ok(Value::Measured(self.value(x)?.quantity()?.converted(unit)))
            }
            Expr::Apply(name, operands) => {
                if let ("mod", [Expr::Apply(inner, power), modulus]) =
                    (name.as_str(), &operands[..])
                    && let ("pow", [base, exponent]) = (inner.as_str(), &power[..])
                {
                    return self.remainder_of_power(
                        [self.value(base)?, self.value(exponent)?],
                        self.value(modulus)?,
                    );
                }
                let values = operands
                    .iter()
                    .map(|operand| self.value(operand))
                    .collect::<Result<Vec<_>, _>>()?;
                if let ("pow", [Expr::Apply(base, _), _]) = (name.as_str(), &operands[..])
                    && base == "e"
                {
                    return self.apply("exp", &values[1..]);
                }
                self.apply(name, &values)
            }
        }
    }

    fn apply(&self, name: &str, values: &[Value]) -> Result<Value, Stop> {
        let half = RBig::from_parts(IBig::ONE, 2_u8.into());
        let measured = |quantity| Ok(Value::Measured(quantity));
        let has_units = values
            .iter()
            .any(|value| matches!(value, Value::Measured(_)));
        match (name, values) {
            ("pow", [x, Value::Plain(exponent)]) if exponent.exact() == Some(&half) => {
                self.apply("sqrt", std::slice::from_ref(x))
            }
            ("sqrt", [Value::Plain(x)]) if x.is_negative() => measured(
                self.apply(name, &[Value::Plain(x.negated())])?
                    .quantity()?
                    .in_unit("i"),
            ),
            ("ln", [Value::Plain(x)]) if x.is_negative() => {
                let half_turn = self.apply("pi", &[])?.quantity()?.in_unit("i");
                self.apply(
                    "+",
                    &[
                        self.apply(name, &[Value::Plain(x.negated())])?,
                        Value::Measured(half_turn),
                    ],
                )
            }
            _ if !has_units => self.on_numbers(name, values),

            ("+" | "-" | "*" | "/", [a, b]) => {
                measured(a.quantity()?.combined(name, &b.quantity()?))
            }
            ("negate", [x]) => measured(x.quantity()?.under("-")),
            ("pow", [Value::Measured(base), exponent]) => {
                let exponent = self.number(exponent)?;
                let small = exponent
                    .integer()
                    .and_then(|exponent| i8::try_from(exponent).ok());
                small.ok_or_else(|| {
                    Stop::because("a unit or a complex number takes only a small whole power")
                })?;
                measured(base.combined("^", &Quantity::of_number(&exponent)?))
            }
            ("sqrt" | "cbrt" | "abs" | "real" | "imag" | "conjugate" | "arg", [x]) => {
                measured(x.quantity()?.under(name))
            }
            ("exp", [Value::Measured(z)]) => self.complex_power(z, Value::Plain(1.into())),
            ("pow", [base, Value::Measured(z)]) if self.number(&values[1]).is_err() => {
                self.complex_power(z, self.on_numbers("ln", std::slice::from_ref(base))?)
            }

            ("//", _) => {
                let quotient = self.number(&self.apply("/", values)?)?;
                self.apply("floor", &[Value::Plain(quotient)])
            }
            ("mod", [a, b]) => {
                let whole_part = self.apply("*", &[self.apply("//", values)?, b.clone()])?;
                self.apply("-", &[a.clone(), whole_part])
            }
            ("floor" | "ceil" | "trunc" | "round", [Value::Measured(x), rest @ ..]) => {
                let (amount, unit) = x.parts(self.effort)?.ok_or_else(not_real)?;
                let rounded = self.apply(name, &[&[Value::Plain(amount)], rest].concat())?;
                if unit.is_empty() {
                    Ok(rounded)
                } else {
                    measured(rounded.quantity()?.in_unit(&unit))
                }
            }
            ("sin" | "cos" | "tan" | "sec" | "csc" | "cot", [Value::Measured(angle)]) => {
                // Degrees keep the usual angles exact.
                let (degrees, _) = angle
                    .converted("degrees")
                    .parts(self.effort)?
                    .ok_or_else(not_real)?;
                self.apply(name, &[self.apply("radians", &[Value::Plain(degrees)])?])
            }
            ("radians" | "degrees", [Value::Measured(angle)]) => measured(angle.converted(name)),
            _ => self.on_numbers(name, values),
        }
    }

    /// Whole numbers are reduced at each step, so the power itself may be far out of range.
    fn remainder_of_power(&self, power: [Value; 2], modulus: Value) -> Result<Value, Stop> {
        let reduced = |value: Value| self.apply("mod", &[value, modulus.clone()]);
        let whole = |value: &Value| match value {
            Value::Plain(x) => x.integer().cloned(),
            Value::Measured(_) => None,
        };
        let exponent = whole(&power[1]).and_then(|exponent| UBig::try_from(exponent).ok());
        let (Some(_), Some(exponent), Some(_)) = (whole(&power[0]), exponent, whole(&modulus))
        else {
            return reduced(self.apply("pow", &power)?);
        };
        let mut result = reduced(Value::Plain(1.into()))?;
        for bit in (0..exponent.bit_len()).rev() {
            result = reduced(self.apply("*", &[result.clone(), result])?)?;
            if exponent.bit(bit) {
                result = reduced(self.apply("*", &[result, power[0].clone()])?)?;
            }
        }
        Ok(result)
    }

    /// The power `z` of the base whose logarithm is `log`, by Euler's formula.
    fn complex_power(&self, z: &Quantity, log: Value) -> Result<Value, Stop> {
        let (z, pi) = (z.converted("unitless"), self.apply("pi", &[])?);
        let mut imaginary = Value::Measured(z.under("imag"));
        if self.number(&imaginary)?.exact().is_none() {
            // Counted in half turns, the angle of `e^(i pi)` is exact.
            imaginary = self.on_numbers("*", &[self.apply("/", &[imaginary, pi.clone()])?, pi])?;
        }
        let angle = [self.on_numbers("*", &[imaginary, log.clone()])?];
        let size = self.apply(
            "exp",
            &[self.on_numbers("*", &[Value::Measured(z.under("real")), log])?],
        )?;
        let part =
            |wave| self.number(&self.apply("*", &[size.clone(), self.apply(wave, &angle)?])?);
        match (part("cos")?, part("sin")?) {
            (real, imaginary) if imaginary.is_zero() => Ok(Value::Plain(real)),
            (real, imaginary) => {
                let imaginary = Quantity::of_number(&imaginary)?.in_unit("i");
                Ok(Value::Measured(
                    Quantity::of_number(&real)?.combined("+", &imaginary),
                ))
            }
        }
    }

    fn on_numbers(&self, name: &str, values: &[Value]) -> Result<Value, Stop> {
        let numbers: Result<Vec<Real>, Stop> =
            values.iter().map(|value| self.number(value)).collect();
        functions::apply(name, &numbers?, self.effort, self.reading).map(Value::Plain)
    }

    /// A value whose units, if it has any, cancel out.
    fn number(&self, value: &Value) -> Result<Real, Stop> {
        match value {
            Value::Plain(x) => Ok(x.clone()),
            Value::Measured(x) => Ok(x
                .converted("unitless")
                .parts(self.effort)?
                .ok_or_else(not_real)?
                .0),
        }
    }
}

fn not_real() -> Stop {
    Stop::because("that needs a real number")
}

/// A temperature may be a reading or a difference, and the two convert differently.
fn refuse_unclear_temperature(tree: &Expr) -> Result<(), Stop> {
    let scale = |term: &Expr| match term {
        Expr::Measure(_, unit) => temperature_scale(unit),
        _ => None,
    };
    let scales = |tree: &Expr, signs: &[&str]| match tree {
        Expr::Apply(sign, terms) if signs.contains(&sign.as_str()) => {
            scale(terms.first()?).zip(scale(terms.last()?))
        }
        _ => None,
    };
    if scales(tree, &["+", "-"]).is_some_and(|(a, b)| a != b) {
        return Err(Stop::Refused(
            "The second temperature may be a reading or a difference. Write both on one scale."
                .into(),
        ));
    }
    match tree {
        Expr::Convert(inner, unit) if temperature_scale(unit).is_some() && scales(inner, &["-"]).is_some() => Err(Stop::Refused(
            "That may be a reading or a difference, which convert differently. Convert each temperature first, or the result alone.".into(),
        )),
        _ => Ok(()),
    }
}

fn is_notation(target: &str) -> bool {
    target
        .split(' ')
        .next()
        .is_some_and(|word| NOTATIONS.contains(&word.to_lowercase().as_str()))
}

/// What a target such as `2 dp` or `5 sf` asks for.
fn digits(target: &str) -> Option<Digits> {
    match target
        .split_once(' ')
        .map(|(count, kind)| (count.parse::<u16>(), kind))?
    {
        (Ok(count), "dp") => Some(Digits::Places(count.into())),
        (Ok(count @ 1..), "sf") => Some(Digits::Significant(count.into())),
        _ => None,
    }
}
