//! Amounts of one currency, which is a unit like any other. There are no rates of exchange.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use super::stop::Stop;

/// What stands for the currency while an expression is worked out.
pub(super) const UNIT: &str = "moneyunit";

/// A currency, before an amount if it is a sign that has one after it.
static CURRENCY: LazyLock<Result<Regex, regex_lite::Error>> = LazyLock::new(|| {
    let signs = "[$€£¥₹₩₽₺₪₴₦₱฿]";
    let number = r"(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)";
    let amount =
        format!(r"-?(?:(?:\d+/)?{number} +(?:thousand|million|billion|trillion)|{number}[kK]?)");
    // In `$100 / $20 per hour`, the hour belongs to the second amount.
    let rate = r"(?: +per +|/)(?:sec|second|min|minute|h|hr|hour|day|week|month|year|g|kg|lb|km|mile|l|L|liter|litre|gallon|kWh)\b";
    let words = "[Dd]ollars?|[Ee]uros?|yen|USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR";
    Regex::new(&format!(
        r"(?<sign>{signs}|\b(?:USD|EUR|GBP|CHF) ) *(?<amount>{amount})\b(?<rate>{rate})?|(?<after>{signs}|(?:{words})\b)"
    ))
});

/// How an expression wrote its currency.
pub(super) struct Currency {
    name: String,
    comes_first: bool,
}

/// The expression with [`UNIT`] for its currency, and that currency if it has one.
pub(super) fn take_currency(expression: &str) -> Result<(String, Option<Currency>), Stop> {
    let pattern = CURRENCY.as_ref().map_err(Stop::because)?;
    let mut found = pattern.captures_iter(expression).map(|found| {
        let (sign, after) = (found.name("sign"), found.name("after"));
        Currency {
            name: sign.or(after).map_or("", |name| name.as_str()).to_owned(),
            comes_first: sign.is_some(),
        }
    });
    let first = found.next();
    let spelling = |one: &Currency| one.name.trim().trim_end_matches('s').to_lowercase();
    if let Some(first) = &first
        && let Some(other) = found.find(|other| spelling(other) != spelling(first))
    {
        return Err(Stop::Refused(format!(
            "That has both `{}` and `{}`, and there are no rates of exchange here. Write one currency in one way, and any rate as a plain number.",
            first.name.trim(),
            other.name.trim()
        )));
    }
    let replaced = pattern.replace_all(expression, |found: &Captures<'_>| {
        match found.name("amount") {
            Some(amount) => {
                let rate = found.name("rate").map_or("", |rate| rate.as_str());
                format!(
                    "({} {UNIT}{rate})",
                    amount.as_str().replace(['k', 'K'], " thousand")
                )
            }
            None => format!(" {UNIT} "),
        }
    });
    Ok((replaced.into_owned(), first))
}

impl Currency {
    /// A result or a refusal, with the currency as it was written.
    pub(super) fn put_back(&self, outcome: Result<String, Stop>) -> Result<String, Stop> {
        match outcome {
            Ok(result) if result.contains(&format!("{UNIT}^")) => Err(Stop::Refused(
                "That multiplies money by money, or divides a plain number by it. Check which amounts are money.".into(),
            )),
            Ok(result) => Ok(self.written_in(&result)),
            Err(stop) if stop.to_string().contains("cannot convert") => {
                Err(Stop::Refused(format!(
                    "That mixes money with what is not. Write every amount of money with `{}`, or none. Only sums, products and rounding keep a currency.",
                    self.name.trim()
                )))
            }
            Err(stop) => Err(Stop::Refused(self.written_in(&stop.to_string()))),
        }
    }

    fn written_in(&self, text: &str) -> String {
        let mut written = String::new();
        for part in text.split_inclusive(UNIT) {
            let Some(before) = part.strip_suffix(UNIT) else {
                return written + part;
            };
            let bare = before.trim_end();
            let (start, amount) = bare.split_at(
                bare.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.')
                    .len(),
            );
            if self.comes_first
                && !amount.is_empty()
                && !start.ends_with(|c: char| c.is_alphabetic() || c == '/')
                && !start.ends_with("e-")
            {
                written.extend([start, &self.name, amount]);
            } else {
                written.extend([before, self.name.trim()]);
            }
        }
        written
    }
}
