//! Reads descriptions out of doc comments.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Attribute, Expr};

use super::text;

/// Headings whose sections are for readers of rustdoc, not for a model.
const RUSTDOC_SECTIONS: &[&str] = &["errors", "example", "examples", "panics", "safety"];
const ARGUMENT_SECTIONS: &[&str] = &["arguments", "args", "parameters"];

pub(super) struct Docs {
    lines: Vec<Line>,
    /// The whole comment as an expression, if some of it is only known once the compiler has expanded it.
    opaque: Option<TokenStream>,
}

struct Line {
    text: String,
    attr: Attribute,
    is_code: bool,
    /// The lower-case heading of the rustdoc or arguments section that it is in.
    section: Option<String>,
}

/// An entry of an `# Arguments` list.
pub(super) struct Argument {
    pub(super) name: String,
    pub(super) description: String,
    pub(super) attr: Attribute,
}

impl Docs {
    pub(super) fn new(attrs: &[Attribute]) -> Self {
        let values = attrs.iter().filter(|attr| attr.path().is_ident("doc"));
        let values: Vec<(&Attribute, &Expr)> = values
            .filter_map(|attr| Some((attr, &attr.meta.require_name_value().ok()?.value)))
            .collect();
        let Some(texts) = values
            .iter()
            .map(|(_, value)| text::evaluate(value))
            .collect::<Option<Vec<_>>>()
        else {
            let parts = values.iter().map(|(_, value)| value);
            return Self {
                lines: Vec::new(),
                opaque: Some(quote!(::core::concat!(#(#parts, "\n"),*).trim())),
            };
        };

        let mut lines = Vec::new();
        let (mut is_code, mut section) = (false, None::<(usize, String)>);
        for ((attr, _), text) in values.iter().zip(&texts) {
            for line in unindented(text) {
                let is_fence =
                    line.trim_start().starts_with("```") || line.trim_start().starts_with("~~~");
                if let Some((level, title)) = heading(line).filter(|_| !is_code)
                    && section.as_ref().is_none_or(|(open, _)| level <= *open)
                {
                    let is_special =
                        RUSTDOC_SECTIONS.contains(&&*title) || ARGUMENT_SECTIONS.contains(&&*title);
                    section = is_special.then_some((level, title));
                }
                let section = section.as_ref().map(|(_, title)| title.clone());
                lines.push(Line {
                    text: line.trim_end().to_owned(),
                    attr: (*attr).clone(),
                    is_code: is_code || is_fence,
                    section,
                });
                is_code ^= is_fence;
            }
        }
        Self {
            lines,
            opaque: None,
        }
    }

    fn words(&self, text: &str) -> Option<TokenStream> {
        self.opaque
            .clone()
            .or_else(|| (!text.is_empty()).then(|| text.to_token_stream()))
    }

    /// The comment less rustdoc's sections, with wrapped lines joined.
    pub(super) fn description(&self) -> Option<TokenStream> {
        self.words(&reflowed(
            self.lines.iter().filter(|line| line.section.is_none()),
        ))
    }

    /// The index of the first paragraph's first line, and of the line after its last. A title above it is passed over.
    fn first_paragraph(&self) -> (usize, usize) {
        let is_prose = |line: &Line| !line.text.is_empty() && heading(&line.text).is_none();
        let start = self
            .lines
            .iter()
            .position(is_prose)
            .unwrap_or(self.lines.len());
        (
            start,
            start
                + self.lines[start..]
                    .iter()
                    .take_while(|line| is_prose(line))
                    .count(),
        )
    }

    /// The first paragraph, its length in characters, and its first line's attribute.
    pub(super) fn summary(&self) -> Option<(TokenStream, usize, Option<&Attribute>)> {
        let (start, end) = self.first_paragraph();
        let text = reflowed(
            self.lines[start..end]
                .iter()
                .filter(|line| line.section.is_none()),
        );
        Some((
            self.words(&text)?,
            text.chars().count(),
            self.lines.get(start).map(|line| &line.attr),
        ))
    }

    /// All after the first paragraph, as it was written.
    pub(super) fn rest(&self) -> Option<TokenStream> {
        let lines: Vec<&str> = self.lines[self.first_paragraph().1..]
            .iter()
            .map(|line| &*line.text)
            .collect();
        Some(lines.join("\n").trim().to_owned())
            .filter(|rest| !rest.is_empty())
            .map(|rest| rest.to_token_stream())
    }

    pub(super) fn arguments(&self) -> Vec<Argument> {
        let is_listed = |line: &&Line| {
            line.section
                .as_deref()
                .is_some_and(|title| ARGUMENT_SECTIONS.contains(&title))
        };
        let mut arguments: Vec<Argument> = Vec::new();
        let mut entry_indent = None;
        for line in self
            .lines
            .iter()
            .filter(is_listed)
            .filter(|line| !line.text.is_empty() && heading(&line.text).is_none())
        {
            let text = line.text.trim_start();
            let indent = line.text.len() - text.len();
            match text
                .strip_prefix(['*', '-', '+'])
                .filter(|entry| entry.starts_with(' '))
            {
                Some(entry) if indent <= *entry_indent.get_or_insert(indent) => {
                    let entry = entry
                        .trim_start_matches([' ', '`', '*'])
                        .trim_start_matches("r#");
                    let end = entry
                        .find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                        .unwrap_or(entry.len());
                    let description = entry[end..]
                        .trim_start_matches(['`', '*'])
                        .trim_start()
                        .trim_start_matches(['-', ':', '–', '—']);
                    let (name, description) =
                        (entry[..end].to_owned(), description.trim().to_owned());
                    arguments.push(Argument {
                        name,
                        description,
                        attr: line.attr.clone(),
                    });
                }
                _ => {
                    if let Some(last) = arguments.last_mut() {
                        last.description = format!("{} {text}", last.description)
                            .trim_start()
                            .to_owned();
                    }
                }
            }
        }
        arguments
    }
}

/// The lines of one attribute, without the space after `///` or the margin of a `/** */` block.
fn unindented(text: &str) -> Vec<&str> {
    let lines: Vec<&str> = text.split('\n').collect();
    let written = || lines.iter().skip(1).filter(|line| !line.trim().is_empty());
    let is_block = lines[0].trim().is_empty() || lines[0].starts_with(' ');
    let has_stars = is_block && written().all(|line| line.trim_start().starts_with('*'));
    let margin = written()
        .map(|line| line.len() - line.trim_start_matches([' ', '\t']).len())
        .min()
        .filter(|_| is_block);
    let mut unindented = vec![lines[0].strip_prefix(' ').unwrap_or(lines[0])];
    for line in &lines[1..] {
        let line = line.get(margin.unwrap_or(0)..).unwrap_or_default();
        let bare = line.trim_start().strip_prefix('*').filter(|_| has_stars);
        unindented.push(bare.map_or(line, |bare| bare.strip_prefix(' ').unwrap_or(bare)));
    }
    unindented
}

fn heading(line: &str) -> Option<(usize, String)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    (level > 0 && title.starts_with(' '))
        .then(|| (level, title.trim().trim_end_matches(':').to_lowercase()))
}

/// Joins the lines of each paragraph, and leaves lists, tables, headings and code as they are.
fn reflowed<'a>(lines: impl Iterator<Item = &'a Line>) -> String {
    let mut text = String::new();
    let mut is_open = false;
    for line in lines {
        let bare = line.text.trim_start();
        let after_number = bare.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_item = ["- ", "* ", "+ ", "> "]
            .iter()
            .any(|mark| bare.starts_with(mark))
            || after_number.len() < bare.len() && after_number.starts_with(". ");
        let stands_alone =
            line.is_code || bare.is_empty() || bare.starts_with('|') || heading(bare).is_some();
        text.extend(if is_open && !is_item && !stands_alone {
            [" ", bare]
        } else {
            ["\n", &line.text]
        });
        is_open = !stands_alone;
    }
    text.trim().to_owned()
}
