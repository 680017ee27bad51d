//! Units, complex numbers and other notations, which the library fend works out.
//!
//! fend reads text otherwise than people do, so it is given only sums, products and whole powers of fractions, all in brackets.

use std::time::Instant;

use dashu_int::UBig;
use dashu_int::ops::Abs;
use dashu_ratio::RBig;

use super::money;
use super::real::{Effort, Real, binary_exponent};
use super::stop::Stop;
use super::write::MAX_RESULT_CHARS;

/// How many digits of an inexact number fend is given, and how many of an inexact result of its own are trusted.
const DIGITS_GIVEN: usize = 40;
const DIGITS_TRUSTED: usize = 18;
/// fend's arithmetic is slow on larger numbers.
const MAX_BINARY_EXPONENT: isize = 1100;

/// A value as an expression for fend.
#[derive(Clone)]
pub(super) struct Quantity(String);

struct Deadline(Instant);

impl fend_core::Interrupt for Deadline {
    fn should_interrupt(&self) -> bool {
        Instant::now() > self.0
    }
}

impl Quantity {
    pub(super) fn of_number(x: &Real) -> Result<Self, Stop> {
        match binary_exponent(&x.high) {
            exponent if exponent > MAX_BINARY_EXPONENT => return Err(Stop::too_large()),
            exponent if exponent < -MAX_BINARY_EXPONENT => return Err(Stop::too_small()),
            _ => {}
        }
        match &x.times_pi {
            Some(times) => Ok(Self(format!("(({times}) * pi)"))),
            None if x.exact().is_some() => Ok(Self(format!("({})", x.low))),
            None if x.is_known_to(DIGITS_GIVEN) => Ok(Self(format!("(approx. ({}))", x.low))),
            None => Err(Stop::Undecided),
        }
    }

    pub(super) fn in_unit(&self, unit: &str) -> Self {
        Self(format!("({} * (1 {unit}))", self.0))
    }

    pub(super) fn combined(&self, operator: &str, other: &Self) -> Self {
        Self(format!("({} {operator} {})", self.0, other.0))
    }

    pub(super) fn converted(&self, target: &str) -> Self {
        Self(format!("({} to {target})", self.0))
    }

    pub(super) fn under(&self, function: &str) -> Self {
        Self(format!("({function}{})", self.0))
    }

    /// What fend writes for it.
    pub(super) fn written(&self, effort: Effort) -> Result<String, Stop> {
        // fend counts a turn as 2 pi.
        if self.0.contains("rpm") && self.0.to_lowercase().contains("hz") {
            return Err(Stop::because(
                "rpm is an angular speed here; for a frequency, write `per minute` in its place",
            ));
        }
        let deadline = Deadline(effort.deadline);
        let mut context = fend_core::Context::new();
        // To fend, `!` defines a unit that is made of no other.
        context.define_custom_unit_v1(money::UNIT, "", "!", &fend_core::CustomUnitAttribute::None);
        match fend_core::evaluate_with_interrupt(&self.0, &mut context, &deadline) {
            Ok(result) => Ok(result.get_main_result().into()),
            Err(_) if Instant::now() > effort.deadline => Err(Stop::too_large()),
            Err(reason) if reason.len() > MAX_RESULT_CHARS => Err(Stop::too_large()),
            Err(reason) => Err(Stop::because(reason)),
        }
    }

    /// The amount, and the unit as that is written after a number. A complex number has neither.
    pub(super) fn parts(&self, effort: Effort) -> Result<Option<(Real, String)>, Stop> {
        let written = self.converted("fraction").written(effort)?;
        let inexact = written.strip_prefix("approx. ");
        let text = inexact.unwrap_or(&written);
        let end = text.find(|c: char| !c.is_ascii_digit() && !"-/".contains(c));
        let (amount, unit) = text.split_at(end.unwrap_or(text.len()));
        let is_complex = unit
            .split(|c: char| !c.is_alphabetic())
            .any(|word| word == "i" || word == "πi");
        let Some(amount) = amount.parse::<RBig>().ok().filter(|_| !is_complex) else {
            return Ok(None);
        };
        let margin = match inexact {
            Some(_) => amount.clone().abs() / UBig::from(10_u8).pow(DIGITS_TRUSTED),
            None => RBig::ZERO,
        };
        Ok(Some((
            Real::between(&amount - &margin, amount + margin, effort)?,
            unit.into(),
        )))
    }
}
