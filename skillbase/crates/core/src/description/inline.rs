//! The links, comments and code spans within a doc comment's prose.

use super::Subject;

/// The label and the target of each line of the form `[label]: target`.
pub(super) type Definitions<'a> = Vec<(&'a str, &'a str)>;

pub(super) fn definition(line: &str) -> Option<(&str, &str)> {
    let (label, rest) = line.trim().strip_prefix('[')?.split_once("]:")?;
    let mut words = rest.split_whitespace();
    let target = words.next()?;
    // Only a title may follow the target, and a footnote is no link.
    let is_link = words
        .next()
        .is_none_or(|title| title.starts_with(['"', '\'', '(']));
    (is_link && !label.contains(']') && !label.starts_with('^')).then_some((label, target))
}

/// `prose` without its comments, and with each link as its text. A link to a method is kept for [`Links`](super::Links).
pub(super) fn plain_text(prose: &str, definitions: &Definitions<'_>, subject: Subject) -> String {
    let (mut text, mut rest) = (String::new(), prose);
    while let Some(at) = rest.find(['`', '<', '[', '\\']) {
        text.push_str(&rest[..at]);
        rest = &rest[at..];
        let follows_word = text.ends_with(|c: char| c.is_alphanumeric() || "_)]".contains(c));
        let read = if rest.starts_with('`') {
            text.push_str(code_span(rest));
            code_span(rest).len()
        } else if rest.starts_with("\\[") || rest.starts_with("\\]") {
            text.push_str(&rest[1..2]);
            2
        } else if let Some(length) = rest
            .strip_prefix("<!--")
            .and_then(|inside| inside.find("-->"))
        {
            text.truncate(text.trim_end_matches(' ').len());
            let end = length + "<!---->".len();
            // A comment on a line of its own does not part its paragraph.
            let is_alone = text.is_empty() || text.ends_with('\n');
            let after = rest[end..].trim_start_matches(' ');
            match after.strip_prefix('\n').unwrap_or(after) {
                next if is_alone => rest.len() - next.len(),
                _ => end,
            }
        } else if let Some((label, length)) = anchor(rest) {
            text.push_str(label);
            length
        } else if let Some(link) = Link::at(rest, definitions).filter(|_| !follows_word) {
            // An image has a mark before its link.
            text.truncate(text.strip_suffix('!').unwrap_or(&text).len());
            let label = plain_text(&link.label, definitions, subject);
            match method_in(link.target)
                .filter(|(owner, _)| subject != Subject::Type || *owner != "Self")
            {
                Some((owner, method)) => text.push_str(&format!("[{label}]({owner}::{method})")),
                None => text.push_str(&label),
            }
            link.length
        } else {
            text.push_str(&rest[..1]);
            1
        };
        rest = &rest[read..];
    }
    text + rest
}

/// The text and the length of the HTML link that `text` starts with.
fn anchor(text: &str) -> Option<(&str, usize)> {
    let (element, _) = text.strip_prefix("<a href=")?.split_once("</a>")?;
    Some((
        element.split_once('>')?.1,
        element.len() + "<a href=</a>".len(),
    ))
}

/// The code span that `text` starts with. If none is closed there, it is just the backticks.
pub(super) fn code_span(text: &str) -> &str {
    let (marks, rest) = text.split_at(text.len() - text.trim_start_matches('`').len());
    let paragraph = rest.split("\n\n").next().unwrap_or_default();
    paragraph
        .find(marks)
        .map_or(marks, |end| &text[..end + 2 * marks.len()])
}

pub(super) struct Link<'a> {
    pub(super) label: String,
    pub(super) target: &'a str,
    /// How much of the text it takes up.
    pub(super) length: usize,
}

impl<'a> Link<'a> {
    /// The link that `text` starts with. Brackets round anything that cannot be one, as in `[optional]`, are just text.
    pub(super) fn at(text: &'a str, definitions: &Definitions<'a>) -> Option<Self> {
        let label = enclosed(text, '[', ']')?;
        let (length, after) = (label.len() + 2, &text[label.len() + 2..]);
        let defined = |label: &str| {
            let found = definitions
                .iter()
                .find(|(known, _)| known.eq_ignore_ascii_case(label));
            found.map(|(_, target)| *target)
        };
        let target_of = |label: &'a str| defined(label).or(is_path(label).then_some(label));
        let (target, length) = match (enclosed(after, '(', ')'), enclosed(after, '[', ']')) {
            (Some(target), _) if is_target(target) => (target, length + target.len() + 2),
            (_, Some("")) => (target_of(label)?, length + 2),
            (_, Some(name)) if target_of(name).is_some() => {
                (target_of(name)?, length + name.len() + 2)
            }
            _ => (target_of(label)?, length),
        };
        let label = if is_path(label) {
            short_path(label)
        } else {
            label.to_owned()
        };
        Some(Self {
            label,
            target,
            length,
        })
    }
}

/// What is between the bracket that `text` starts with and the one that closes it.
fn enclosed(text: &str, open: char, close: char) -> Option<&str> {
    /// No real link is longer, and the limit keeps many open brackets from taking quadratic time.
    const MAX_CHARS: usize = 2000;

    let (inside, mut depth) = (text.strip_prefix(open)?, 1);
    let (end, _) = inside.char_indices().take(MAX_CHARS).find(|(_, c)| {
        depth += i32::from(*c == open) - i32::from(*c == close);
        depth == 0
    })?;
    Some(&inside[..end])
}

/// Whether what is in parentheses after a label is a path or a URL. In the pattern `[a-z](x|y)` it is neither.
fn is_target(text: &str) -> bool {
    let mut words = text.split_whitespace();
    let is_one_word = words
        .next()
        .is_some_and(|target| !target.contains(['|', '\\', '*', '[']));
    is_one_word
        && words
            .next()
            .is_none_or(|title| title.starts_with(['"', '\'']))
}

/// Whether rustdoc would follow a label that has no target: one in backticks, a path, a call, or the name of a type.
fn is_path(label: &str) -> bool {
    let bare = label.trim_matches('`');
    let is_code = bare.len() < label.len() && !bare.contains('`');
    let is_spelt_as_one = bare.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && bare
            .chars()
            .all(|c| c.is_alphanumeric() || "_:@()!<>".contains(c));
    let is_type = bare.starts_with(char::is_uppercase) && bare.contains(char::is_lowercase);
    is_code || is_spelt_as_one && (is_type || bare.contains("::") || bare.ends_with("()"))
}

/// A path without the parts that only rustdoc needs.
fn short_path(label: &str) -> String {
    let marks = &label[..label.len() - label.trim_start_matches('`').len()];
    let path = label.trim_matches('`');
    let path = path
        .split_once('@')
        .filter(|(kind, _)| kind.chars().all(char::is_lowercase))
        .map_or(path, |(_, path)| path);
    let path = ["Self::", "crate::", "super::", "self::"]
        .iter()
        .fold(path, |path, start| path.trim_start_matches(start));
    format!("{marks}{path}{marks}")
}

/// The type and the method that a link's target names, if it can be a method.
pub(super) fn method_in(target: &str) -> Option<(&str, &str)> {
    let path = target.trim().trim_matches('`').trim_end_matches("()");
    let (owner, method) = path.rsplit('@').next()?.rsplit_once("::")?;
    let owner = owner
        .split('<')
        .next()?
        .trim_end_matches("::")
        .rsplit("::")
        .next()?;
    let method = method.trim_start_matches("r#");
    let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let is_method = is_name(method) && method.starts_with(|c: char| !c.is_uppercase());
    (is_method && is_name(owner) && owner.starts_with(char::is_uppercase))
        .then_some((owner, method))
}
