//! Writes a number with only digits that are certain.

use dashu_int::ops::{Abs, UnsignedAbs};
use dashu_int::{IBig, UBig};
use dashu_ratio::RBig;

use super::real::{Real, binary_exponent};
use super::stop::Stop;

pub(super) const MAX_RESULT_CHARS: usize = 1000;
/// A fraction with more significant digits than this is rounded.
const MAX_EXACT_DIGITS: usize = 100;
/// What cannot be told from 0 at this many bits, about 330 decimal places, is written as approximately 0.
const ZERO_BITS: isize = 1100;

/// How many digits are wanted.
#[derive(Clone, Copy)]
pub(super) enum Digits {
    Default,
    Places(usize),
    Significant(usize),
}

pub(super) fn number(x: &Real, digits: Digits) -> Result<String, Stop> {
    if x.may_be_zero() {
        return match x.abs().high {
            size if size.is_zero() => Ok("0".into()),
            size if binary_exponent(&size) < -ZERO_BITS => Ok("approx. 0".into()),
            _ => Err(Stop::Undecided),
        };
    }
    let exponent = decimal_exponent(&x.low);
    let is_written_exactly = |count: usize| {
        x.exact().is_some_and(|x| {
            (x * power_of_ten(count as isize - 1 - exponent))
                .denominator()
                .is_one()
        })
    };
    let exact_count = if x.integer().is_some() {
        MAX_RESULT_CHARS
    } else {
        MAX_EXACT_DIGITS
    };
    let (count, is_plain) = match digits {
        Digits::Default if is_written_exactly(exact_count) => (
            exact_count as isize,
            (-50..MAX_RESULT_CHARS as isize).contains(&exponent),
        ),
        // This many digits give ten decimal places.
        Digits::Default if (-1..15).contains(&exponent) => (exponent + 11, true),
        Digits::Default => (12, (-7..0).contains(&exponent)),
        Digits::Places(places) => (exponent + 1 + places as isize, true),
        Digits::Significant(count) => (count as isize, (-7..21).contains(&exponent)),
    };
    if count > MAX_RESULT_CHARS as isize {
        return Err(Stop::too_large());
    }
    if !x.is_known_to(count.max(0) as usize + 2) {
        return Err(Stop::Undecided);
    }
    let places = count - 1 - exponent;
    let scaled = &x.low * power_of_ten(places);
    let is_exact = x.exact().is_some() && scaled.denominator().is_one();
    let prefix = if is_exact { "" } else { "approx. " };
    Ok(format!(
        "{prefix}{}",
        decimal(&scaled.round(), places, is_plain)
    ))
}

/// A whole number in the base of a prefix such as `0x`.
pub(super) fn in_radix(x: &Real, radix: u32) -> Option<String> {
    let text = match (x.integer()?, radix) {
        (whole, 16) => format!("{whole:#x}"),
        (whole, 8) => format!("{whole:#o}"),
        (whole, 2) => format!("{whole:#b}"),
        _ => return None,
    };
    Some(text).filter(|text| text.len() <= MAX_RESULT_CHARS)
}

/// `digits` with its point moved `places` to the left, and with an exponent unless it `is_plain`.
fn decimal(digits: &IBig, places: isize, is_plain: bool) -> String {
    let sign = if *digits < IBig::ZERO { "-" } else { "" };
    let mut text = digits.unsigned_abs().to_string();
    let exponent = text.len() as isize - 1 - places;
    let places = if is_plain {
        places
    } else {
        text.len() as isize - 1
    };
    text += &"0".repeat((-places).max(0) as usize);
    let places = places.max(0) as usize;
    let text = format!("{text:0>0$}", places + 1);
    let (whole, decimals) = text.split_at(text.len() - places);
    let decimals = decimals.trim_end_matches('0');
    let point = if decimals.is_empty() { "" } else { "." };
    let exponent = if is_plain {
        String::new()
    } else {
        format!("e{exponent}")
    };
    format!("{sign}{whole}{point}{decimals}{exponent}")
}

fn power_of_ten(exponent: isize) -> RBig {
    RBig::from(10).pow(exponent)
}

/// The place of the first digit of a number that is not 0.
fn decimal_exponent(x: &RBig) -> isize {
    let ten = UBig::from(10_u8);
    let guess = x.numerator().ilog(&ten) as isize - x.denominator().ilog(&ten) as isize;
    if x.clone().abs() < power_of_ten(guess) {
        guess - 1
    } else {
        guess
    }
}
