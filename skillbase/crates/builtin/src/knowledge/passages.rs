//! Cuts a document into passages, at its headings and then between its paragraphs.

use std::sync::{Arc, LazyLock};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use regex_lite::Regex;

/// About 200 words of English: enough to answer from, and little enough to be on one matter.
const MAX_PASSAGE_BYTES: usize = 1200;
const MAX_HEADING_CHARS: usize = 120;

/// A picture that an editor has written into the text.
static EMBEDDED_FILE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"data:[\w/+.-]+;base64,[\w+/=]+").ok());

pub(super) struct Passage {
    /// The path of the passage's file within the folder.
    pub(super) file: Arc<str>,
    /// The headings that it is under, as in `Billing > Refunds`.
    pub(super) heading: Arc<str>,
    pub(super) text: String,
}

/// A document that is being read from top to bottom.
pub(super) struct Document {
    file: Arc<str>,
    /// The headings that are open, each with its level.
    headings: Vec<(usize, String)>,
    /// Whether the last heading has had no text yet.
    is_bare: bool,
    passages: Vec<Passage>,
}

impl Document {
    pub(super) fn new(file: &str) -> Self {
        Self {
            file: file.into(),
            headings: Vec::new(),
            is_bare: false,
            passages: Vec::new(),
        }
    }

    pub(super) fn into_passages(mut self) -> Vec<Passage> {
        self.keep_bare_heading(0);
        self.passages
    }

    pub(super) fn add_heading(&mut self, level: usize, title: &str) {
        self.keep_bare_heading(level);
        let title = Vec::from_iter(title.split_whitespace()).join(" ");
        let short: String = title.chars().take(MAX_HEADING_CHARS).collect();
        let is_cut = short.len() < title.len();
        self.is_bare = !short.is_empty();
        self.headings.retain(|(open, _)| *open < level);
        self.headings.extend(self.is_bare.then_some((level, short)));
        if is_cut {
            self.add_text(&title);
        }
    }

    /// A heading with nothing under it may be all that a document says of a matter.
    fn keep_bare_heading(&mut self, next_level: usize) {
        if let Some((level, title)) = self.headings.last().cloned()
            && self.is_bare
            && next_level <= level
        {
            self.add_text(&title);
        }
    }

    /// Adds text under the headings that are open.
    pub(super) fn add_text(&mut self, text: &str) {
        let mut titles = Vec::from_iter(self.headings.iter().map(|(_, title)| title.as_str()));
        // A document's title is often its first heading too.
        titles.dedup();
        let heading: Arc<str> = titles.join(" > ").into();
        let (mut rest, mut header) = (text.trim(), String::new());
        while !rest.is_empty() {
            let (passage, after) = rest.split_at(passage_end(rest));
            let text = header + passage;
            header = header_of_cut_table(&text, after);
            self.passages.push(Passage {
                file: self.file.clone(),
                heading: heading.clone(),
                text: text.trim_end().into(),
            });
            self.is_bare = false;
            rest = after.trim_start();
        }
    }

    /// Passages keep their Markdown, which a model reads well, and which holds tables and links together.
    pub(super) fn add_markdown(&mut self, source: &str) {
        let source = &*EMBEDDED_FILE
            .as_ref()
            .map_or(source.into(), |file| file.replace_all(source, ""));
        let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS
            | Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS;
        let (mut read, mut title) = (0, None);
        for (event, place) in Parser::new_ext(source, options).into_offset_iter() {
            match (event, &mut title) {
                // Further down, two rules with text between them are not front matter.
                (Event::Start(Tag::MetadataBlock(_)), _) if place.start == 0 => {
                    let title = source[..place.end].lines().find_map(|line| {
                        line.strip_prefix("title:").or(line.strip_prefix("title ="))
                    });
                    self.add_heading(0, title.unwrap_or_default().trim_matches([' ', '"', '\'']));
                    read = place.end;
                }
                (Event::Start(Tag::Heading { .. }), _) => {
                    self.add_text(source.get(read..place.start).unwrap_or_default());
                    (read, title) = (place.end, Some(String::new()));
                }
                (Event::Text(text) | Event::Code(text), Some(title)) => title.push_str(&text),
                (Event::SoftBreak, Some(title)) => title.push(' '),
                (Event::End(TagEnd::Heading(level)), _) => {
                    self.add_heading(level as usize, &title.take().unwrap_or_default())
                }
                _ => {}
            }
        }
        self.add_text(source.get(read..).unwrap_or_default());
    }
}

/// Where the first passage of `text` ends: after a paragraph or a table's row if it can, or else a sentence, a line or a word.
fn passage_end(text: &str) -> usize {
    if text.len() <= MAX_PASSAGE_BYTES {
        return text.len();
    }
    let limit = (0..=MAX_PASSAGE_BYTES)
        .rfind(|at| text.is_char_boundary(*at))
        .unwrap_or_default();
    let after =
        |mark: &str| Some(text[..limit].rfind(mark)? + mark.len()).filter(|end| *end > limit / 3);
    let after_row = after("\n").filter(|end| text[..*end].lines().next_back().is_some_and(is_row));
    after("\n\n")
        .or(after_row)
        .or_else(|| [". ", "。", "\n", " "].into_iter().find_map(after))
        .unwrap_or(limit)
}

fn is_row(line: &str) -> bool {
    line.contains('|')
}

/// The lines that name the columns of the table which `passage` ends in, if that table goes on `after` it.
fn header_of_cut_table(passage: &str, after: &str) -> String {
    let mut rows = Vec::from_iter(passage.lines().rev().take_while(|line| is_row(line)));
    rows.reverse();
    let is_rule = |line: &&&str| line.chars().all(|c| "|-: ".contains(c));
    let header = rows.first().into_iter().chain(rows.get(1).filter(is_rule));
    let header = String::from_iter(header.map(|line| format!("{line}\n")));
    // The rest of a long row may have no bar in it.
    let ends_in_row = !passage.ends_with('\n') && rows.len() > 1;
    let next_line = after
        .split_inclusive('\n')
        .next()
        .filter(|_| passage.ends_with('\n'));
    let goes_on = ends_in_row || next_line.is_some_and(is_row);
    if goes_on && header.len() <= MAX_PASSAGE_BYTES {
        header
    } else {
        String::new()
    }
}
