//! Reads the headings and the text of a page, as a browser would show them.

use html5gum::{DefaultEmitter, Token, Tokenizer};

use super::passages::Document;

/// Elements that start a line.
const BLOCKS: &str = "address article aside blockquote br caption dd details div dl dt figcaption figure footer header hr li \
    main ol option p pre section summary table tr ul";

#[derive(Default)]
struct Page {
    /// Since the last heading began or ended.
    text: String,
    /// The level of the heading that is open. The page's title has 0.
    heading: Option<usize>,
    is_preformatted: bool,
    /// Whether a row of a table has had a cell. Then it stays on one line.
    is_in_row: bool,
}

/// Adds the text of an HTML page that has nothing hidden in it.
pub(super) fn add(document: &mut Document, source: &str) {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(source, emitter) {
        match token {
            Token::StartTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), true, document),
            Token::EndTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), false, document),
            Token::String(text) => page.words(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.flush(document);
}

impl Page {
    fn tag(&mut self, name: &str, opens: bool, document: &mut Document) {
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        let level = ["title", "h1", "h2", "h3", "h4", "h5", "h6"]
            .iter()
            .position(|known| *known == name);
        self.is_in_row &= !is_among("tr table");
        if level.is_some() {
            self.flush(document);
            self.heading = level.filter(|_| opens);
        } else if is_among(BLOCKS) && self.is_in_row {
            self.words(" ");
        } else if name == "sup" && opens {
            self.words("^");
        } else if is_among(BLOCKS) && !self.text.ends_with('\n') {
            self.text.truncate(self.text.trim_end().len());
            self.text.push('\n');
        } else if is_among("td th") && opens && std::mem::replace(&mut self.is_in_row, true) {
            self.words(" | ");
        }
        if name == "pre" {
            self.is_preformatted = opens;
        }
    }

    fn words(&mut self, text: &str) {
        // A soft hyphen only says where a line may break.
        for letter in text.chars().filter(|letter| *letter != '\u{ad}') {
            if self.is_preformatted || !letter.is_whitespace() {
                self.text.push(letter);
            } else if !self.text.ends_with(char::is_whitespace) {
                self.text.push(' ');
            }
        }
    }

    fn flush(&mut self, document: &mut Document) {
        let text = std::mem::take(&mut self.text);
        match self.heading.take() {
            Some(level) => document.add_heading(level, &text),
            None => document.add_text(&text),
        }
    }
}
