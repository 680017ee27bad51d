//! Prints the public items in a rustdoc JSON file, one a line. `.ci/release` compares them with the release's.

use std::collections::BTreeSet;
use std::error::Error;

use public_api::tokens::Token;
use public_api::{Builder, PublicItem};

/// Auto traits that are not promised. `Freeze` and `UnsafeUnpin` cannot even be named on stable Rust.
const UNPROMISED: [&str; 2] = ["Freeze for", "UnsafeUnpin for"];

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).ok_or("name a rustdoc JSON file")?;
    let api = Builder::from_rustdoc_json(path)
        .omit_blanket_impls(true)
        .build()?;
    let lines: BTreeSet<String> = api.items().map(line).collect();
    for line in lines {
        // Losing a `!Send` or the like breaks nobody.
        let is_negative = line.starts_with("impl") && line.contains(" !");
        if !is_negative && !UNPROMISED.iter().any(|name| line.contains(name)) {
            println!("{line}");
        }
    }
    Ok(())
}

/// An item, without the private module that a foreign type happens to be defined in.
fn line(item: &PublicItem) -> String {
    let mut line = String::new();
    let mut tokens = item.tokens().peekable();
    while let Some(token) = tokens.next() {
        let is_module = matches!(token, Token::Identifier(_))
            && tokens.peek().is_some_and(|next| next.text() == "::");
        let is_ours = token.text() == "skillbase" || line.ends_with("::");
        if is_module && !is_ours {
            tokens.next();
        } else {
            line.push_str(token.text());
        }
    }
    // No other crate can tell a struct with one private field from one with several, or named ones.
    match line.strip_suffix("(_)") {
        Some(name) if name.starts_with("pub struct") => name.to_owned(),
        _ => line,
    }
}
