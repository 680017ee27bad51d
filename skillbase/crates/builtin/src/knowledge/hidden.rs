//! Takes out of a document what its reader never sees.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use html5gum::{DefaultEmitter, Token, Tokenizer};
use pulldown_cmark::{Event, Parser};
use regex_lite::Regex;

use super::css::{Element, Styles};

/// Elements whose content is not part of what a page says.
const UNREAD: &str =
    "audio datalist del dialog iframe nav noscript s script strike style svg template video";
/// Elements that have no content and no end tag.
const VOID: &str = "area base br col embed hr img input link meta source track wbr";
/// The elements whose end tag may be left out, each with the start tags that end it.
const ENDED_BY: &[(&str, &str)] = &[
    (
        "p",
        "address article aside blockquote dd details div dl dt footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol p pre section table td th tr ul",
    ),
    ("li", "li"),
    ("dd", "dd dt"),
    ("dt", "dd dt"),
    ("td", "tbody td tfoot th tr"),
    ("th", "tbody td tfoot th tr"),
    ("tr", "tbody tfoot tr"),
    ("thead", "tbody tfoot"),
    ("option", "optgroup option"),
    // A menu that was never closed ends where the page proper begins.
    ("nav", "main"),
];

/// Markdown has no comments of its own, so people write `[//]: # (this)`.
static COMMENT_AS_LINK: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?m)^ {0,3}\[[^\]\n]+\]: *(?:#|<>)(?: .*)?$").ok());

pub(super) fn out_of_html(source: &str) -> String {
    without(source, hidden_parts(source))
}

pub(super) fn out_of_markdown(source: &str) -> String {
    // Only what Markdown takes for HTML can hide anything. A tag in a code span is text.
    let mut markup = vec![b' '; source.len()];
    for (event, place) in Parser::new(source).into_offset_iter() {
        if matches!(event, Event::Html(_) | Event::InlineHtml(_))
            && !starts_with_lone_tag(&source[place.start..])
        {
            markup[place.clone()].copy_from_slice(source[place].as_bytes());
        }
    }
    let seen = without(source, hidden_parts(&String::from_utf8_lossy(&markup)));
    match &*COMMENT_AS_LINK {
        Some(comment) => comment.replace_all(&seen, "").into_owned(),
        None => seen,
    }
}

fn without(source: &str, parts: Vec<Range<usize>>) -> String {
    let (mut text, mut read) = (String::new(), 0);
    for part in parts {
        text.push_str(source.get(read..part.start).unwrap_or_default());
        read = part.end;
    }
    text + source.get(read..).unwrap_or_default()
}

fn tokens(markup: &str) -> impl Iterator<Item = Token<usize>> {
    let mut emitter = DefaultEmitter::new_with_span();
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(markup, emitter).flatten()
}

/// The comments and the hidden elements, in order.
fn hidden_parts(markup: &str) -> Vec<Range<usize>> {
    let styles = Styles::new(&css_in(markup));
    let (mut parts, mut open) = (Vec::new(), Open::default());
    // Where the outermost hidden element starts, and how many elements are open around it.
    let mut hidden: Option<(usize, usize)> = None;
    for token in tokens(markup) {
        let (end, started) = match &token {
            Token::Comment(comment) if hidden.is_none() => {
                parts.push(comment.span.start..comment.span.end);
                continue;
            }
            Token::StartTag(tag) => {
                open.end_implied_by(&String::from_utf8_lossy(&tag.name));
                (tag.span.start, Some(tag))
            }
            Token::EndTag(tag) => {
                let name = String::from_utf8_lossy(&tag.name);
                open.end(&name);
                // The end of an element around the hidden one is not a part of it.
                let is_own = hidden.is_some_and(|(_, depth)| depth == open.elements.len());
                (if is_own { tag.span.end } else { tag.span.start }, None)
            }
            _ => continue,
        };
        parts.extend(
            hidden
                .take_if(|(_, depth)| open.elements.len() <= *depth)
                .map(|(start, _)| start..end),
        );
        let Some(tag) = started else { continue };
        let element = Element::new(tag.clone());
        if is_among(&element.name, VOID)
            || tag.self_closing && (element.name == "svg" || open.has("svg"))
        {
            continue;
        }
        if hidden.is_none() && is_hidden(&element, &open.elements, &styles) {
            hidden = Some((tag.span.start, open.elements.len()));
        }
        open.start(element);
    }
    parts.extend(hidden.map(|(start, _)| start..markup.len()));
    parts
}

/// In Markdown, a `<script>` that is never closed is a word of the text. To a browser it would hide all the rest.
fn starts_with_lone_tag(markup: &str) -> bool {
    /// An element ends within so many bytes, if it does.
    const MAX_BYTES: usize = 64 << 10;

    let end = (0..=markup.len().min(MAX_BYTES)).rfind(|at| markup.is_char_boundary(*at));
    let near = &markup[..end.unwrap_or_default()];
    let name = near
        .strip_prefix('<')
        .and_then(|rest| rest.split_once('>'))
        .map_or("", |(name, _)| name);
    (is_among(name, UNREAD) || is_among(name, "plaintext textarea title xmp"))
        && !near.contains(&format!("</{name}"))
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// The elements that are open, from the outermost. It is no tree, so no depth of nesting can overflow the stack.
#[derive(Default)]
struct Open {
    elements: Vec<Element>,
    counts: HashMap<String, usize>,
}

impl Open {
    fn has(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|count| *count > 0)
    }

    fn start(&mut self, element: Element) {
        *self.counts.entry(element.name.clone()).or_default() += 1;
        self.elements.push(element);
    }

    /// Ends the innermost element of this name, with all that is open inside it.
    fn end(&mut self, name: &str) {
        while self.has(name)
            && let Some(Element { name: last, .. }) = self.elements.pop()
        {
            self.counts
                .entry(last.clone())
                .and_modify(|count| *count -= 1);
            if last == name {
                return;
            }
        }
    }

    fn end_implied_by(&mut self, next: &str) {
        let is_ended = |name: &String| {
            ENDED_BY
                .iter()
                .any(|(ended, by)| ended == name && is_among(next, by))
        };
        while let Some(last) = self
            .elements
            .last()
            .map(|last| last.name.clone())
            .filter(is_ended)
        {
            self.end(&last);
        }
    }
}

fn is_hidden(element: &Element, ancestors: &[Element], styles: &Styles) -> bool {
    let [id, role, style] =
        ["id", "role", "style"].map(|key| element.attribute(key).unwrap_or_default());
    // A size of nothing on a container only closes the gaps between its children.
    let is_sizeless = is_among(&element.name, "p span")
        && style
            .replace(' ', "")
            .split(';')
            .any(|one| is_among(one, "font-size:0 font-size:0px"));
    // These classes of Tailwind and Bootstrap hide an element, unless another shows it on wider screens.
    let is_responsive = || {
        element
            .has_class(|class| class.contains(':') || class.starts_with("d-") && class != "d-none")
    };
    let has_hiding_class =
        || element.has_class(|class| is_among(class, "hidden d-none")) && !is_responsive();
    is_among(&element.name, UNREAD)
        || role.contains("dialog")
        || is_cookie_banner(&id)
        || element.has_class(is_cookie_banner)
        || is_sizeless
        || element
            .attribute("hidden")
            .is_some_and(|value| value != "until-found")
        || styles
            .hide(element, ancestors)
            .unwrap_or_else(has_hiding_class)
}

fn is_cookie_banner(name: &str) -> bool {
    let rest = name.strip_prefix("cookie").unwrap_or_default();
    is_among(
        &rest.trim_start_matches(['-', '_']).to_lowercase(),
        "banner consent notice",
    )
}

/// The document's own styles for the screen.
fn css_in(markup: &str) -> String {
    let (mut css, mut is_in_style) = (String::new(), false);
    for token in tokens(markup) {
        match token {
            Token::StartTag(tag) => {
                is_in_style = *tag.name == b"style"
                    && !tag
                        .attributes
                        .get(&b"media"[..])
                        .is_some_and(|media| media.starts_with(b"print"))
            }
            Token::EndTag(_) => is_in_style = false,
            Token::String(text) if is_in_style => css.push_str(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    css
}
