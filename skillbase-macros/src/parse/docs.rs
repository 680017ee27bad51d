//! Finds what the macros check in a doc comment: whether it describes anything, its `# Arguments` and its links.
//!
//! The library is given the comment as it was written, and makes plain words of it.

use std::sync::LazyLock;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use regex_lite::Regex;
use syn::spanned::Spanned;
use syn::{Attribute, Expr, Ident};

use super::text;
use crate::model::{Link, Prose};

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
                opaque: Some(quote!(::core::concat!(#(#parts, "\n"),*))),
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

    /// The lines that a model may read.
    fn prose(&self) -> impl Iterator<Item = &Line> {
        self.lines
            .iter()
            .filter(|line| line.section.is_none() && !line.is_code)
    }

    /// The whole comment for the library's `function`, if there is anything in it to read.
    fn through(&self, function: &'static str) -> Option<Prose> {
        let has_words = self.prose().any(|line| !line.text.is_empty());
        let lines: Vec<&str> = self.lines.iter().map(|line| &*line.text).collect();
        let comment = self
            .opaque
            .clone()
            .or_else(|| has_words.then(|| lines.join("\n").to_token_stream()))?;
        Some(Prose::Comment(function, comment))
    }

    pub(super) fn description(&self) -> Option<Prose> {
        self.through("description")
    }

    /// The first paragraph, its length in characters, and its first line's attribute. A title above it is passed over.
    pub(super) fn summary(&self) -> Option<(Prose, usize, Option<&Attribute>)> {
        let is_prose = |line: &&Line| !line.text.is_empty() && heading(&line.text).is_none();
        let lines: Vec<&Line> = self
            .prose()
            .skip_while(|line| !is_prose(line))
            .take_while(is_prose)
            .collect();
        let text = Vec::from_iter(lines.iter().map(|line| line.text.trim())).join(" ");
        let summary = self
            .through("summary")
            .filter(|_| !text.is_empty() || self.opaque.is_some())?;
        Some((
            summary,
            text.chars().count(),
            lines.first().map(|line| &line.attr),
        ))
    }

    /// All after the first paragraph.
    pub(super) fn instructions(&self) -> Option<Prose> {
        self.through("instructions")
    }

    /// The description in an entry of its `# Arguments`, with the targets of the links that the entry may have.
    pub(super) fn of_argument(&self, argument: &Argument) -> Option<Prose> {
        let targets = self
            .lines
            .iter()
            .map(|line| &*line.text)
            .filter(|text| is_link_target(text));
        let comment =
            Vec::from_iter([&*argument.description].into_iter().chain(targets)).join("\n\n");
        (!argument.description.is_empty())
            .then(|| Prose::Comment("description", comment.to_token_stream()))
    }

    /// Its links to what may be methods.
    pub(super) fn links(&self) -> Vec<Link> {
        static LINK: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r"(?:\[|\]\(|\]: +)`?(?:(?:method|fn)@)?(?:\w+::)*(\w+)::([a-z_]\w*)(?:\(\))?`?(?:[\])]|$)",
            )
            .expect("the pattern is valid")
        });
        let is_for_model = |line: &&Line| {
            !line.is_code
                && line
                    .section
                    .as_deref()
                    .is_none_or(|title| ARGUMENT_SECTIONS.contains(&title))
        };
        let mut links = Vec::new();
        for line in self
            .lines
            .iter()
            .filter(is_for_model)
            .filter(|line| line.text.contains("::"))
        {
            links.extend(LINK.captures_iter(&line.text).map(|link| Link {
                owner: link[1].to_owned(),
                method: Ident::new(&link[2], line.attr.span()),
            }));
        }
        links
    }

    pub(super) fn arguments(&self) -> Vec<Argument> {
        let is_listed = |line: &&Line| {
            line.section
                .as_deref()
                .is_some_and(|title| ARGUMENT_SECTIONS.contains(&title))
        };
        let mut entries: Vec<(String, &Attribute)> = Vec::new();
        let (mut entry_indent, mut follows_blank) = (None, false);
        for line in self.lines.iter().filter(is_listed) {
            let text = line.text.trim_start();
            let indent = line.text.len() - text.len();
            match (
                text.strip_prefix(['*', '-', '+'])
                    .filter(|entry| entry.starts_with(' ')),
                entries.last_mut(),
            ) {
                _ if text.is_empty()
                    || line.is_code
                    || heading(text).is_some()
                    || is_link_target(text) => {}
                (Some(entry), _) if indent <= *entry_indent.get_or_insert(indent) => {
                    entries.push((entry.to_owned(), &line.attr))
                }
                // A paragraph after the list is about the whole function again.
                (_, Some(_)) if follows_blank && indent == 0 => break,
                (_, Some((last, _))) => last.extend([" ", text]),
                (_, None) => {}
            }
            follows_blank = text.is_empty();
        }
        entries
            .into_iter()
            .flat_map(|(entry, attr)| arguments_in(&entry, attr))
            .collect()
    }
}

/// Reads an entry such as ``* `from`, `to` - The range.``, which describes each parameter that it names.
fn arguments_in(entry: &str, attr: &Attribute) -> Vec<Argument> {
    let (mut names, mut rest) = (Vec::new(), entry);
    loop {
        let start = rest
            .trim_start_matches([' ', '`', '*'])
            .trim_start_matches("r#");
        let end = start
            .find(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
            .unwrap_or(start.len());
        names.push(start[..end].to_owned());
        rest = start[end..].trim_start_matches(['`', '*']).trim_start();
        let next = rest
            .trim_start_matches([',', '/', ' '])
            .trim_start_matches("and ");
        if next.len() == rest.len() || !next.starts_with('`') {
            break;
        }
        rest = next;
    }
    let description = rest.trim_start_matches(['-', ':', '–', '—']).trim();
    let argument = |name| Argument {
        name,
        description: description.to_owned(),
        attr: attr.clone(),
    };
    names.into_iter().map(argument).collect()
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

/// Whether a line has the form `[label]: target`.
fn is_link_target(line: &str) -> bool {
    line.starts_with('[') && line.contains("]: ")
}

fn heading(line: &str) -> Option<(usize, String)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    (level > 0 && title.starts_with(' '))
        .then(|| (level, title.trim().trim_end_matches(':').to_lowercase()))
}
