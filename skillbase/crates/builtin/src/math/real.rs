//! A real number as two fractions that it lies between, and arithmetic that keeps it between them.

use std::time::Instant;

use dashu_float::FBig;
use dashu_float::round::{Round, mode};
use dashu_int::IBig;
use dashu_int::ops::{Abs, BitTest, UnsignedAbs};
use dashu_ratio::RBig;

use super::stop::Stop;

/// Numbers lie between about 10 to the power of minus this and of this.
pub(super) const MAX_DECIMAL_EXPONENT: usize = 10_000;
pub(super) const MAX_BINARY_EXPONENT: isize = 33_300;
/// A fraction that takes more room is rounded, and is exact no more.
const MAX_EXACT_BITS: usize = 34_000;

/// How hard one attempt at a calculation tries.
#[derive(Clone, Copy)]
pub(super) struct Effort {
    /// The precision of what cannot be exact.
    pub(super) bits: usize,
    pub(super) deadline: Instant,
}

#[derive(Clone)]
pub(super) struct Real {
    pub(super) low: RBig,
    pub(super) high: RBig,
    /// What it is exactly as a multiple of pi, if that is known. It makes `sin(pi)` a plain 0.
    pub(super) times_pi: Option<RBig>,
}

impl<T: Into<RBig>> From<T> for Real {
    fn from(value: T) -> Self {
        let value = value.into();
        Self {
            low: value.clone(),
            high: value,
            times_pi: None,
        }
    }
}

/// About the logarithm of a fraction's size, to base 2.
pub(super) fn binary_exponent(value: &RBig) -> isize {
    value.numerator().unsigned_abs().bit_len() as isize - value.denominator().bit_len() as isize
}

pub(super) fn to_fraction<R: Round>(float: FBig<R>) -> Result<RBig, Stop> {
    RBig::try_from(float).map_err(|_| Stop::too_large())
}

impl Real {
    /// The number between two bounds, which are rounded outwards if they take too much room.
    pub(super) fn between(a: RBig, b: RBig, effort: Effort) -> Result<Self, Stop> {
        if Instant::now() > effort.deadline {
            return Err(Stop::too_large());
        }
        let (low, high) = if a <= b { (a, b) } else { (b, a) };
        let is_beyond = |bound| binary_exponent(bound).abs() > MAX_BINARY_EXPONENT;
        match (is_beyond(&low), is_beyond(&high)) {
            (false, false) => {}
            (true, true) if binary_exponent(&low).min(binary_exponent(&high)) > 0 => {
                return Err(Stop::too_large());
            }
            (true, true) if binary_exponent(&low).max(binary_exponent(&high)) < 0 => {
                return Err(Stop::too_small());
            }
            _ => return Err(Stop::Undecided),
        }
        if low == high
            && low.numerator().unsigned_abs().bit_len() + low.denominator().bit_len()
                <= MAX_EXACT_BITS
        {
            return Ok(low.into());
        }
        Ok(Self {
            low: to_fraction(low.to_float::<mode::Down, 2>(effort.bits).value())?,
            high: to_fraction(high.to_float::<mode::Up, 2>(effort.bits).value())?,
            times_pi: None,
        })
    }

    pub(super) fn exact(&self) -> Option<&RBig> {
        (self.low == self.high).then_some(&self.low)
    }

    pub(super) fn integer(&self) -> Option<&IBig> {
        self.exact()
            .filter(|value| value.denominator().is_one())
            .map(RBig::numerator)
    }

    pub(super) fn is_zero(&self) -> bool {
        self.low.is_zero() && self.high.is_zero()
    }

    pub(super) fn is_negative(&self) -> bool {
        self.high < RBig::ZERO
    }

    pub(super) fn may_be_zero(&self) -> bool {
        self.low <= RBig::ZERO && RBig::ZERO <= self.high
    }

    /// Whether its bounds agree to so many significant digits.
    pub(super) fn is_known_to(&self, digits: usize) -> bool {
        (&self.high - &self.low) * RBig::from(10).pow(digits as isize) <= self.low.clone().abs()
    }

    pub(super) fn negated(&self) -> Self {
        Self {
            low: -&self.high,
            high: -&self.low,
            times_pi: self.times_pi.as_ref().map(|times| -times),
        }
    }

    pub(super) fn abs(&self) -> Self {
        match self {
            _ if self.is_negative() => self.negated(),
            _ if self.may_be_zero() => Self {
                high: (-&self.low).max(self.high.clone()),
                ..Self::from(0)
            },
            _ => self.clone(),
        }
    }

    pub(super) fn plus(&self, other: &Self, effort: Effort) -> Result<Self, Stop> {
        let times_pi = |real: &Self| {
            real.times_pi
                .clone()
                .or_else(|| real.is_zero().then_some(RBig::ZERO))
        };
        let sum = Self::between(&self.low + &other.low, &self.high + &other.high, effort)?;
        Ok(sum.known_as(times_pi(self).zip(times_pi(other)).map(|(a, b)| a + b)))
    }

    pub(super) fn times(&self, other: &Self, effort: Effort) -> Result<Self, Stop> {
        if let (Some(a), Some(b)) = (self.exact(), other.exact()) {
            let product = a * b;
            return Self::between(product.clone(), product, effort);
        }
        let mut corners = [
            &self.low * &other.low,
            &self.low * &other.high,
            &self.high * &other.low,
            &self.high * &other.high,
        ];
        corners.sort();
        let [low, _, _, high] = corners;
        let times_pi = |a: &Self, b: &Self| Some(a.times_pi.as_ref()? * b.exact()?);
        Ok(Self::between(low, high, effort)?
            .known_as(times_pi(self, other).or_else(|| times_pi(other, self))))
    }

    pub(super) fn over(&self, divisor: &Self, effort: Effort) -> Result<Self, Stop> {
        if divisor.is_zero() {
            return Err(Stop::because("division by zero"));
        }
        if divisor.may_be_zero() {
            return Err(Stop::Undecided);
        }
        if let (Some(a), Some(b)) = (&self.times_pi, &divisor.times_pi) {
            return Ok((a / b).into());
        }
        self.times(
            &Self::between(RBig::ONE / &divisor.high, RBig::ONE / &divisor.low, effort)?,
            effort,
        )
    }

    /// Raises to a power by repeated squaring, so that a power that cannot be exact is rounded as it grows.
    pub(super) fn to_the(&self, exponent: &IBig, effort: Effort) -> Result<Self, Stop> {
        let base = if *exponent < IBig::ZERO {
            Self::from(1).over(self, effort)?
        } else {
            self.clone()
        };
        let (exponent, mut power) = (exponent.unsigned_abs(), Self::from(1));
        for bit in (0..exponent.bit_len()).rev() {
            power = power.times(&power, effort)?;
            if exponent.bit(bit) {
                power = power.times(&base, effort)?;
            }
        }
        Ok(power)
    }

    /// The whole number that `round` makes of it, if it makes the same of both bounds.
    pub(super) fn rounded(&self, round: impl Fn(&RBig) -> IBig) -> Result<Self, Stop> {
        let low = round(&self.low);
        (low == round(&self.high))
            .then(|| low.into())
            .ok_or(Stop::Undecided)
    }

    fn known_as(self, times_pi: Option<RBig>) -> Self {
        match times_pi {
            Some(times) if times.is_zero() => Self::from(0),
            times_pi => Self { times_pi, ..self },
        }
    }
}
