//! Enough of CSS to tell which elements a page's own styles hide.

use std::borrow::Cow;
use std::sync::LazyLock;

use html5gum::StartTag;
use regex_lite::Regex;

/// Each element is tried against so many rules at most, and each rule against so many of its ancestors.
const MAX_RULES: usize = 500;
const MAX_ANCESTORS: usize = 32;

static PATTERNS: LazyLock<Option<Patterns>> = LazyLock::new(|| {
    Some(Patterns {
        comment: Regex::new(r"(?s)/\*.*?\*/|<!--|-->").ok()?,
        test: Regex::new(r#"^(?:([.#]?)([\w-]+)|\[([\w-]+)(?:=["']?([^"'\]]*)["']?)?\]|\*)"#)
            .ok()?,
    })
});

struct Patterns {
    comment: Regex,
    /// One name, class, ID or attribute of a selector.
    test: Regex,
}

pub(super) struct Element {
    pub(super) name: String,
    tag: StartTag<usize>,
}

impl Element {
    pub(super) fn new(tag: StartTag<usize>) -> Self {
        Self {
            name: String::from_utf8_lossy(&tag.name).into_owned(),
            tag,
        }
    }

    pub(super) fn attribute(&self, key: &str) -> Option<Cow<'_, str>> {
        self.tag
            .attributes
            .get(key.as_bytes())
            .map(|value| String::from_utf8_lossy(value))
    }

    pub(super) fn has_class(&self, test: impl Fn(&str) -> bool) -> bool {
        self.attribute("class")
            .is_some_and(|classes| classes.split_whitespace().any(test))
    }
}

/// Whether declarations hide their element or show it, if they do either. Struck text counts as hidden.
fn hides(declarations: &str) -> Option<bool> {
    let declarations = declarations.to_lowercase().replace("!important", "");
    let pairs = Vec::from_iter(
        declarations
            .split(';')
            .filter_map(|one| one.split_once(':'))
            .map(|(key, value)| (key.trim(), value.trim())),
    );
    let value = |key: &str| {
        pairs
            .iter()
            .rfind(|(known, _)| *known == key)
            .map(|(_, value)| *value)
    };
    let number = |key: &str| {
        value(key)?
            .trim_end_matches(|c: char| c.is_alphabetic() || c == '%')
            .parse::<f64>()
            .ok()
    };
    let is_hidden = value("display") == Some("none")
        || matches!(value("visibility"), Some("hidden" | "collapse"))
        || number("opacity") == Some(0.0)
            && !declarations.contains("animation")
            && !declarations.contains("transition")
        || value("color") == Some("transparent") && !declarations.contains("background")
        || value("overflow") == Some("hidden")
            && [number("height"), number("max-height")].contains(&Some(0.0))
        || ["left", "top", "text-indent"]
            .into_iter()
            .filter_map(number)
            .any(|offset| offset <= -999.0)
        || ["text-decoration", "text-decoration-line"]
            .into_iter()
            .filter_map(value)
            .any(|line| line.contains("line-through"));
    (is_hidden
        || value("display")
            .or(value("visibility"))
            .or(value("opacity"))
            .is_some())
    .then_some(is_hidden)
}

/// The rules that hide or show elements, from the weakest to the strongest.
pub(super) struct Styles(Vec<Rule>);

struct Rule {
    /// The tests of each element in the selector, from the outermost.
    selector: Vec<Vec<Test>>,
    hides: bool,
}

enum Test {
    Name(String),
    Class(String),
    Attribute(String, Option<String>),
    /// The next element of the selector must be a child of this one.
    IsParent,
}

impl Styles {
    pub(super) fn new(css: &str) -> Self {
        let css = PATTERNS
            .as_ref()
            .map_or(css.into(), |patterns| patterns.comment.replace_all(css, ""));
        let (mut rules, mut open) = (Vec::new(), Vec::new());
        for part in css.split('}') {
            let mut pieces = Vec::from_iter(part.split('{'));
            let declarations = pieces.pop().unwrap_or_default();
            open.extend(
                pieces
                    .into_iter()
                    .map(|head| head.rsplit(';').next().unwrap_or_default().trim()),
            );
            let (Some(selectors), Some(hides)) = (open.pop(), hides(declarations)) else {
                continue;
            };
            // A rule for some screens only hides nothing, but what it shows is seen by someone.
            let is_for_all = |head: &&str| {
                *head == "@media screen"
                    || head.starts_with("@layer")
                    || head.starts_with("@supports")
            };
            if open.len() <= MAX_ANCESTORS
                && (open.iter().all(is_for_all) || !hides && !open.contains(&"@media print"))
            {
                rules.extend(
                    selectors
                        .split(',')
                        .filter_map(selector)
                        .map(|selector| Rule { selector, hides }),
                );
            }
        }
        // A page that is hidden whole is waiting for its script.
        rules.retain(|rule| !matches!(rule.selector.last().map(Vec::as_slice), Some([Test::Name(name)]) if name == "body" || name == "html"));
        rules.sort_by_key(|rule| {
            rule.selector
                .iter()
                .flatten()
                .map(Test::weight)
                .sum::<usize>()
        });
        if rules.iter().all(|rule| !rule.hides) {
            rules.clear();
        }
        rules.drain(..rules.len().saturating_sub(MAX_RULES));
        Self(rules)
    }

    /// Whether styles hide or show an element, if any does either. Its `ancestors` are from the outermost.
    pub(super) fn hide(&self, element: &Element, ancestors: &[Element]) -> Option<bool> {
        let ancestors = &ancestors[ancestors.len().saturating_sub(MAX_ANCESTORS)..];
        let by_rule = || {
            self.0
                .iter()
                .rfind(|rule| rule.matches(element, ancestors))
                .map(|rule| rule.hides)
        };
        element
            .attribute("style")
            .and_then(|style| hides(&style))
            .or_else(by_rule)
    }
}

/// Reads a selector, unless it has more than names, classes, IDs, attributes, spaces and `>`.
fn selector(text: &str) -> Option<Vec<Vec<Test>>> {
    let mut elements: Vec<Vec<Test>> = Vec::new();
    for mut rest in text.replace('>', " > ").split_whitespace() {
        if rest == ">" {
            elements.last_mut()?.push(Test::IsParent);
            continue;
        }
        let mut tests = Vec::new();
        while !rest.is_empty() {
            let found = PATTERNS.as_ref()?.test.captures(rest)?;
            let [mark, word, key, value] =
                [1, 2, 3, 4].map(|group| found.get(group).map(|text| text.as_str().to_owned()));
            tests.extend(match (mark.as_deref(), word) {
                (Some("."), Some(class)) => Some(Test::Class(class)),
                (Some("#"), id) => Some(Test::Attribute("id".into(), id)),
                (_, Some(name)) => Some(Test::Name(name.to_lowercase())),
                _ => key.map(|key| Test::Attribute(key, value)),
            });
            rest = &rest[found[0].len()..];
        }
        elements.push(tests);
    }
    Some(elements)
}

impl Rule {
    fn matches(&self, element: &Element, ancestors: &[Element]) -> bool {
        let passes =
            |element: &Element, tests: &[Test]| tests.iter().all(|test| test.passes(element));
        let (mut selector, mut outer) = (self.selector.iter().rev(), ancestors.iter().rev());
        selector.next().is_some_and(|own| passes(element, own))
            && selector.all(|tests| match tests.last() {
                Some(Test::IsParent) => outer.next().is_some_and(|parent| passes(parent, tests)),
                _ => outer.any(|ancestor| passes(ancestor, tests)),
            })
    }
}

impl Test {
    fn passes(&self, element: &Element) -> bool {
        match self {
            Self::Name(name) => element.name == *name,
            Self::Class(class) => element.has_class(|own| own == class),
            Self::Attribute(key, wanted) => element
                .attribute(key)
                .is_some_and(|value| wanted.as_ref().is_none_or(|wanted| value == *wanted)),
            Self::IsParent => true,
        }
    }

    /// Its part in the specificity of its selector.
    fn weight(&self) -> usize {
        match self {
            Self::Attribute(key, _) if key == "id" => 10_000,
            Self::Class(_) | Self::Attribute(..) => 100,
            Self::Name(_) => 1,
            Self::IsParent => 0,
        }
    }
}
