//! Roots, logarithms and trigonometry on the bounds of a number. Where a result is a fraction, it is mostly found to be one.

use dashu_float::round::mode::{Down, HalfEven, Up};
use dashu_float::{ConstCache, Context, FBig, FpError, FpResult, Repr};
use dashu_int::ops::{Abs, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::real::{Effort, Real, binary_exponent, to_fraction};
use super::stop::Stop;

/// A function of the floating-point library.
pub(super) type Function =
    fn(&Context<HalfEven>, &Repr<2>, Option<&mut ConstCache>) -> FpResult<FBig<HalfEven>>;

/// The library rounds correctly, so with these bits to spare its error is well inside the margin that is added.
const GUARD_BITS: usize = 8;
/// `exp` of more than this is out of range.
const MAX_LOGARITHM: i32 = 23_000;
/// No higher root is tried for an exact result.
const MAX_EXACT_ROOT: usize = 64;

/// The bounds of a result that is only as good as its precision.
fn around(value: FBig<HalfEven>, effort: Effort) -> Result<Real, Stop> {
    let value = to_fraction(value)?;
    let margin = value.clone().abs() / (UBig::ONE << effort.bits);
    Real::between(&value - &margin, value + margin, effort)
}

/// `None` if the function has no real value there.
fn at(function: Function, x: &Repr<2>, effort: Effort) -> Result<Option<Real>, Stop> {
    match function(&Context::new(effort.bits + GUARD_BITS), x, None) {
        Ok(value) if value.value_ref().repr().is_infinite() => Ok(None),
        // The library also calls a result exact that only rounds to 1, as `exp(1e-100)` does.
        Ok(value) if value.error_ref().is_none() && (x.significand().is_zero() || x.is_one()) => {
            Ok(Some(to_fraction(value.value())?.into()))
        }
        Ok(value) => around(value.value(), effort).map(Some),
        Err(FpError::OutOfDomain | FpError::Indeterminate) => Ok(None),
        Err(_) => Err(Stop::too_large()),
    }
}

/// Applies a function that only rises or only falls.
pub(super) fn monotonic(
    name: &str,
    function: Function,
    x: &Real,
    effort: Effort,
) -> Result<Real, Stop> {
    let low = at(
        function,
        x.low.to_float::<Down, 2>(effort.bits).value().repr(),
        effort,
    )?;
    let high = at(
        function,
        x.high.to_float::<Up, 2>(effort.bits).value().repr(),
        effort,
    )?;
    match (low, high) {
        (Some(a), Some(b)) => Real::between(a.low.min(b.low), a.high.max(b.high), effort),
        (None, None) => Err(Stop::because(format_args!(
            "`{name}` has no real value there"
        ))),
        _ => Err(Stop::Undecided),
    }
}

/// Applies a function that grows as `exp` does.
pub(super) fn exponential(function: Function, x: &Real, effort: Effort) -> Result<Real, Stop> {
    let size = x.abs();
    match RBig::from(MAX_LOGARITHM) {
        limit if size.low > limit => Err(Stop::too_large()),
        limit if size.high > limit => Err(Stop::Undecided),
        _ => monotonic("exp", function, x, effort),
    }
}

pub(super) fn exp(x: &Real, effort: Effort) -> Result<Real, Stop> {
    if x.high < RBig::from(-MAX_LOGARITHM) {
        return Err(Stop::too_small());
    }
    exponential(Context::exp, x, effort)
}

pub(super) fn tanh(x: &Real, effort: Effort) -> Result<Real, Stop> {
    // From there on it is nearer to 1 than this precision can tell.
    let limit = RBig::from(effort.bits);
    let [low, high] = [&x.low, &x.high].map(|bound| bound.clone().clamp(-&limit, limit.clone()));
    monotonic(
        "tanh",
        Context::tanh,
        &Real::between(low, high, effort)?,
        effort,
    )
}

pub(super) fn ln(x: &Real, effort: Effort) -> Result<Real, Stop> {
    if x.high <= RBig::ZERO {
        return Err(Stop::because("only a positive number has a real logarithm"));
    }
    if x.may_be_zero() {
        return Err(Stop::Undecided);
    }
    monotonic("ln", Context::ln, x, effort)
}

pub(super) fn log(x: &Real, base: &Real, effort: Effort) -> Result<Real, Stop> {
    let log = ln(x, effort)?.over(&ln(base, effort)?, effort)?;
    // A logarithm that is a fraction is nearly always a count of twelfths.
    let guess = RBig::from_parts((&log.low * IBig::from(12)).round(), 12_u8.into());
    let is_exact = x.exact().is_some()
        && (&log.low..=&log.high).contains(&&guess)
        && power(base, &guess.clone().into(), effort)?.exact() == x.exact();
    Ok(if is_exact { guess.into() } else { log })
}

/// Any power of a base that is not negative.
pub(super) fn power(base: &Real, exponent: &Real, effort: Effort) -> Result<Real, Stop> {
    if let Some(whole) = exponent.integer() {
        return base.to_the(whole, effort);
    }
    if base.is_zero() {
        return match exponent {
            _ if exponent.is_negative() => Err(Stop::because("division by zero")),
            _ if exponent.may_be_zero() => Err(Stop::Undecided),
            _ => Ok(0.into()),
        };
    }
    if let (Some(base), Some(exponent)) = (base.exact(), exponent.exact())
        && let Some(root) = exact_root(base, exponent.denominator())
    {
        return Real::from(root).to_the(exponent.numerator(), effort);
    }
    exp(&ln(base, effort)?.times(exponent, effort)?, effort)
}

fn exact_root(x: &RBig, degree: &UBig) -> Option<RBig> {
    let degree = usize::try_from(degree)
        .ok()
        .filter(|degree| *degree <= MAX_EXACT_ROOT)?;
    let root =
        |whole: &UBig| Some(whole.nth_root(degree)).filter(|root| root.pow(degree) == *whole);
    Some(RBig::from_parts(
        root(&x.numerator().unsigned_abs())?.into(),
        root(x.denominator())?,
    ))
}

pub(super) fn pi(effort: Effort) -> Result<Real, Stop> {
    let pi = around(FBig::pi(effort.bits + GUARD_BITS), effort)?;
    Ok(Real {
        times_pi: Some(RBig::ONE),
        ..pi
    })
}

pub(super) fn sin(x: &Real, effort: Effort) -> Result<Real, Stop> {
    wave(Context::sin, 0, x, effort)
}

pub(super) fn cos(x: &Real, effort: Effort) -> Result<Real, Stop> {
    wave(Context::cos, 3, x, effort)
}

/// The sine or the cosine. `lead` is how many sixths of pi the wave is ahead of the sine.
fn wave(function: Function, lead: u8, x: &Real, effort: Effort) -> Result<Real, Stop> {
    if let Some(value) = x
        .times_pi
        .as_ref()
        .and_then(|times| exact_sine(times * IBig::from(6) + IBig::from(lead)))
    {
        return Ok(value.into());
    }
    if binary_exponent(&x.high) > effort.bits as isize {
        return Err(Stop::Undecided);
    }
    let start = x.low.to_float::<Down, 2>(effort.bits).value();
    let value = at(function, start.repr(), effort)?.ok_or(Stop::Undecided)?;
    // Neither wave moves faster than its argument.
    let reach = &x.high - to_fraction(start)?;
    Real::between(value.low - &reach, value.high + reach, effort)
}

/// The sine of so many sixths of pi, if that is a fraction.
fn exact_sine(sixths: RBig) -> Option<RBig> {
    let place = sixths
        .denominator()
        .is_one()
        .then(|| sixths.numerator() % 12_i32)?;
    let halves = match place.rem_euclid(12) {
        0 | 6 => 0,
        1 | 5 => 1,
        3 => 2,
        7 | 11 => -1,
        9 => -2,
        _ => return None,
    };
    Some(RBig::from_parts(halves.into(), 2_u8.into()))
}

pub(super) fn tan(x: &Real, effort: Effort) -> Result<Real, Stop> {
    let quarters = x
        .times_pi
        .as_ref()
        .map(|times| Real::from(times * IBig::from(4)));
    match quarters
        .as_ref()
        .and_then(Real::integer)
        .map(|quarters| (quarters % 4_i32).rem_euclid(4))
    {
        Some(1) => Ok(1.into()),
        Some(2) => Err(Stop::because("a right angle has no tangent")),
        Some(3) => Ok((-1).into()),
        _ => sin(x, effort)?.over(&cos(x, effort)?, effort),
    }
}

pub(super) fn atan2(y: &Real, x: &Real, effort: Effort) -> Result<Real, Stop> {
    let half_turn = || pi(effort).map(|pi| if y.is_negative() { pi.negated() } else { pi });
    let slope = || monotonic("atan", Context::atan, &y.over(x, effort)?, effort);
    if x.low > RBig::ZERO {
        slope()
    } else if y.is_zero() && x.is_zero() {
        Ok(0.into())
    } else if y.may_be_zero() && !y.is_zero() {
        Err(Stop::Undecided)
    } else if x.is_zero() {
        half_turn()?.over(&2.into(), effort)
    } else {
        slope()?.plus(&half_turn()?, effort)
    }
}
