//! Reads the headings and the text of a page, as a browser would show them.

use std::sync::LazyLock;

use encoding_rs::Encoding;
use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use regex_lite::Regex;

use super::passages::Document;

/// Elements that start a line.
const BLOCKS: &str = "address article aside blockquote br caption dd details div dl dt figcaption figure footer header hr li \
    main ol option p pre section summary table tr ul";

/// The most columns of a table that are kept in line, and the most of a cell's text that is repeated.
const MAX_COLUMNS: usize = 100;
const MAX_REPEATED_CHARS: usize = 200;

#[derive(Default)]
struct Page {
    /// Since the last heading began or ended.
    text: String,
    /// The level of the heading that is open. The page's title has 0.
    heading: Option<usize>,
    is_preformatted: bool,
    /// The cells so far of the table's row that is open. Once it has one, it stays on one line.
    row: Vec<Cell>,
    /// The cells of the row before, of which some may reach down into this one.
    above: Vec<Cell>,
}

/// The text of a cell that spans several columns or rows is repeated in each, so that the other cells stay under their headers.
#[derive(Clone, Default)]
struct Cell {
    text: String,
    /// How many rows and columns it has yet to fill, with this one.
    rows: usize,
    columns: usize,
    /// Where it starts in the page's text, while it is open.
    start: Option<usize>,
}

/// The encoding that a page declares.
pub(super) fn declared_encoding(page: &[u8]) -> Option<&'static Encoding> {
    static META: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"(?i)<meta[^>]*charset\s*=\s*["']?([\w-]+)"#).ok());

    let start = String::from_utf8_lossy(&page[..page.len().min(4096)]);
    Encoding::for_label(META.as_ref()?.captures(&start)?[1].as_bytes())
}

/// Adds the text of an HTML page that has nothing hidden in it.
pub(super) fn add(document: &mut Document, source: &str) {
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    for Ok(token) in Tokenizer::new_with_emitter(source, emitter) {
        match token {
            Token::StartTag(tag) if *tag.name == b"td" || *tag.name == b"th" => {
                page.start_cell(&tag)
            }
            Token::StartTag(tag)
                if *tag.name == b"span"
                    && attribute(&tag, "style")
                        .replace(' ', "")
                        .contains("display:block") =>
            {
                page.words(" ")
            }
            Token::StartTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), true, document),
            Token::EndTag(tag) => page.tag(&String::from_utf8_lossy(&tag.name), false, document),
            Token::String(text) => page.words(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.flush(document);
}

fn attribute(tag: &StartTag<()>, key: &str) -> String {
    tag.attributes
        .get(key.as_bytes())
        .map(|value| String::from_utf8_lossy(value).into_owned())
        .unwrap_or_default()
}

impl Page {
    fn start_cell(&mut self, tag: &StartTag<()>) {
        self.end_cell();
        let [rows, columns] =
            ["rowspan", "colspan"].map(|key| attribute(tag, key).trim().parse().unwrap_or(1));
        self.add_cell(Cell {
            rows,
            columns,
            ..Cell::default()
        });
        if let Some(cell) = self.row.last_mut() {
            cell.start = Some(self.text.len());
        }
    }

    /// Fills the further columns of the open cell, and then those that cells from above reach into.
    fn end_cell(&mut self) {
        if let Some(cell) = self.row.last_mut()
            && let Some(start) = cell.start.take()
        {
            cell.text = self
                .text
                .get(start..)
                .unwrap_or_default()
                .trim()
                .chars()
                .take(MAX_REPEATED_CHARS)
                .collect();
            let cell = cell.clone();
            for _ in 1..cell.columns.min(MAX_COLUMNS.saturating_sub(self.row.len())) {
                self.add_cell(cell.clone());
            }
        }
        while let Some(cell) = self
            .above
            .get(self.row.len())
            .filter(|cell| cell.rows > 1 && self.row.len() < MAX_COLUMNS)
        {
            self.add_cell(Cell {
                rows: cell.rows - 1,
                ..cell.clone()
            });
        }
    }

    fn add_cell(&mut self, cell: Cell) {
        if !self.row.is_empty() {
            self.words(" | ");
        }
        self.words(&cell.text);
        self.row.push(cell);
    }

    fn tag(&mut self, name: &str, opens: bool, document: &mut Document) {
        let is_among = |names: &str| names.split(' ').any(|known| known == name);
        let level = ["title", "h1", "h2", "h3", "h4", "h5", "h6"]
            .iter()
            .position(|known| *known == name);
        if is_among("tr table") && !self.row.is_empty() {
            self.end_cell();
            self.above = std::mem::take(&mut self.row);
        }
        if name == "table" {
            self.above.clear();
        }
        if level.is_some() {
            self.flush(document);
            self.heading = level.filter(|_| opens);
        } else if is_among(BLOCKS) && !self.row.is_empty() {
            self.words(" ");
        } else if name == "sup" && opens {
            self.words("^");
        } else if is_among(BLOCKS) && !self.text.ends_with('\n') {
            self.text.truncate(self.text.trim_end().len());
            self.text.push('\n');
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
