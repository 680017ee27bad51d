//! Units as people write them, where the library of units would read them otherwise.

use super::stop::Stop;

/// To the library, `mb` is a millibit and `mah` a megaampere-hour.
const SPELLINGS: &[(&str, &str)] = &[
    ("in", "inch"),
    ("sq", "square"),
    ("cu", "cubic"),
    ("kb", "kB"),
    ("mb", "MB"),
    ("gb", "GB"),
    ("tb", "TB"),
    ("pb", "PB"),
    ("mbps", "Mbps"),
    ("mhz", "MHz"),
    ("mah", "mAh"),
    ("mpa", "MPa"),
    ("Cal", "kcal"),
    ("Calorie", "kcal"),
    ("Calories", "kcal"),
];
/// The symbols with a capital that follow `m` or `M`. All in one case, they may be meant as milli or as mega.
const CAPITAL_SYMBOLS: &[&str] = &["a", "f", "h", "j", "n", "t", "v", "w", "wh", "ev", "ohm"];

/// The name to give the library for `word`, and whether it takes in the word that follows.
pub(super) fn spelling(word: &str, next: &str) -> Result<(String, bool), Stop> {
    if ["°", "deg", "degree", "degrees"].contains(&word)
        && let Some(scale) = temperature_scale(&next.to_uppercase())
    {
        return Ok((scale.into(), true));
    }
    if ["fl", "fluid"].contains(&word) && ["oz", "ounce", "ounces"].contains(&next) {
        return Ok(("floz".into(), true));
    }
    let refuse = |why: &str| Err(Stop::Malformed(format!("`{word}` {why}")));
    let name = match (
        SPELLINGS.iter().find(|(written, _)| *written == word),
        word.strip_suffix(['2', '3']),
    ) {
        (Some((_, name)), _) => (*name).into(),
        (_, Some(length)) if ["mm", "cm", "m", "km", "ft", "yd", "mi"].contains(&length) => {
            format!("{length}^{}", &word[length.len()..])
        }
        // To the library, a word with digits can be dice.
        _ if word.contains(|c: char| c.is_ascii_digit()) => {
            return refuse("is not a function or a unit.");
        }
        _ if word == "M" => return refuse("is not a unit. Write million, or m for metres."),
        _ if word
            .strip_prefix('m')
            .is_some_and(|symbol| CAPITAL_SYMBOLS.contains(&symbol)) =>
        {
            return refuse("may be milli or mega. Write it with its capitals, as in mW or MW.");
        }
        _ => word.into(),
    };
    Ok((name, false))
}

/// The scale that a unit is, if it is one of temperature.
pub(super) fn temperature_scale(unit: &str) -> Option<&'static str> {
    let is = |letter, name: &str| {
        unit.trim_start_matches('°') == letter || unit.eq_ignore_ascii_case(name)
    };
    let scales = [
        ("C", "celsius", "°C"),
        ("F", "fahrenheit", "°F"),
        ("K", "kelvin", "K"),
    ];
    scales
        .into_iter()
        .find(|(letter, name, _)| is(*letter, name))
        .map(|(.., scale)| scale)
}
