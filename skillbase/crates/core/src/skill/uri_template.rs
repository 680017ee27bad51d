//! The URI templates of RFC 6570 that a URI can be matched against: `{name}`, `{+name}` and a last `{?a,b*}`.

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex_lite::Regex;

use crate::util::text::{echo, excerpt, suggest};

#[derive(Clone, Debug)]
pub(super) struct UriTemplate {
    /// The pattern has a group for each of `in_path`, and then one for the query.
    pattern: Regex,
    in_path: Vec<String>,
    in_query: Vec<String>,
    /// Whether its first variable is a whole path from the root, as in `file://{+path}`.
    is_absolute_path: bool,
    /// Of two templates that match, the one with more fixed text is meant.
    pub(super) fixed_len: usize,
}

impl UriTemplate {
    pub(super) fn new(template: &str) -> Result<Self, String> {
        let unsupported = || {
            format!(
                "its URI `{}` cannot be matched; write each variable as `{{name}}` or `{{+name}}`, or last as `{{?a,b}}`",
                excerpt(template)
            )
        };
        let (path, in_query) = match template
            .strip_suffix('}')
            .and_then(|rest| rest.rsplit_once("{?"))
        {
            Some((path, names)) => (path, names.split(',').map(name_of).collect()),
            None => (template, Vec::new()),
        };
        let mut pieces = path.split('{');
        let mut fixed = vec![pieces.next().unwrap_or_default()];
        let (mut pattern, mut in_path) = (pattern_of(fixed[0]), Vec::new());
        for piece in pieces {
            let (variable, after) = piece.split_once('}').ok_or_else(unsupported)?;
            pattern += if variable.starts_with('+') {
                "(.+?)"
            } else {
                "([^/?#]+)"
            };
            pattern += &pattern_of(after);
            in_path.push(name_of(variable.strip_prefix('+').unwrap_or(variable)));
            fixed.push(after);
        }
        let is_name = |name: &String| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
        };
        if !in_path.iter().chain(&in_query).all(is_name)
            || fixed.iter().any(|text| text.contains('}'))
        {
            return Err(unsupported());
        }
        let query = if in_query.is_empty() {
            ""
        } else {
            r"(?:\?([^#]*))?"
        };
        Ok(Self {
            pattern: Regex::new(&format!("^{pattern}{query}$")).map_err(|_| unsupported())?,
            fixed_len: fixed.iter().map(|text| text.len()).sum(),
            is_absolute_path: template.starts_with("file://{+"),
            in_path,
            in_query,
        })
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = &String> {
        self.in_path.iter().chain(&self.in_query)
    }

    pub(super) fn matches(&self, uri: &str) -> bool {
        self.pattern.is_match(uri)
    }

    /// Each variable of a URI that matches, with its value decoded once. A list comes once for each of its items.
    pub(super) fn values(
        &self,
        uri: &str,
        is_list: impl Fn(&str) -> bool,
        is_whole_list: impl Fn(&str, &str) -> bool,
    ) -> Result<Vec<(String, String)>, String> {
        let groups = self.pattern.captures(uri);
        let group = |index: usize| {
            groups
                .as_ref()
                .and_then(|groups| groups.get(index + 1))
                .map_or("", |found| found.as_str())
        };
        let mut values: Vec<(&str, &str)> = self
            .in_path
            .iter()
            .enumerate()
            .map(|(index, name)| (name.as_str(), group(index)))
            .collect();
        for pair in group(self.in_path.len())
            .split('&')
            .filter(|pair| !pair.is_empty())
        {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if !self.in_query.iter().any(|known| known == name) {
                let fix = suggest(name, self.in_query.iter().map(String::as_str), "keys");
                return Err(format!(
                    "its query has the unknown key `{}`; {fix}",
                    echo(name)
                ));
            }
            if !is_list(name) && values.iter().any(|(known, _)| *known == name) {
                return Err(format!("its query has `{name}` twice; keep one"));
            }
            values.push((name, value));
        }
        let relative = usize::from(self.is_absolute_path)..self.in_path.len();
        let mut checked = Vec::new();
        for (index, (name, value)) in values.into_iter().enumerate() {
            // A comma inside an item is percent-encoded, so the items are parted before they are decoded.
            let has_items = is_list(name) && !is_whole_list(name, &decode(name, value)?);
            for item in value.split(|c| has_items && c == ',') {
                let item = decode(name, item)?;
                if relative.contains(&index) && !is_plain_relative(&item) {
                    return Err(format!(
                        "`{name}` may neither start at a root nor have a `.` part"
                    ));
                }
                checked.push((name.to_owned(), item));
            }
        }
        Ok(checked)
    }
}

/// A variable without the `*` that has clients repeat its key for each item.
fn name_of(variable: &str) -> String {
    variable.strip_suffix('*').unwrap_or(variable).to_owned()
}

/// The pattern of a template's fixed text. A client percent-encodes what a URI cannot hold, such as `é`.
fn pattern_of(fixed: &str) -> String {
    let one = |c: char| {
        let text = c.to_string();
        if c.is_ascii_graphic() {
            return regex_lite::escape(&text);
        }
        format!(
            "(?:{text}|(?i:{}))",
            utf8_percent_encode(&text, NON_ALPHANUMERIC)
        )
    };
    fixed.chars().map(one).collect()
}

/// A path from a root would replace the folder that it is joined to, and `./` would get past a closer template.
fn is_plain_relative(path: &str) -> bool {
    let parts: Vec<&str> = path.split(['/', '\\']).collect();
    let is_root = |first: &str| first.is_empty() || first.len() == 2 && first.ends_with(':');
    parts.len() == 1 || !is_root(parts[0]) && !parts.contains(&".")
}

fn decode(name: &str, value: &str) -> Result<String, String> {
    let value = percent_decode_str(value)
        .decode_utf8()
        .map_err(|_| format!("`{name}` is not percent-encoded UTF-8"))?;
    // A variable is often joined to a folder's path, or put in another URL.
    if value.split(['/', '\\']).any(|part| part == "..") || value.contains('\0') {
        return Err(format!(
            "`{name}` may have neither a `..` part nor a NUL character"
        ));
    }
    Ok(value.into_owned())
}
