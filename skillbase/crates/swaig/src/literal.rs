//! Keeps text from being read as one of SignalWire's templates.

/// The signs that open a template, such as `${call.from}`, `%{args.x}` or `@{sleep 5}`, when a brace follows.
pub(super) const SIGILS: [char; 3] = ['$', '%', '@'];

/// `text` with a space after each `$`, `%` or `@` that a `{` follows, so that SignalWire expands nothing in it.
/// SWML has no escape that would leave the text unchanged.
///
/// The server does this by itself for what came with the call. Use it for other people's words, such as those from a database.
///
/// ```
/// # mod skillbase { pub use ::skillbase::*; pub use ::skillbase_swaig as swaig; }
/// assert_eq!(skillbase::swaig::literal("It costs ${envs.KEY}"), "It costs $ {envs.KEY}");
/// ```
pub fn literal(text: &str) -> String {
    disarmed(text, |_| true)
}

/// As [`literal`], for the templates that `is_foreign` chooses by the text after their brace.
pub(super) fn disarmed(text: &str, is_foreign: impl Fn(&str) -> bool) -> String {
    let mut plain = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        if character == '{' && plain.ends_with(SIGILS) && is_foreign(&text[at + 1..]) {
            plain.push(' ');
        }
        plain.push(character);
    }
    plain
}
