//! Takes out of a document what its reader never sees.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use pulldown_cmark::{Event, Parser};
use regex_lite::Regex;

/// Elements whose content is not part of what a page says.
const UNREAD: &str = "del dialog iframe nav noscript s script strike style svg template";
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

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(|| {
    Some(Patterns {
        hiding: Regex::new(r"(?i)(?:^|[;\s])(?:display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|(?:opacity|font-size)\s*:\s*0[a-z%]*\s*(?:$|[;!]))").ok()?,
        comment_in_css: Regex::new(r"(?s)/\*.*?\*/|<!--|-->").ok()?,
        comment_as_link: Regex::new(r"(?m)^ {0,3}\[[^\]\n]+\]: *(?:#|<>)(?: .*)?$").ok()?,
    })
});

struct Patterns {
    /// A declaration of CSS that hides its element.
    hiding: Regex,
    comment_in_css: Regex,
    /// Markdown has no comments of its own, so people write `[//]: # (this)`.
    comment_as_link: Regex,
}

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
    match &*PATTERNS {
        Some(patterns) => patterns.comment_as_link.replace_all(&seen, "").into_owned(),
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
    let selectors = hiding_selectors(markup);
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
                let is_own = hidden.is_some_and(|(_, depth)| depth == open.names.len());
                (if is_own { tag.span.end } else { tag.span.start }, None)
            }
            _ => continue,
        };
        parts.extend(
            hidden
                .take_if(|(_, depth)| open.names.len() <= *depth)
                .map(|(start, _)| start..end),
        );
        let Some(tag) = started else { continue };
        let name = String::from_utf8_lossy(&tag.name).into_owned();
        if is_among(&name, VOID) || tag.self_closing && (name == "svg" || open.has("svg")) {
            continue;
        }
        if hidden.is_none() && (is_among(&name, UNREAD) || is_hidden(tag, &name, &selectors)) {
            hidden = Some((tag.span.start, open.names.len()));
        }
        open.start(name);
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
    names: Vec<String>,
    counts: HashMap<String, usize>,
}

impl Open {
    fn has(&self, name: &str) -> bool {
        self.counts.get(name).is_some_and(|count| *count > 0)
    }

    fn start(&mut self, name: String) {
        *self.counts.entry(name.clone()).or_default() += 1;
        self.names.push(name);
    }

    /// Ends the innermost element of this name, with all that is open inside it.
    fn end(&mut self, name: &str) {
        while self.has(name)
            && let Some(last) = self.names.pop()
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
        while let Some(last) = self.names.last().filter(|last| is_ended(last)).cloned() {
            self.end(&last);
        }
    }
}

fn is_hidden(tag: &StartTag<usize>, name: &str, selectors: &HashSet<String>) -> bool {
    let attribute = |key: &str| {
        tag.attributes
            .get(key.as_bytes())
            .map(|value| String::from_utf8_lossy(value))
    };
    let [class, id, style, role] =
        ["class", "id", "style", "role"].map(|key| attribute(key).unwrap_or_default());
    let mut own = class
        .split_whitespace()
        .map(|class| format!(".{class}"))
        .chain([format!("#{id}")]);
    // These classes of Tailwind and Bootstrap hide an element, unless another shows it on wider screens.
    let has_class = |test: &dyn Fn(&str) -> bool| class.split_whitespace().any(test);
    let is_responsive =
        has_class(&|class| class.contains(':') || class.starts_with("d-") && class != "d-none");
    attribute("hidden").is_some_and(|value| value != "until-found")
        || hides(&style)
        || role.contains("dialog")
        || has_class(&|class| ["hidden", "d-none"].contains(&class)) && !is_responsive
        || own.any(|one| {
            is_cookie_banner(&one)
                || selectors.contains(&one)
                || selectors.contains(&format!("{name}{one}"))
        })
}

fn is_cookie_banner(selector: &str) -> bool {
    let rest = selector[1..].strip_prefix("cookie").unwrap_or_default();
    ["banner", "consent", "notice"].iter().any(|word| {
        rest.trim_start_matches(['-', '_'])
            .eq_ignore_ascii_case(word)
    })
}

fn hides(declarations: &str) -> bool {
    PATTERNS
        .as_ref()
        .is_some_and(|patterns| patterns.hiding.is_match(declarations))
}

/// The selectors of the rules in the document's own `<style>` that hide an element on every screen.
fn hiding_selectors(markup: &str) -> HashSet<String> {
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
    let css = PATTERNS.as_ref().map_or(css.as_str().into(), |patterns| {
        patterns.comment_in_css.replace_all(&css, "")
    });
    let (mut hiding, mut depth) = (HashSet::new(), 0_usize);
    for rule in css.split('}') {
        let (head, declarations) = rule.rsplit_once('{').unwrap_or_default();
        depth += rule.matches('{').count();
        let selectors = head
            .rsplit(['{', ';'])
            .next()
            .unwrap_or_default()
            .split(',')
            .map(str::trim);
        // A rule inside `@media` holds only on some screens. There it may show what is hidden on the others.
        if depth == 1 && hides(declarations) {
            hiding.extend(selectors.map(str::to_owned));
        } else if declarations.contains("display") && !hides(declarations) {
            selectors.for_each(|selector| _ = hiding.remove(selector));
        }
        depth = depth.saturating_sub(1);
    }
    hiding
}
