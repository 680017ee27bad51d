//! The lines of a doc comment: its code, its sections and its paragraphs.

use std::borrow::Cow;

use super::inline::{Definitions, definition, plain_text};

/// The headings of sections that are for the readers of rustdoc.
const FOR_RUSTDOC: &[&str] = &["errors", "example", "examples", "panics", "safety"];
/// The headings of lists whose entries describe the parameters.
const FOR_ARGUMENTS: &[&str] = &["args", "arguments", "parameters"];
/// What rustdoc allows after the fence of a block that is Rust.
const RUST_TAGS: &[&str] = &[
    "compile_fail",
    "edition",
    "ignore",
    "no_run",
    "rust",
    "should_panic",
    "standalone_crate",
    "test_harness",
];

/// What a doc comment is on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Subject {
    /// A skill, or a member or a parameter of one.
    Member,
    /// A type in a schema. There `Self` is that type, and not the skill.
    Type,
    /// A skill's instructions, which keep their lines and their sections.
    Instructions,
}

enum Line {
    Prose(String),
    /// A line of a block that is not Rust, or one of its fences.
    Code(String),
    /// Stands where a block of Rust was.
    Rust,
}

/// `markdown` without Rust examples, rustdoc's sections, comments or links, except for links to methods.
pub(crate) fn plain_words(markdown: &str, subject: Subject) -> String {
    let lines = read(&without_stars(markdown, subject), subject);
    let (mut text, mut is_in_paragraph, mut at) = (String::new(), false, 0);
    while let Some(line) = lines.get(at) {
        at += 1;
        let prose = match line {
            Line::Prose(prose) => prose,
            Line::Code(code) => {
                text.extend(["\n", code]);
                is_in_paragraph = false;
                continue;
            }
            Line::Rust => "",
        };
        let bare = prose.trim();
        if let Some((level, title)) = heading(bare) {
            let mut section = section(&lines[at..], level);
            if FOR_ARGUMENTS.contains(&&*title) {
                section = list_in(section);
            }
            if is_left_out(&title, section, subject) {
                at += section.len();
                continue;
            }
        }
        let stands_alone = bare.is_empty() || bare.starts_with('|') || heading(bare).is_some();
        if is_in_paragraph && !stands_alone && !is_item(bare) && subject != Subject::Instructions {
            text.extend([" ", bare]);
        } else if !bare.is_empty() || !text.ends_with('\n') {
            text.extend(["\n", prose.trim_end()]);
        }
        is_in_paragraph = !stands_alone;
    }
    text.trim().to_owned()
}

/// The first paragraph of plain words, and all after it. A title above it is passed over.
pub(crate) fn split_summary(words: &str) -> (String, String) {
    let is_prose = |line: &&str| !line.trim().is_empty() && heading(line).is_none();
    let lines: Vec<&str> = words.lines().skip_while(|line| !is_prose(line)).collect();
    let (summary, rest) = lines.split_at(lines.iter().copied().take_while(is_prose).count());
    (summary.join("\n"), rest.join("\n").trim().to_owned())
}

/// schemars leaves the margin of a `/** */` comment in its text.
fn without_stars(markdown: &str, subject: Subject) -> Cow<'_, str> {
    let has_star = |line: &str| {
        line.starts_with([' ', '\t']) && (line.trim() == "*" || line.trim_start().starts_with("* "))
    };
    if subject != Subject::Type || !markdown.trim_end().lines().skip(1).all(has_star) {
        return markdown.into();
    }
    let bare = markdown.lines().map(|line| {
        let line = line.trim_start();
        line.strip_prefix("* ")
            .unwrap_or(if line.trim_end() == "*" { "" } else { line })
    });
    Vec::from_iter(bare).join("\n").into()
}

fn read(markdown: &str, subject: Subject) -> Vec<Line> {
    let definitions: Definitions<'_> = markdown.lines().filter_map(definition).collect();
    let (mut lines, mut prose) = (Vec::new(), String::new());
    // Comments and links may run over several lines, so all the prose between two blocks is read at once.
    let end_prose = |prose: &mut String, lines: &mut Vec<Line>| {
        let plain = plain_text(&std::mem::take(prose), &definitions, subject);
        lines.extend(plain.lines().map(|line| Line::Prose(line.to_owned())));
    };
    let mut rest = markdown.lines().peekable();
    let (mut follows_blank, mut is_in_list) = (false, false);
    while let Some(line) = rest.next() {
        let is_in_comment = prose.rfind("<!--") > prose.rfind("-->") && markdown.contains("-->");
        if let Some((fence, tags)) = fence(line).filter(|_| !is_in_comment) {
            end_prose(&mut prose, &mut lines);
            let mut block = vec![line];
            for line in rest.by_ref() {
                block.push(line);
                if self::fence(line)
                    .is_some_and(|(end, tags)| end.starts_with(fence) && tags.is_empty())
                {
                    break;
                }
            }
            if is_rust(tags) {
                lines.push(Line::Rust);
            } else {
                lines.extend(block.into_iter().map(|line| Line::Code(line.to_owned())));
            }
        } else if follows_blank && !is_in_list && !is_in_comment && is_indented(line) {
            // Rustdoc tests an indented block too.
            end_prose(&mut prose, &mut lines);
            while rest
                .next_if(|line| is_indented(line) || line.trim().is_empty())
                .is_some()
            {}
            lines.push(Line::Rust);
        } else if definition(line).is_none() {
            prose.extend([line, "\n"]);
        }
        let is_blank = line.trim().is_empty();
        let goes_on = is_blank || !follows_blank || line.starts_with("  ");
        is_in_list = is_item(line.trim_start()) || is_in_list && goes_on;
        follows_blank = is_blank;
    }
    end_prose(&mut prose, &mut lines);
    lines
}

/// The fence that a line starts with, and the tags after it.
fn fence(line: &str) -> Option<(&str, &str)> {
    // It may be in a quotation.
    let line = line.trim_start_matches([' ', '\t', '>']).trim_end();
    let mark = line
        .chars()
        .next()
        .filter(|mark| ['`', '~'].contains(mark))?;
    let (fence, tags) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !tags.contains('`')).then_some((fence, tags))
}

fn is_rust(tags: &str) -> bool {
    let first = tags.split([',', ' ']).find(|tag| !tag.is_empty());
    first.is_none_or(|first| RUST_TAGS.iter().any(|tag| first.starts_with(tag)))
}

fn is_indented(line: &str) -> bool {
    (line.starts_with("    ") || line.starts_with('\t')) && !line.trim().is_empty()
}

fn is_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    ["- ", "* ", "+ ", "> "]
        .iter()
        .any(|mark| line.starts_with(mark))
        || after_number.len() < line.len()
            && [". ", ") "]
                .iter()
                .any(|mark| after_number.starts_with(mark))
}

/// The level of a heading, and its title in lower case.
fn heading(line: &str) -> Option<(usize, String)> {
    let title = line.trim_start_matches('#');
    let level = line.len() - title.len();
    (level > 0 && title.starts_with(' '))
        .then(|| (level, title.trim().trim_end_matches(':').to_lowercase()))
}

/// The start of `lines`, up to the next heading of `level` or above.
fn section(lines: &[Line], level: usize) -> &[Line] {
    let ends_it = |line: &Line| matches!(line, Line::Prose(prose) if heading(prose.trim()).is_some_and(|(next, _)| next <= level));
    &lines[..lines.iter().position(ends_it).unwrap_or(lines.len())]
}

/// A section up to the first paragraph after its list. That paragraph is about the whole function again.
fn list_in(section: &[Line]) -> &[Line] {
    let (mut has_entry, mut follows_blank) = (false, false);
    for (at, line) in section.iter().enumerate() {
        let Line::Prose(prose) = line else { continue };
        let is_entry = is_item(prose.trim_start());
        if has_entry
            && follows_blank
            && !is_entry
            && prose.starts_with(|c: char| !c.is_whitespace())
        {
            return &section[..at - 1];
        }
        (has_entry, follows_blank) = (has_entry || is_entry, prose.trim().is_empty());
    }
    section
}

/// In instructions, examples may be meant for the model. They are not if they have Rust in them.
fn is_left_out(title: &str, section: &[Line], subject: Subject) -> bool {
    let has_rust = section.iter().any(|line| matches!(line, Line::Rust));
    let has_words = section.iter().any(|line| match line {
        Line::Prose(text) | Line::Code(text) => !text.trim().is_empty(),
        Line::Rust => false,
    });
    let is_for_rustdoc = (FOR_RUSTDOC.contains(&title) || FOR_ARGUMENTS.contains(&title))
        && (subject != Subject::Instructions || has_rust);
    is_for_rustdoc || has_rust && !has_words
}
