//! The operators, functions and constants, on plain numbers.

use std::ops::RangeInclusive;

use dashu_float::Context;
use dashu_int::ops::{Gcd, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::readings::{HALF, LOGARITHM, ODD_ROOT, Reading};
use super::real::{Effort, MAX_DECIMAL_EXPONENT, Real};
use super::stop::Stop;
use super::transcendental::{
    atan2, cos, exp, exponential, ln, log, monotonic, pi, power, sin, tan, tanh,
};

/// Each group of names, with how many arguments they take.
const NAMES: &[(&str, RangeInclusive<usize>)] = &[
    ("pi tau e phi", 0..=0),
    (
        "abs sqrt cbrt exp ln log10 log2 floor ceil trunc factorial double_factorial fib",
        1..=1,
    ),
    (
        "sin cos tan sec csc cot asin acos atan sinh cosh tanh asinh acosh atanh degrees radians",
        1..=1,
    ),
    ("real imag conjugate arg", 1..=1),
    ("log round", 1..=2),
    ("pow mod atan2 comb perm", 2..=2),
    ("min max gcd lcm hypot", 2..=usize::MAX),
    ("sum mean", 1..=usize::MAX),
];
const OTHER_SPELLINGS: &[(&str, &str)] = &[
    ("plus", "+"),
    ("minus", "-"),
    ("per", "/"),
    ("%", "mod"),
    ("^", "pow"),
    ("choose", "comb"),
    ("ncr", "comb"),
    ("permute", "perm"),
    ("npr", "perm"),
    ("arcsin", "asin"),
    ("arccos", "acos"),
    ("arctan", "atan"),
    ("fabs", "abs"),
    ("int", "trunc"),
    ("average", "mean"),
    ("fibonacci", "fib"),
];
/// The most factors or terms that a counting function takes.
const MAX_STEPS: usize = 50_000;

pub(super) fn usual_name(written: &str) -> String {
    let name = written.to_lowercase();
    let other = OTHER_SPELLINGS.iter().find(|(other, _)| *other == name);
    other.map_or(name, |(_, usual)| (*usual).into())
}

/// How many arguments a function takes, if there is one of that name.
pub(super) fn arity(written: &str) -> Option<RangeInclusive<usize>> {
    let is_operator = ["%", "^", "choose", "nCr", "permute", "nPr"].contains(&written);
    let name = usual_name(written);
    let group = NAMES
        .iter()
        .find(|(names, _)| names.split(' ').any(|known| known == name));
    group
        .filter(|_| !is_operator)
        .map(|(_, arity)| arity.clone())
}

pub(super) fn is_constant(written: &str) -> bool {
    arity(written) == Some(0..=0)
}

pub(super) fn names() -> String {
    let functions = NAMES.iter().filter(|(_, arity)| *arity.end() > 0);
    Vec::from_iter(functions.flat_map(|(names, _)| names.split(' '))).join(", ")
}

pub(super) fn apply(
    name: &str,
    arguments: &[Real],
    effort: Effort,
    reading: &Reading,
) -> Result<Real, Stop> {
    let again = |name, arguments: &[Real]| apply(name, arguments, effort, reading);
    let root = |x: &Real, degree: u8| {
        again(
            "pow",
            &[x.clone(), RBig::from_parts(IBig::ONE, degree.into()).into()],
        )
    };
    let one = Real::from(1);
    match (name, arguments) {
        ("pi", []) => pi(effort),
        ("tau", []) => pi(effort)?.times(&2.into(), effort),
        ("e", []) => exp(&one, effort),
        ("phi", []) => root(&5.into(), 2)?
            .plus(&one, effort)?
            .over(&2.into(), effort),

        ("+", [a, b]) => a.plus(b, effort),
        ("-", [a, b]) => a.plus(&b.negated(), effort),
        ("*", [a, b]) => a.times(b, effort),
        ("/", [a, b]) => a.over(b, effort),
        ("//", [a, b]) => a.over(b, effort)?.rounded(RBig::floor),
        ("mod", [a, b]) => a.plus(&again("//", arguments)?.times(b, effort)?.negated(), effort),
        ("negate", [x]) => Ok(x.negated()),
        ("abs", [x]) => Ok(x.abs()),

        ("pow", [base, exponent]) if base.is_negative() && exponent.integer().is_none() => {
            power_of_negative(base, exponent, effort, reading)
        }
        ("pow", [base, exponent]) => power(base, exponent, effort),
        ("sqrt", [x]) => root(x, 2),
        ("cbrt", [x]) if x.is_negative() => Ok(root(&x.negated(), 3)?.negated()),
        ("cbrt", [x]) => root(x, 3),
        ("hypot", sides) => {
            let squares: Result<Vec<Real>, Stop> =
                sides.iter().map(|side| side.times(side, effort)).collect();
            root(&again("sum", &squares?)?, 2)
        }
        ("exp", [x]) => exp(x, effort),
        ("ln", [x]) => ln(x, effort),
        ("log", [x]) if reading.takes_second(LOGARITHM) => ln(x, effort),
        ("log" | "log10", [x]) => log(x, &10.into(), effort),
        ("log2", [x]) => log(x, &2.into(), effort),
        ("log", [x, base]) => log(x, base, effort),

        ("sin", [x]) => sin(x, effort),
        ("cos", [x]) => cos(x, effort),
        ("tan", [x]) => tan(x, effort),
        ("sec", [x]) => one.over(&cos(x, effort)?, effort),
        ("csc", [x]) => one.over(&sin(x, effort)?, effort),
        ("cot", [x]) => cos(x, effort)?.over(&sin(x, effort)?, effort),
        ("asin", [x]) => monotonic(name, Context::asin, x, effort),
        ("acos", [x]) => monotonic(name, Context::acos, x, effort),
        ("atan", [x]) => monotonic(name, Context::atan, x, effort),
        ("atan2", [y, x]) => atan2(y, x, effort),
        ("sinh", [x]) => exponential(Context::sinh, x, effort),
        ("cosh", [x]) => exponential(Context::cosh, &x.abs(), effort),
        ("tanh", [x]) => tanh(x, effort),
        ("asinh", [x]) => monotonic(name, Context::asinh, x, effort),
        ("acosh", [x]) => monotonic(name, Context::acosh, x, effort),
        ("atanh", [x]) => monotonic(name, Context::atanh, x, effort),
        ("radians", [x]) => x.times(&pi(effort)?, effort)?.over(&180.into(), effort),
        ("degrees", [x]) => x.over(&pi(effort)?, effort)?.times(&180.into(), effort),

        ("floor", [x]) => x.rounded(RBig::floor),
        ("ceil", [x]) => x.rounded(RBig::ceil),
        ("trunc", [x]) => x.rounded(RBig::trunc),
        ("round", [x]) => round(x, &IBig::ZERO, effort, reading),
        ("round", [x, places]) => round(x, whole(name, places)?, effort, reading),

        ("sum", terms) => terms
            .iter()
            .try_fold(Real::from(0), |sum, term| sum.plus(term, effort)),
        ("mean", terms) => again("sum", terms)?.over(&terms.len().into(), effort),
        ("min" | "max", all) => {
            let pick = |bounds: Vec<&RBig>| {
                let picked = if name == "min" {
                    bounds.into_iter().min()
                } else {
                    bounds.into_iter().max()
                };
                picked.cloned().unwrap_or_default()
            };
            let (lows, highs) = all.iter().map(|x| (&x.low, &x.high)).unzip();
            Real::between(pick(lows), pick(highs), effort)
        }
        ("real" | "conjugate", [x]) => Ok(x.clone()),
        ("imag", [_]) => Ok(0.into()),
        ("arg", [x]) => atan2(&0.into(), x, effort),
        _ => {
            let wholes: Result<Vec<&IBig>, Stop> =
                arguments.iter().map(|x| whole(name, x)).collect();
            count(name, &wholes?, effort)
        }
    }
}

fn whole<'a>(function: &str, x: &'a Real) -> Result<&'a IBig, Stop> {
    x.integer()
        .ok_or_else(|| Stop::because(format_args!("`{function}` needs a whole number")))
}

fn power_of_negative(
    base: &Real,
    exponent: &Real,
    effort: Effort,
    reading: &Reading,
) -> Result<Real, Stop> {
    let odd_root = exponent
        .exact()
        .filter(|exponent| exponent.denominator() % 2_u8 == 1);
    let Some(fraction) = odd_root.filter(|_| !reading.takes_second(ODD_ROOT)) else {
        return Err(Stop::because(
            "that power of a negative number is not a real number",
        ));
    };
    let size = power(&base.negated(), exponent, effort)?;
    Ok(if fraction.numerator() % 2_i32 == 0 {
        size
    } else {
        size.negated()
    })
}

fn round(x: &Real, places: &IBig, effort: Effort, reading: &Reading) -> Result<Real, Stop> {
    if places.unsigned_abs() > MAX_DECIMAL_EXPONENT.into() {
        return Err(Stop::because("that is too many decimal places"));
    }
    let scale = Real::from(10).to_the(places, effort)?;
    let scaled = x.times(&scale, effort)?;
    let is_half = scaled
        .exact()
        .is_some_and(|value| *value.denominator() == 2_u8.into());
    let rounded = if is_half && reading.takes_second(HALF) {
        scaled.rounded(|value| (value / IBig::from(2)).round() * 2)?
    } else {
        scaled.rounded(RBig::round)?
    };
    rounded.over(&scale, effort)
}

/// The functions of whole numbers.
fn count(name: &str, arguments: &[&IBig], effort: Effort) -> Result<Real, Stop> {
    if !["xor", "gcd", "lcm"].contains(&name) && arguments.iter().any(|x| **x < IBig::ZERO) {
        return Err(Stop::because(format_args!(
            "`{name}` takes no negative number"
        )));
    }
    let steps = |count: &IBig| {
        usize::try_from(count)
            .ok()
            .filter(|count| *count <= MAX_STEPS)
            .ok_or_else(Stop::too_large)
    };
    // The product of `count` numbers that fall from `top`, `stride` apart.
    let falling = |top: &IBig, count: &IBig, stride: usize| {
        (0..steps(count)?).try_fold(Real::from(1), |product, step| {
            product.times(&(top - step * stride).into(), effort)
        })
    };
    match (name, arguments) {
        ("xor", [a, b]) => Ok((*a ^ *b).into()),
        ("factorial", [n]) => falling(n, n, 1),
        ("double_factorial", [n]) => falling(n, &((*n + 1) / 2), 2),
        ("perm" | "comb", [n, k]) if k > n => Ok(0.into()),
        ("perm", [n, k]) => falling(n, k, 1),
        ("comb", [n, k]) => {
            (0..steps(&(*n - *k).min((*k).clone()))?).try_fold(Real::from(1), |ways, step| {
                ways.times(&(*n - step).into(), effort)?
                    .over(&(step + 1).into(), effort)
            })
        }
        ("fib", [n]) => {
            let start = (Real::from(0), Real::from(1));
            let next = |(a, b): (Real, Real), _| a.plus(&b, effort).map(|sum| (b, sum));
            Ok((0..steps(n)?).try_fold(start, next)?.0)
        }
        ("gcd", all) => Ok(all
            .iter()
            .fold(UBig::ZERO, |so_far, x| gcd(&so_far, &x.unsigned_abs()))
            .into()),
        ("lcm", all) => all.iter().try_fold(Real::from(1), |so_far, x| {
            let x = x.unsigned_abs();
            let common = gcd(&whole(name, &so_far)?.unsigned_abs(), &x).max(UBig::ONE);
            so_far.times(&(x / common).into(), effort)
        }),
        _ => Err(Stop::Malformed(format!(
            "`{name}` does not take {} arguments.",
            arguments.len()
        ))),
    }
}

/// The library's panics on two zeros.
fn gcd(a: &UBig, b: &UBig) -> UBig {
    if a.is_zero() { b.clone() } else { a.gcd(b) }
}
