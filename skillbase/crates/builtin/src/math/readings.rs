//! The notations that people, calculators and Python do not all read alike.

use std::cell::RefCell;

/// A notation with two meanings, in the words of the refusal.
#[derive(PartialEq)]
pub(super) struct Ambiguity {
    pub(super) first: &'static str,
    pub(super) second: &'static str,
    /// With none, the expression is written out in both readings.
    pub(super) fix: Option<&'static str>,
}

pub(super) const COMMA: &Ambiguity = &Ambiguity {
    first: "the comma between two arguments",
    second: "the comma grouping thousands",
    fix: Some("Put a space after a comma between arguments, and no comma in a number."),
};
pub(super) const PERCENT_SIGN: &Ambiguity = &Ambiguity {
    first: "`%` as a remainder",
    second: "`%` as a percentage",
    fix: None,
};
pub(super) const ADDED_PERCENTAGE: &Ambiguity = &Ambiguity {
    first: "the percentage as a share of what comes before it",
    second: "the percentage as a plain number",
    fix: None,
};
pub(super) const IMPLIED_PRODUCT: &Ambiguity = &Ambiguity {
    first: "the operations taken from left to right",
    second: "the factors that have no sign between them taken together",
    fix: None,
};
pub(super) const UNIT_OF_DIVISOR: &Ambiguity = &Ambiguity {
    first: "the unit on the divisor",
    second: "the unit on the quotient",
    fix: None,
};
pub(super) const SCALE_OF_DIVISOR: &Ambiguity = &Ambiguity {
    first: "the word as part of the divisor",
    second: "the word applied to the quotient",
    fix: None,
};
pub(super) const SECOND_UNIT: &Ambiguity = &Ambiguity {
    first: "the last unit applied to the quotient",
    second: "the last unit as part of the divisor",
    fix: None,
};
pub(super) const FRACTION_AS_DIVISOR: &Ambiguity = &Ambiguity {
    first: "the divisions taken from left to right",
    second: "the last fraction as the divisor",
    fix: None,
};
pub(super) const CARET: &Ambiguity = &Ambiguity {
    first: "`^` as a power",
    second: "`^` as exclusive or",
    fix: Some("Write pow(a, b) or a xor b."),
};
pub(super) const WORD_OPERATOR: &Ambiguity = &Ambiguity {
    first: "the word applied to all that is on each side of it",
    second: "the word applied to the nearest numbers",
    fix: None,
};
pub(super) const DOUBLE_FACTORIAL: &Ambiguity = &Ambiguity {
    first: "`!!` as the double factorial",
    second: "`!!` as the factorial of a factorial",
    fix: Some("Write double_factorial(n) or (n!)!."),
};
pub(super) const LOGARITHM: &Ambiguity = &Ambiguity {
    first: "`log` to base 10",
    second: "`log` to base e",
    fix: Some("Write log10 or ln."),
};
pub(super) const HALF: &Ambiguity = &Ambiguity {
    first: "a half rounded away from zero",
    second: "a half rounded to the even number",
    fix: Some("Use floor or ceil."),
};
pub(super) const ODD_ROOT: &Ambiguity = &Ambiguity {
    first: "the real root",
    second: "the complex root",
    fix: Some("For the real one, use cbrt, or take the root of the positive number."),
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
