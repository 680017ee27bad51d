//! Small pieces of wording that every layer's messages share.

use std::borrow::Cow;
use std::fmt::Display;

use crate::secret::{redact, redact_long};

/// What a model reads of a reply with nothing in it.
pub const DONE: &str = "Done.";
/// How a message ends when its cause is kept for the log.
pub const FAILED_INTERNALLY: &str = "failed because of an internal error.";

/// The most characters of outside text that a message repeats in one place.
pub(crate) const QUOTED_CHARS: usize = 60;
/// How much of outside text is searched for a secret that begins in the part that is repeated.
const SEARCHED_CHARS: usize = 4096;
/// The most names that a message lists.
const LISTED_NAMES: usize = 20;

/// Cuts `text` to at most `chars` characters, marking the cut.
pub fn cut(text: &str, chars: usize) -> Cow<'_, str> {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Outside text made fit to repeat in a message: short, on one line and without secrets.
pub fn excerpt(text: &str) -> String {
    // The text is redacted before the last cut, which could leave part of a secret.
    cut(&redact(&cut(text, SEARCHED_CHARS)), QUOTED_CHARS).replace(char::is_control, " ")
}

/// The start of what a caller sent, to send back to them. Short secrets are not redacted from it, since a caller who
/// guessed a PIN would learn from the redaction that the guess was right.
pub fn echo_up_to(text: &str, chars: usize) -> String {
    cut(&redact_long(&cut(text, SEARCHED_CHARS)), chars).into_owned()
}

/// As [`excerpt`], for what a caller sent.
pub fn echo(text: &str) -> String {
    echo_up_to(text, QUOTED_CHARS).replace(char::is_control, " ")
}

/// `text` with a space for each character that could start a line, drive a terminal or reverse what follows.
pub fn one_line(text: &str) -> String {
    let is_layout =
        |c: char| c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.replace(is_layout, " ")
}

/// `` `a`, `b`, `c` ``, ending in a count when there are too many to read.
pub fn code_list<T: Display>(names: impl IntoIterator<Item = T>) -> String {
    list(names.into_iter().map(|name| format!("`{name}`")))
}

/// `a, b, c`, ending in a count when there are too many to read.
pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items
        .by_ref()
        .take(LISTED_NAMES)
        .map(|item| item.to_string())
        .collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A letter or digit of any script, or an accent that is written apart from its letter.
pub fn is_name_letter(character: char) -> bool {
    character.is_alphanumeric() || ('\u{300}'..='\u{36f}').contains(&character)
}

/// A name with `_` for `-`, as a key under which [`same_name`]s are one.
pub fn folded(name: &str) -> String {
    name.replace('-', "_")
}

/// Whether two names are the same when `_` and `-` count as equal.
pub fn same_name(a: &str, b: &str) -> bool {
    let fold = |byte: u8| if byte == b'-' { b'_' } else { byte };
    a.bytes().map(fold).eq(b.bytes().map(fold))
}

/// The candidate that `wanted` is most likely a typo for.
pub fn nearest<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let bare = |name: &str| cut(name, 128).replace(['_', '-', ' '], "").to_lowercase();
    let wanted = bare(wanted);
    let scored = candidates.into_iter().filter_map(|candidate| {
        let known = bare(candidate);
        let distance = strsim::osa_distance(&wanted, &known);
        let lengths = [&wanted, &known].map(|name| name.chars().count());
        let shorter = lengths[0].min(lengths[1]);
        let is_typo = distance <= lengths[0].max(lengths[1]) / 3;
        let is_part = shorter >= 3 && (wanted.contains(&known) || known.contains(&wanted));
        (is_typo || is_part).then_some((distance, candidate))
    });
    scored
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// What to say after "unknown": the near match, or else the `plural` that there are.
pub fn suggest<'a>(wanted: &str, known: impl IntoIterator<Item = &'a str>, plural: &str) -> String {
    let known: Vec<&str> = known.into_iter().collect();
    match nearest(wanted, known.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if known.is_empty() => format!("there are no {plural}"),
        None => format!("the {plural} are {}", code_list(known)),
    }
}

/// `text` with a full stop, unless it already ends a sentence.
pub fn sentence(text: &str) -> String {
    let stop = if text.ends_with(['.', '?', '!']) {
        ""
    } else {
        "."
    };
    format!("{text}{stop}")
}
