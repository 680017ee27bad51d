//! Turns tokens into a tree, with Python's precedence. Each method reads one level, from the loosest to the tightest.

use dashu_ratio::RBig;

use super::lex::{Token, radix_of};
use super::readings::{
    ADDED_PERCENTAGE, CARET, DOUBLE_FACTORIAL, FRACTION_AS_DIVISOR, IMPLIED_PRODUCT, PERCENT_SIGN,
    Reading, SCALE_OF_DIVISOR, SECOND_UNIT, UNIT_OF_DIVISOR, WORD_OPERATOR,
};
use super::stop::Stop;
use super::{functions, unit_names};

const CONVERSIONS: &[&str] = &["to", "in", "as"];
const WORD_OPERATORS: &[&str] = &["choose", "nCr", "permute", "nPr", "xor"];
const SUMS: &[&str] = &["+", "-", "plus", "minus"];
const PRODUCTS: &[&str] = &["*", "x", "times", "of"];
const QUOTIENTS: &[&str] = &["/", "per", "//", "%", "mod"];
const SCALES: &[(&str, u64)] = &[
    ("dozen", 12),
    ("hundred", 100),
    ("thousand", 1_000),
    ("million", 1_000_000),
    ("billion", 1_000_000_000),
    ("trillion", 1_000_000_000_000),
];

pub(super) enum Expr {
    Number(RBig),
    /// An operator, a function or a constant, by its name in [`functions`].
    Apply(String, Vec<Expr>),
    Percentage(Box<Expr>),
    /// An amount of a unit.
    Measure(Box<Expr>, String),
    /// A value in another unit or another notation.
    Convert(Box<Expr>, String),
}

impl Expr {
    fn is_percentage(&self) -> bool {
        match self {
            Self::Percentage(_) => true,
            Self::Apply(name, terms) => {
                ["+", "-", "negate"].contains(&name.as_str())
                    && terms.iter().all(Self::is_percentage)
            }
            _ => false,
        }
    }

    fn has_unit(&self) -> bool {
        match self {
            Self::Number(_) | Self::Percentage(_) => false,
            Self::Apply(_, operands) => operands.iter().any(Self::has_unit),
            Self::Measure(..) | Self::Convert(..) => true,
        }
    }
}

fn apply<const N: usize>(name: &str, operands: [Expr; N]) -> Expr {
    Expr::Apply(functions::usual_name(name), operands.into())
}

pub(super) fn expression(tokens: &[Token], reading: &Reading) -> Result<Expr, Stop> {
    if tokens.is_empty() {
        return Err(Stop::Malformed("The expression is blank.".into()));
    }
    let mut parser = Parser {
        tokens,
        at: 0,
        reading,
    };
    let tree = parser.conversion()?;
    match parser.token(0) {
        None => Ok(tree),
        Some(_) => Err(parser.unexpected()),
    }
}

struct Parser<'a> {
    tokens: &'a [Token],
    at: usize,
    reading: &'a Reading,
}

impl<'a> Parser<'a> {
    fn conversion(&mut self) -> Result<Expr, Stop> {
        let mut value = self.sum()?;
        if let Some(word) = self.take(WORD_OPERATORS) {
            value = apply(word, [value, self.sum()?]);
        }
        while self.take(CONVERSIONS).is_some() {
            value = Expr::Convert(value.into(), self.target()?);
        }
        Ok(value)
    }

    /// What follows `to`: a unit, or a notation such as `hex`, `base 7` or `2 dp`.
    fn target(&mut self) -> Result<String, Stop> {
        let has_count = self.is_whole_number(0) || self.text(0) == "base";
        let length = match self.text(0) {
            _ if has_count && self.token(1).is_some() => 2,
            "%" | "percent" | "in" | "decimal" => 1,
            _ if self.is_unit(0) => return self.unit(None),
            _ => return Err(self.unexpected()),
        };
        let words = Vec::from_iter((0..length).map(|ahead| self.text(ahead)));
        self.at += length;
        Ok(if words == ["in"] {
            "inch".into()
        } else {
            words.join(" ")
        })
    }

    fn sum(&mut self) -> Result<Expr, Stop> {
        let mut sum = self.product()?;
        while let Some(sign) = self.take(SUMS) {
            let term = self.product()?;
            // A plain number cannot be added to what has a unit, so there it has one reading.
            let is_share = term.is_percentage()
                && !sum.is_percentage()
                && (sum.has_unit() || !self.reading.takes_second(ADDED_PERCENTAGE));
            sum = if is_share {
                apply("*", [sum, apply(sign, [Expr::Number(RBig::ONE), term])])
            } else {
                apply(sign, [sum, term])
            };
        }
        Ok(sum)
    }

    fn product(&mut self) -> Result<Expr, Stop> {
        let mut product = self.signed()?;
        loop {
            if self.take(PRODUCTS).is_some() || self.implies_product() {
                product = apply("*", [product, self.signed()?]);
            } else if let Some(sign) = self.take(QUOTIENTS) {
                product = self.quotient(product, sign)?;
            } else {
                return Ok(product);
            }
        }
    }

    fn quotient(&mut self, dividend: Expr, sign: &str) -> Result<Expr, Stop> {
        let has_amount = !self.is_unit(0) && self.text(0) != "(";
        let mut divisor = self.signed()?;
        // `100 / 20% of 50` divides by the share, and `3/4 of 200` does not.
        while divisor.is_percentage() && self.take(&["of"]).is_some()
            || self.implies_product() && self.reading.takes_second(IMPLIED_PRODUCT)
        {
            divisor = apply("*", [divisor, self.signed()?]);
        }
        Ok(match divisor {
            Expr::Measure(amount, unit)
                if has_amount
                    && !dividend.has_unit()
                    && self.reading.takes_second(UNIT_OF_DIVISOR) =>
            {
                Expr::Measure(apply(sign, [dividend, *amount]).into(), unit)
            }
            divisor => apply(sign, [dividend, divisor]),
        })
    }

    fn signed(&mut self) -> Result<Expr, Stop> {
        match self.take(&["-", "+"]) {
            Some("-") => Ok(apply("negate", [self.signed()?])),
            Some(_) => self.signed(),
            None => {
                let value = self.measure(Self::power)?;
                if WORD_OPERATORS.contains(&self.text(0))
                    && self.reading.takes_second(WORD_OPERATOR)
                {
                    let word = self.take(WORD_OPERATORS).unwrap_or_default();
                    return Ok(apply(word, [value, self.power()?]));
                }
                Ok(value)
            }
        }
    }

    /// An amount with its unit, if it has one. Amounts that follow each other are added, as in `5 feet 10 inches`.
    fn measure(&mut self, amount: fn(&mut Self) -> Result<Expr, Stop>) -> Result<Expr, Stop> {
        let divides = self.dividing_sign();
        let amount = if self.is_unit(0) {
            Expr::Number(RBig::ONE)
        } else {
            amount(self)?
        };
        if !self.is_unit(0) {
            return Ok(amount);
        }
        let measure = Expr::Measure(amount.into(), self.unit(divides)?);
        if self.is_number(0) && self.is_unit(1) {
            return Ok(apply("+", [measure, self.measure(Self::atom)?]));
        }
        Ok(measure)
    }

    /// A unit such as `km`, `fl oz` or `m/s^2`. `divides` is the sign before its amount, if that is a divisor.
    fn unit(&mut self, divides: Option<&Token>) -> Result<String, Stop> {
        let mut unit = self.unit_factors()?;
        while let Some(sign) = self
            .token(0)
            .filter(|sign| ["/", "per", "*"].contains(&&*sign.text) && self.is_unit(1))
        {
            // The spacing of `100 km / 50 km/h` shows what belongs together.
            let is_closer =
                |outer: &Token| sign.text == "per" || outer.follows_space && !sign.follows_space;
            if !divides
                .is_none_or(|outer| is_closer(outer) || self.reading.takes_second(SECOND_UNIT))
            {
                break;
            }
            if sign.text == "*" && !sign.follows_space && unit.contains('/') {
                return Err(Stop::Malformed(
                    "Put brackets in that unit, as in J/(mol*K).".into(),
                ));
            }
            self.at += 1;
            unit = format!(
                "{unit} {} ({})",
                if sign.text == "*" { "*" } else { "/" },
                self.unit_factors()?
            );
        }
        Ok(unit)
    }

    /// Words of a unit with no sign between them, as in `kg m^2`.
    fn unit_factors(&mut self) -> Result<String, Stop> {
        let mut factors = String::new();
        loop {
            if self.is_unit(0) {
                let (name, takes_next) = unit_names::spelling(self.text(0), self.text(1))?;
                factors += &format!(" {name}");
                self.at += 1 + usize::from(takes_next);
            } else if self.take(&["^"]).is_some() {
                let sign = self.take(&["-"]).unwrap_or_default();
                if !self.is_whole_number(0) || self.text(0).len() > 2 {
                    return Err(Stop::Malformed(
                        "The power of a unit must be a whole number under 100.".into(),
                    ));
                }
                factors += &format!("^({sign}{})", self.text(0));
                self.at += 1;
            } else {
                return Ok(factors.trim().into());
            }
        }
    }

    /// The token before, if it makes what follows a divisor.
    fn dividing_sign(&self) -> Option<&'a Token> {
        self.tokens[..self.at]
            .last()
            .filter(|sign| QUOTIENTS.contains(&&*sign.text))
    }

    fn power(&mut self) -> Result<Expr, Stop> {
        let base = self.suffixed()?;
        let is_of_bits = radix_of(self.previous()) != 10 && radix_of(self.text(1)) != 10;
        if self.take(&["^"]).is_none() {
            return Ok(base);
        }
        if is_of_bits && self.reading.takes_second(CARET) {
            return Ok(apply("xor", [base, self.exponent()?]));
        }
        let mut exponent = self.exponent()?;
        while functions::is_constant(self.text(0)) && self.reading.takes_second(IMPLIED_PRODUCT) {
            exponent = apply("*", [exponent, self.power()?]);
        }
        Ok(apply("^", [base, exponent]))
    }

    fn exponent(&mut self) -> Result<Expr, Stop> {
        match self.take(&["-", "+"]) {
            Some("-") => Ok(apply("negate", [self.exponent()?])),
            Some(_) => self.exponent(),
            None if self.text(0) == "i" => self.measure(Self::atom),
            None => self.power(),
        }
    }

    fn suffixed(&mut self) -> Result<Expr, Stop> {
        let mut value = self.atom()?;
        loop {
            value = match (self.text(0), self.scale(0)) {
                ("!", _) => apply("factorial", [value]),
                ("!!", _) if self.reading.takes_second(DOUBLE_FACTORIAL) => {
                    apply("factorial", [apply("factorial", [value])])
                }
                ("!!", _) => apply("double_factorial", [value]),
                ("percent", _) => Expr::Percentage(value.into()),
                ("%", _) if self.is_percentage() => Expr::Percentage(value.into()),
                // `2 million 500 thousand` is one number.
                (_, Some(scale))
                    if self.is_number(1) && self.scale(2).is_some_and(|next| next < scale) =>
                {
                    self.at += 1;
                    return Ok(apply(
                        "+",
                        [
                            apply("*", [value, Expr::Number(scale.into())]),
                            self.suffixed()?,
                        ],
                    ));
                }
                (_, Some(scale)) => apply("*", [value, Expr::Number(scale.into())]),
                _ => return Ok(value),
            };
            self.at += 1;
        }
    }

    /// Whether the `%` that is next ends a percentage, and does not ask for a remainder.
    fn is_percentage(&self) -> bool {
        let is_spaced = |ahead| self.token(ahead).is_some_and(|token| token.follows_space);
        let looks_like_one = !is_spaced(0) && is_spaced(1);
        match self.text(1) {
            "+" | "-" => looks_like_one || self.reading.takes_second(PERCENT_SIGN),
            _ if self.is_number(1) || self.begins_factor(1) => {
                looks_like_one && self.reading.takes_second(PERCENT_SIGN)
            }
            _ => true,
        }
    }

    fn atom(&mut self) -> Result<Expr, Stop> {
        if self.take(&["("]).is_some() {
            let inner = self.conversion()?;
            self.close()?;
            // Brackets make a percentage a plain number.
            return Ok(match inner {
                Expr::Percentage(_) => apply("*", [inner, Expr::Number(RBig::ONE)]),
                inner => inner,
            });
        }
        if self.is_number(0) {
            return self.number();
        }
        let name = self.text(0);
        let arity = functions::arity(name).ok_or_else(|| self.unexpected())?;
        self.at += 1;
        if ["sin", "cos", "tan"].contains(&name) && self.take(&["^"]).is_some() {
            return self.raised_function(name);
        }
        let arguments = if functions::is_constant(name) {
            Vec::new()
        } else {
            self.arguments(name)?
        };
        if !arity.contains(&arguments.len()) {
            return Err(Stop::Malformed(format!(
                "`{name}` does not take {} arguments.",
                arguments.len()
            )));
        }
        Ok(Expr::Apply(functions::usual_name(name), arguments))
    }

    /// `sin^2(x)` is a square, and `sin^-1(x)` is the inverse function.
    fn raised_function(&mut self, name: &str) -> Result<Expr, Stop> {
        if [self.text(0), self.text(1)] == ["-", "1"] {
            self.at += 2;
            return Ok(Expr::Apply(format!("a{name}"), self.arguments(name)?));
        }
        if !self.is_whole_number(0) {
            return Err(self.unexpected());
        }
        let exponent = self.number()?;
        Ok(apply(
            "^",
            [Expr::Apply(name.into(), self.arguments(name)?), exponent],
        ))
    }

    /// A number, or a fraction as recipes write it: `1 1/2`, or `3/4 cup`.
    fn number(&mut self) -> Result<Expr, Stop> {
        let is_fraction = |at| {
            self.is_whole_number(at)
                && self
                    .token(at + 1)
                    .is_some_and(|sign| sign.text == "/" && !sign.follows_space)
                && self.is_whole_number(at + 2)
                && self.text(at + 3) != "^"
        };
        let number = |at| {
            Expr::Number(
                self.token(at)
                    .and_then(|token| token.number.clone())
                    .unwrap_or_default(),
            )
        };
        let is_measured = self.token(3).is_some_and(|next| next.follows_space) && self.is_unit(3)
            || self.text(3) == "%" && ["", ")", "*", "of"].contains(&self.text(4));
        let is_whole = || match self.dividing_sign() {
            Some(sign) => {
                sign.text == "/"
                    && sign.follows_space
                    && self.reading.takes_second(FRACTION_AS_DIVISOR)
            }
            None => is_measured && self.previous() != "^",
        };
        let is_scaled = || {
            self.previous() != "^"
                && self.text(1) == "/"
                && self.is_number(2)
                && self.scale(3).is_some()
                && self.dividing_sign().is_none()
                && self.reading.takes_second(SCALE_OF_DIVISOR)
        };
        let is_proper =
            self.token(1).map(|token| &token.number) < self.token(3).map(|token| &token.number);
        let (length, value) =
            if self.is_whole_number(0) && is_fraction(1) && is_proper && self.previous() != "^" {
                (
                    4,
                    apply("+", [number(0), apply("/", [number(1), number(3)])]),
                )
            } else if is_fraction(0) && is_whole() || is_scaled() {
                (3, apply("/", [number(0), number(2)]))
            } else {
                (1, number(0))
            };
        self.at += length;
        Ok(value)
    }

    fn arguments(&mut self, function: &str) -> Result<Vec<Expr>, Stop> {
        if self.take(&["("]).is_none() {
            let unclear =
                || Stop::Malformed(format!("Put brackets around the argument of `{function}`."));
            let argument = self.measure(Self::atom).map_err(|_| unclear())?;
            let is_clear = !["^", "/", "!", "!!", "%"].contains(&self.text(0))
                && !self.implies_product()
                && self.scale(0).is_none()
                && (!argument.has_unit() || ["sin", "cos", "tan"].contains(&function));
            return is_clear.then(|| vec![argument]).ok_or_else(unclear);
        }
        let mut arguments = vec![self.conversion()?];
        while self.take(&[","]).is_some() {
            arguments.push(self.conversion()?);
        }
        self.close()?;
        Ok(arguments)
    }

    fn close(&mut self) -> Result<(), Stop> {
        match self.take(&[")"]) {
            Some(_) => Ok(()),
            None if self.token(0).is_none() => {
                Err(Stop::Malformed("A bracket is not closed.".into()))
            }
            None => Err(self.unexpected()),
        }
    }

    /// Whether a factor follows with no sign before it, as in `2(3 + 4)` or `2 pi`.
    fn implies_product(&self) -> bool {
        self.begins_factor(0) || self.is_number(0) && [")", "%", "!"].contains(&self.previous())
    }

    fn begins_factor(&self, ahead: usize) -> bool {
        let text = self.text(ahead);
        // These functions have the names of units or operators.
        let needs_brackets = ["min", "sec", "degrees", "radians"].contains(&text);
        text == "("
            || functions::arity(text).is_some()
                && !QUOTIENTS.contains(&text)
                && (!needs_brackets || self.text(ahead + 1) == "(")
    }

    /// Any word that has no other meaning is taken for a unit.
    fn is_unit(&self, ahead: usize) -> bool {
        let text = self.text(ahead);
        if text == "in" {
            let next = self.token(ahead + 1);
            return next.is_none_or(|next| {
                CONVERSIONS.contains(&&*next.text) || !next.is_word() && next.text != "%"
            });
        }
        let keywords = [
            CONVERSIONS,
            WORD_OPERATORS,
            SUMS,
            PRODUCTS,
            QUOTIENTS,
            &["percent"],
        ];
        self.token(ahead).is_some_and(Token::is_word)
            && !keywords.iter().any(|words| words.contains(&text))
            && !self.begins_factor(ahead)
            && self.scale(ahead).is_none()
            && self.text(ahead + 1) != "("
    }

    fn scale(&self, ahead: usize) -> Option<u64> {
        let found = SCALES.iter().find(|(word, _)| *word == self.text(ahead));
        found.map(|(_, scale)| *scale)
    }

    fn is_number(&self, ahead: usize) -> bool {
        self.token(ahead)
            .is_some_and(|token| token.number.is_some())
    }

    fn is_whole_number(&self, ahead: usize) -> bool {
        self.is_number(ahead) && self.text(ahead).bytes().all(|byte| byte.is_ascii_digit())
    }

    fn token(&self, ahead: usize) -> Option<&'a Token> {
        self.tokens.get(self.at + ahead)
    }

    /// The text of a token that is still to be read. It is empty past the last.
    fn text(&self, ahead: usize) -> &'a str {
        self.token(ahead).map_or("", |token| &token.text)
    }

    fn previous(&self) -> &'a str {
        self.tokens[..self.at]
            .last()
            .map_or("", |token| &token.text)
    }

    fn take(&mut self, wanted: &[&str]) -> Option<&'a str> {
        let text = Some(self.text(0)).filter(|text| wanted.contains(text))?;
        self.at += 1;
        Some(text)
    }

    fn unexpected(&self) -> Stop {
        Stop::Malformed(match (self.token(0), self.previous()) {
            (None, last) => format!("Something must follow `{last}`."),
            (Some(name), _) if name.is_word() && self.text(1) == "(" => {
                format!(
                    "There is no function `{}`. There are {}.",
                    name.text,
                    functions::names()
                )
            }
            (Some(token), "") => format!("An expression cannot start with `{}`.", token.text),
            (Some(token), last) => format!("`{}` cannot follow `{last}`.", token.text),
        })
    }
}
