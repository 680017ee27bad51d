//! The notations that people, calculators and Python do not all read alike.

use std::cell::RefCell;

/// A notation with two meanings, in the words of the refusal.
#[derive(PartialEq)]
pub(super) struct Ambiguity {
    pub(super) first: &'static str,
    pub(super) second: &'static str,
    pub(super) fix: &'static str,
}

pub(super) const COMMA: &Ambiguity = &Ambiguity {
    first: "the comma between two arguments",
    second: "the comma grouping thousands",
    fix: "Put a space after a comma between arguments, and no comma in a number.",
};
pub(super) const PERCENT_SIGN: &Ambiguity = &Ambiguity {
    first: "`%` as a remainder",
    second: "`%` as a percentage",
    fix: "Add brackets, as in 10 % (-3) or (10%) - 3.",
};
pub(super) const ADDED_PERCENTAGE: &Ambiguity = &Ambiguity {
    first: "the percentage as a share of what comes before it",
    second: "the percentage as a plain number",
    fix: "Write it as 200 * (1 + 10%) or as 200 + 0.1.",
};
pub(super) const IMPLIED_PRODUCT: &Ambiguity = &Ambiguity {
    first: "the operations taken from left to right",
    second: "the factors that have no sign between them taken together",
    fix: "Add brackets, as in (1/2)*pi or 1/(2*pi).",
};
pub(super) const UNIT_OF_DIVISOR: &Ambiguity = &Ambiguity {
    first: "the unit on the divisor",
    second: "the unit on the quotient",
    fix: "Add brackets, as in 1 / (2 s) or (1 / 2) s.",
};
pub(super) const SECOND_UNIT: &Ambiguity = &Ambiguity {
    first: "the last unit applied to the quotient",
    second: "the last unit as part of the divisor",
    fix: "Add brackets, as in (12 m / 3 s) / s or 12 m / (3 m/s).",
};
pub(super) const FRACTION_AS_DIVISOR: &Ambiguity = &Ambiguity {
    first: "the divisions taken from left to right",
    second: "the last fraction as the divisor",
    fix: "Add brackets, as in (3/4) / (1/2).",
};
pub(super) const CARET: &Ambiguity = &Ambiguity {
    first: "`^` as a power",
    second: "`^` as exclusive or",
    fix: "Write pow(a, b) or a xor b.",
};
pub(super) const WORD_OPERATOR: &Ambiguity = &Ambiguity {
    first: "the word applied to all that is on each side of it",
    second: "the word applied to the nearest numbers",
    fix: "Add brackets.",
};
pub(super) const DOUBLE_FACTORIAL: &Ambiguity = &Ambiguity {
    first: "`!!` as the double factorial",
    second: "`!!` as the factorial of a factorial",
    fix: "Write double_factorial(n) or (n!)!.",
};
pub(super) const LOGARITHM: &Ambiguity = &Ambiguity {
    first: "`log` to base 10",
    second: "`log` to base e",
    fix: "Write log10 or ln.",
};
pub(super) const HALF: &Ambiguity = &Ambiguity {
    first: "a half rounded away from zero",
    second: "a half rounded to the even number",
    fix: "Use floor or ceil.",
};
pub(super) const ODD_ROOT: &Ambiguity = &Ambiguity {
    first: "the real root",
    second: "the complex root",
    fix: "For the real one, use cbrt, or take the root of the positive number.",
};

/// One way to read an expression. It notes each ambiguity that it is asked about, so that the other meaning can be tried.
#[derive(Default)]
pub(super) struct Reading {
    seconds: Vec<&'static Ambiguity>,
    met: RefCell<Vec<&'static Ambiguity>>,
}

impl Reading {
    /// Whether this reading takes the second meaning of a notation.
    pub(super) fn takes_second(&self, ambiguity: &'static Ambiguity) -> bool {
        let mut met = self.met.borrow_mut();
        if !met.contains(&ambiguity) {
            met.push(ambiguity);
        }
        self.seconds.contains(&ambiguity)
    }

    /// One of the ambiguities that were met, by their order.
    pub(super) fn met(&self, index: usize) -> Option<&'static Ambiguity> {
        self.met.borrow().get(index).copied()
    }

    pub(super) fn with_second(&self, ambiguity: &'static Ambiguity) -> Self {
        Self {
            seconds: [&self.seconds[..], &[ambiguity]].concat(),
            met: self.met.clone(),
        }
    }
}
