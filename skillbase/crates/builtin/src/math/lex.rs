//! Splits an expression into numbers, words and signs.

use std::sync::LazyLock;

use dashu_int::UBig;
use dashu_ratio::RBig;
use regex_lite::Regex;

use super::functions;
use super::readings::{COMMA, Reading};
use super::real::MAX_DECIMAL_EXPONENT;
use super::stop::Stop;

const MAX_NESTING: usize = 20;

static PATTERNS: LazyLock<Result<Patterns, regex_lite::Error>> = LazyLock::new(|| {
    Ok(Patterns {
        prefixed: Regex::new(r"^0(?:[xX][0-9a-fA-F_]+|[bB][01_]+|[oO][0-7_]+)")?,
        grouped: Regex::new(r"^([1-9]\d{0,2}(?:,\d{3})+)(?:\D|$)")?,
        whole: Regex::new(r"^(?:\d+(?:_\d+)*)?")?,
        tail: Regex::new(r"^(?:\.(\d+(?:_\d+)*)?)?(?:[eE]([+-]?\d+))?")?,
        word: Regex::new(r"^(?:math\.|Math\.)?([A-Za-z°µ][A-Za-z0-9_]*)")?,
    })
});

struct Patterns {
    /// A number such as `0xff`.
    prefixed: Regex,
    /// The whole part of a number, with commas between its thousands.
    grouped: Regex,
    whole: Regex,
    /// The decimals and the exponent of a number.
    tail: Regex,
    word: Regex,
}

pub(super) struct Token {
    /// The token as it was written, but with one spelling for each sign.
    pub(super) text: String,
    pub(super) number: Option<RBig>,
    pub(super) follows_space: bool,
}

impl Token {
    pub(super) fn is_word(&self) -> bool {
        self.text
            .starts_with(|c: char| c.is_alphabetic() || c == '°')
    }
}

pub(super) fn tokens(expression: &str, reading: &Reading) -> Result<Vec<Token>, Stop> {
    let patterns = PATTERNS.as_ref().map_err(Stop::because)?;
    let mut rest = expression;
    let mut tokens: Vec<Token> = Vec::new();
    // For each open bracket, whether it holds the arguments of a function that takes several.
    let mut brackets = Vec::new();
    while let Some(first) = rest.trim_start().chars().next() {
        let follows_space = rest.starts_with(char::is_whitespace);
        rest = rest.trim_start();
        let is_number = rest
            .strip_prefix('.')
            .unwrap_or(rest)
            .starts_with(|c: char| c.is_ascii_digit());
        let (length, text, number) = if is_number {
            let may_group = || brackets.last() != Some(&true) || reading.takes_second(COMMA);
            let (length, number) = patterns.number(rest, may_group)?;
            refuse_padded_part(&rest[..length], tokens.last())?;
            (length, &rest[..length], Some(number))
        } else if let Some(word) = patterns.word.captures(rest).and_then(|found| found.get(1)) {
            (word.end(), word.as_str(), None)
        } else if rest.starts_with("//") || rest.starts_with("!!") {
            (2, &rest[..2], None)
        } else if "+-*/^%!(),".contains(first) {
            (1, &rest[..1], None)
        } else {
            return Err(Stop::Malformed(format!(
                "`{first}` is not part of an arithmetic expression."
            )));
        };
        match text {
            "(" => {
                let function = tokens.last().and_then(|name| functions::arity(&name.text));
                brackets.push(function.is_some_and(|arity| *arity.end() > 1));
            }
            ")" => _ = brackets.pop(),
            "," if brackets.last() != Some(&true) => {
                return Err(Stop::Malformed(
                    "A comma can only group thousands or separate arguments. Write decimals with a point.".into(),
                ));
            }
            _ => {}
        }
        if brackets.len() > MAX_NESTING {
            return Err(Stop::Malformed(format!(
                "Brackets can be nested {MAX_NESTING} deep."
            )));
        }
        tokens.push(Token {
            text: text.into(),
            number,
            follows_space,
        });
        rest = &rest[length..];
    }
    Ok(tokens)
}

/// After one of these signs, a zero in front shows a part of something else, as in `2027-03-14` or `5,000`.
fn refuse_padded_part(number: &str, before: Option<&Token>) -> Result<(), Stop> {
    let is_padded = number
        .strip_prefix('0')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    if is_padded && before.is_some_and(|sign| ["-", "/", ","].contains(&&*sign.text)) {
        return Err(Stop::Malformed(format!(
            "`{number}` has a zero in front, so it may be a part of a date or of a longer number. For dates, use `days_between`, of the skill `datetime`."
        )));
    }
    Ok(())
}

/// The base of the first number, in which a whole result is written too.
pub(super) fn first_radix(tokens: &[Token]) -> u32 {
    let first = tokens.iter().find(|token| token.number.is_some());
    first.map_or(10, |token| radix_of(&token.text))
}

pub(super) fn radix_of(number: &str) -> u32 {
    match number.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => 10,
    }
}

pub(super) fn in_ascii(expression: &str) -> String {
    let spellings = [
        ("**", "^"),
        ("×", "*"),
        ("·", "*"),
        ("÷", " / "),
        ("−", "-"),
        ("–", "-"),
        ("π", " pi "),
        ("√", " sqrt "),
        ("μ", "µ"),
    ];
    let text = spellings
        .iter()
        .fold(expression.to_owned(), |text, (sign, ascii)| {
            text.replace(sign, ascii)
        });
    // Raised digits are one exponent, as in 10⁻²³.
    let raised = |c: char| {
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
            .chars()
            .zip("0123456789-".chars())
            .find(|(high, _)| *high == c)
    };
    let letters: Vec<char> = text.chars().collect();
    let runs = letters.chunk_by(|a, b| raised(*a).is_some() == raised(*b).is_some());
    runs.map(
        |run| match String::from_iter(run.iter().filter_map(|c| Some(raised(*c)?.1))) {
            exponent if exponent.is_empty() => String::from_iter(run),
            exponent => format!("^{exponent} "),
        },
    )
    .collect()
}

impl Patterns {
    /// The length and the value of the number that `text` starts with.
    fn number(&self, text: &str, may_group: impl FnOnce() -> bool) -> Result<(usize, RBig), Stop> {
        let digits = |written: &str, radix| {
            UBig::from_str_radix(&written.replace([',', '_'], ""), radix)
                .map_err(|_| Stop::Malformed(format!("`{written}` is not a number.")))
        };
        if let Some(found) = self.prefixed.find(text) {
            return Ok((
                found.end(),
                digits(&found.as_str()[2..], radix_of(text))?.into(),
            ));
        }
        let grouped = self.grouped.captures(text).and_then(|found| found.get(1));
        let whole = grouped
            .filter(|_| may_group())
            .or_else(|| self.whole.find(text));
        let whole = whole.map_or("", |found| found.as_str());
        let tail = self.tail.captures(&text[whole.len()..]);
        let part = |index| {
            tail.as_ref()
                .and_then(|tail| tail.get(index))
                .map_or("", |part| part.as_str())
        };
        let decimals = part(1).replace('_', "");
        let exponent = match (part(2), part(2).parse::<isize>()) {
            ("", _) => 0,
            (_, Ok(exponent)) if exponent.unsigned_abs() <= MAX_DECIMAL_EXPONENT => exponent,
            (written, _) if written.starts_with('-') => return Err(Stop::too_small()),
            _ => return Err(Stop::too_large()),
        };
        let scale = RBig::from(10).pow(exponent - decimals.len() as isize);
        let value = RBig::from(digits(&format!("{whole}{decimals}"), 10)?) * scale;
        Ok((whole.len() + part(0).len(), value))
    }
}
